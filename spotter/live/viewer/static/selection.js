// The selected passage or box, which is enlarged and read aloud.

import { $, announce, complain, isOn } from "./dom.js";
import { Enlarged } from "./enlarged.js";
import { WHOLE, around, centre, clamp, corners } from "./geometry.js";
import { languageOf } from "./language.js";
import { boxesOf, passageAt, pieces, split, textOf, wordsIn } from "./passages.js";
import { hush, isSpeaking, speak } from "./speech.js";

export const NO_TEXT = "This page has no text. A scan gets its words from “spotter index --ocr”.";
const NUDGE = 0.02; // Of the page, for each press of an arrow.

export const unit = () => document.querySelector("[name=unit]:checked").value;

export class Selection {
  page = null;
  words = [];
  /** Polygons on the page: one for each line of a passage, or the one that was drawn. */
  outlines = [];
  drawn = false;
  /** Whether a finger on the paper chose it. */
  byFinger = false;
  /** The pin that is being moved to the drawn box. */
  carried = null;
  /** The word that the voice has reached. */
  spoken = null;
  /** While a page is read out: its `passages`, and the one that the voice is `at`. */
  #reading = null;
  /** The words that a finger has passed while the voice was busy, or null while it is not reading for one. */
  #ahead = null;
  #enlarged = new Enlarged();

  constructor(changed) {
    this.changed = changed;
    $("dismiss").onclick = () => this.clear();
    $("again").onclick = () => this.#say();
    $("voice").addEventListener("change", () => {
      this.silence();
      this.#enable();
    });
  }

  get box() {
    return around(this.outlines.flat()).map(clamp);
  }

  #set(page, words, { outline, remark = "", quoted, byKeys = false, byFinger = false } = {}) {
    const outlines = outline ? [outline] : boxesOf(words).map(corners);
    Object.assign(this, { page, words, outlines, byFinger, drawn: Boolean(outline), spoken: null, carried: outline ? this.carried : null });
    if (page) {
      const parts = quoted ? [quoted] : pieces(page, words).map((piece, i) =>
        (words[i + 1]?.paragraph === words[i].paragraph ? piece : piece.replace(/ $/, words[i + 1] ? "\n" : "")));
      const boxing = this.drawn && (byKeys || !words.length);
      this.#enlarged.show({ pieces: parts, language: languageOf(parts.join(""), page), remark, boxing });
    } else this.#enlarged.hide();
    this.#enable();
    this.changed();
  }

  #enable() {
    $("again").disabled = !this.words.length || !isOn("voice");
    for (const id of ["highlight", "annotate", "attach", "find"]) Object.assign($(id), { disabled: !this.outlines.length, hidden: Boolean(this.carried) });
    $("place").hidden = !this.carried;
  }

  carry(pin) {
    this.carried = pin;
    this.#enable();
  }

  #reach(word) {
    this.spoken = word;
    this.#enlarged.mark(this.words.indexOf(word));
    this.changed();
  }

  silence() {
    hush();
    this.#reading = this.#ahead = null;
    this.#reach(null);
  }

  clear() {
    this.silence();
    this.#set(null, []);
  }

  /** Speaks some passages of a page, marking each word in turn. */
  #speak(page, passages, { started, failed }) {
    let words;
    const parts = passages.map((passage) => textOf(page, passage)).map((text) => ({ text, language: languageOf(text, page) }));
    speak(parts, {
      started: (i) => {
        words = passages[i];
        started?.(i);
      },
      reached: (offset) => this.#reach(words[pieces(page, words).findIndex(({ length }) => (offset -= length) < 0)]),
      ended: () => {
        const ahead = this.#ahead;
        this.silence();
        if (ahead?.length) this.follow(page, ahead);
      },
      failed: (error) => {
        this.silence();
        failed(error);
      },
    });
  }

  #say(failed = complain) {
    this.silence();
    this.#speak(this.page, split(this.words, "paragraph"), { failed });
  }

  /** With the voice off, or none to be had, it is left to a screen reader. */
  #tell() {
    const text = $("enlarged").textContent, failed = () => announce(text, $("enlarged").lang);
    this.silence();
    if (!isOn("voice")) failed();
    else if (this.words.length) this.#say(failed);
    else speak([{ text, language: $("enlarged").matches(".remark") ? undefined : $("enlarged").lang }], { failed });
  }

  #refuse(page, why) {
    this.#set(page, [], { remark: page.words.length ? why : NO_TEXT });
    this.#tell();
  }

  choose(page, words, byFinger) {
    this.#set(page, words, { byFinger });
    this.#tell();
  }

  /** Reads the words under a finger. Where it `goesOn` along a line, the voice first finishes those before. */
  follow(page, words, goesOn = false) {
    if (goesOn && this.#ahead) return this.#ahead.push(...words);
    this.choose(page, words, true);
    if (isSpeaking()) this.#ahead = [];
  }

  /** Shows and says a text that is not the page's own. */
  quote(page, text, byFinger) {
    this.silence();
    this.#set(page, [], { quoted: text, byFinger });
    this.#tell();
  }

  point(page, point) {
    const words = passageAt(page, point, unit());
    if (words) this.choose(page, words);
    else if (page.words.length) this.clear();
    else this.#refuse(page);
  }

  draw(page, outline, byKeys) {
    this.silence();
    this.#set(page, wordsIn(page, outline), { outline, byKeys, remark: "No text in this box." });
    announce($("enlarged").textContent, $("enlarged").lang);
  }

  /**
   * Moves or sizes a drawn box, skips a paragraph of a reading, or steps to the next passage. Steps start among the
   * words `inView`, and go on to the page `beside` this one in an open book.
   */
  step(page, [across, down], { inView, beside, sizing }) {
    const by = across + down, isHere = this.page === page, atEnd = by > 0 ? "End of the page." : "Top of the page.";
    if (isHere && this.drawn) {
      const box = this.box.map((edge, i) => (sizing && i < 2 ? edge : clamp(edge + NUDGE * (i % 2 ? down : across))));
      if (box[0] < box[2] && box[1] < box[3]) this.draw(page, corners(box), true);
    } else if (isHere && this.#reading) {
      const { passages, at } = this.#reading;
      if (at + by < passages.length) this.#readFrom(page, passages, Math.max(at + by, 0));
      else announce(atEnd);
    } else {
      const passages = split(page.words, unit()), goesOn = isHere && this.words.length;
      const start = goesOn ? this.words.at(by > 0 ? -1 : 0) : inView.at(by > 0 ? 0 : -1) ?? page.words[0];
      const next = passages[passages.findIndex((words) => words.some(({ number }) => number === start.number)) + (goesOn ? by : 0)];
      if (next) this.choose(page, next);
      else if (goesOn && beside?.words.length) this.choose(beside, split(beside.words, unit()).at(by > 0 ? 0 : -1));
      else if (goesOn) announce(atEnd);
      else this.#refuse(page);
    }
  }

  /** A box in the middle of what is seen of the page, to be moved by the arrows. */
  startBox(page, spot) {
    const [u, v] = centre(spot ? around(spot.region) : WHOLE);
    const box = this.page === page && this.outlines.length ? this.box : [u - 0.1, v - 0.06, u + 0.1, v + 0.06];
    this.draw(page, corners(box.map(clamp)), true);
  }

  /** Reads paragraph after paragraph, with the selection following the voice. Without one, it selects them all. */
  readOut(page, words) {
    if (!words.length) this.#refuse(page, "No text is in view.");
    else if (isOn("voice")) this.#readFrom(page, split(words, "paragraph"), 0);
    else this.choose(page, words);
  }

  #readFrom(page, passages, first) {
    this.#speak(page, passages.slice(first), {
      started: (i) => {
        this.#reading = { passages, at: first + i };
        this.#set(page, passages[first + i]);
      },
      failed: (error) => {
        this.#set(page, passages.slice(first).flat());
        announce($("enlarged").textContent, $("enlarged").lang);
        complain(error);
      },
    });
  }
}
