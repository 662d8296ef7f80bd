// The selected passage or box: enlarged, read aloud, highlighted, annotated or looked for elsewhere.

import { $, complain, isOn, write } from "./dom.js";
import { WHOLE, around, centre, clamp, corners } from "./geometry.js";
import { boxesOf, passageAt, split, textOf, wordsIn } from "./passages.js";
import { hush, speak } from "./speech.js";

export const NO_TEXT = "This page has no text. A scan gets its words from “spotter index --ocr”.";
const SHORT = 24; // Letters that fit one line at the largest size.
const QUOTED = 500; // Letters of its passage that a highlight keeps, to be known by in the list.
const NUDGE = 0.02; // Of the page, for each press of an arrow.

export const unit = () => document.querySelector("[name=unit]:checked").value;

export class Selection {
  page = null;
  words = [];
  boxes = [];
  /** A box that was drawn, rather than a passage. */
  drawn = false;

  constructor(changed) {
    this.changed = changed;
    $("dismiss").onclick = () => this.clear();
    $("again").onclick = () => this.say();
    $("highlight").onclick = () => this.highlight();
    $("annotate").onclick = () => this.annotate();
  }

  get box() {
    return around(this.boxes.flatMap(corners));
  }

  #set(page, words, boxes, drawn, otherwise = "") {
    Object.assign(this, { page, words, boxes, drawn });
    const text = page ? textOf(page, words) : "";
    if (!page && $("selection").contains(document.activeElement)) $("video").focus({ preventScroll: true });
    $("selection").hidden = !page;
    write("enlarged", text || otherwise);
    $("enlarged").className = text ? (text.length <= SHORT ? "short" : "") : "empty";
    $("enlarged").scrollTop = 0;
    $("again").disabled = !text;
    for (const id of ["highlight", "annotate", "find"]) $(id).disabled = !boxes.length;
    this.changed();
  }

  clear() {
    hush();
    this.#set(null, [], [], false);
  }

  /** With the voice off, it is left to a screen reader. */
  #tell() {
    const text = $("enlarged").textContent;
    if (isOn("voice")) speak([text], () => {}, () => write("announcer", text));
    else write("announcer", text);
  }

  #refuse(page, why) {
    this.#set(page, [], [], false, page.words.length ? why : NO_TEXT);
    this.#tell();
  }

  choose(page, words) {
    this.#set(page, words, boxesOf(words), false);
    this.#tell();
  }

  point(page, point) {
    const words = passageAt(page, point, unit());
    if (words) this.choose(page, words);
    else if (page.words.length) this.clear();
    else this.#refuse(page);
  }

  draw(page, box) {
    hush();
    this.#set(page, wordsIn(page, box), [box], true, "No text in this box.");
  }

  /** Moves or sizes a drawn box, and otherwise steps to the next passage, starting among those `inView`. */
  step(page, inView, [across, down], sizing) {
    if (this.drawn) {
      const box = this.box.map((edge, i) => (sizing && i < 2 ? edge : clamp(edge + NUDGE * (i % 2 ? down : across))));
      if (box[0] < box[2] && box[1] < box[3]) this.draw(this.page, box);
      return write("announcer", $("enlarged").textContent);
    }
    const passages = split(page.words, unit()), by = across + down, goesOn = this.page === page && this.words.length;
    const start = goesOn ? this.words.at(by > 0 ? -1 : 0) : inView.at(by > 0 ? 0 : -1) ?? page.words[0];
    const next = passages[passages.findIndex((words) => words.includes(start)) + (goesOn ? by : 0)];
    if (next) this.choose(page, next);
    else if (goesOn) write("announcer", by > 0 ? "End of the page." : "Top of the page.");
    else this.#refuse(page);
  }

  /** A box in the middle of what is seen of the page, to be moved by the arrows. */
  startBox(page, spot) {
    const [u, v] = centre(spot ? around(spot.region) : WHOLE);
    this.draw(page, (this.page === page && this.boxes.length ? this.box : [u - 0.1, v - 0.06, u + 0.1, v + 0.06]).map(clamp));
  }

  say() {
    speak(split(this.words, "paragraph").map((words) => textOf(this.page, words)), () => {}, complain);
  }

  /** Reads paragraph after paragraph, with the selection following the voice. */
  readOut(page, words) {
    if (!words.length) return this.#refuse(page, "No text is in view.");
    const passages = split(words, "paragraph"), texts = passages.map((passage) => textOf(page, passage));
    speak(texts, (i) => this.#set(page, passages[i], boxesOf(passages[i]), false), (error) => {
      complain(error);
      write("announcer", texts.join("\n"));
    });
  }

  highlight() {
    if (!this.boxes.length) return;
    this.page.addNote("highlight", this.box, [...textOf(this.page, this.words)].slice(0, QUOTED).join(""))
      .then(() => write("announcer", "The highlight is saved."), complain);
    this.clear();
  }

  annotate() {
    if (!this.boxes.length) return;
    const { page, box } = this;
    hush();
    $("note-form").onsubmit = async (event) => {
      if (event.submitter?.value === "cancel") return;
      event.preventDefault(); // The dialog keeps what was typed until it is safely stored.
      try {
        await page.addNote("note", box, $("note-text").value);
      } catch (error) {
        return write("note-problem", error.message);
      }
      $("note-text").value = "";
      $("note-dialog").close();
      this.clear();
      write("announcer", "The note is saved.");
    };
    write("note-problem", "");
    $("note-dialog").showModal();
  }
}
