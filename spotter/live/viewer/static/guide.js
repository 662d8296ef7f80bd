// Hints for aiming the camera, for a user who cannot see the picture well.

import { $, announce, isOn, write } from "./dom.js";
import { WHOLE, around, corners, through, toFrame } from "./geometry.js";
import { isSpeaking, speak } from "./speech.js";

const STEADY_MS = 1200; // A hint that has not held for this long would be out of date once it was said.
const SHOWN_MS = 4000;
const SLACK = 0.02; // Of the picture, by which print may overhang it.
const SMALL = 0.4; // A page that spans less of the picture than this, either way, is far off.
const FRAMED = "The whole page is in view.";
export const NO_PAGE = "No page is in view.";

const prints = new WeakMap();

function printOf({ words }) {
  if (!prints.has(words)) prints.set(words, words.length ? around(words.flatMap(({ box }) => corners(box))) : WHOLE);
  return prints.get(words);
}

/** How to move the camera so that all of a page's print is in the picture, the way up that that is shown. */
export function framing(page, spot, [width, height], { turns, mirrored }) {
  const matrix = new DOMMatrix().translate(0.5, 0.5).rotate(90 * turns).scale(mirrored ? -1 : 1, 1)
    .translate(-0.5, -0.5).scale(1 / width, 1 / height);
  const extent = (box) => {
    const pixels = corners(box).map((point) => toFrame(spot, point));
    return pixels.includes(null) ? [-1, -1, 2, 2] : around(pixels.map(through(matrix)));
  };
  const span = (box) => Math.max(box[2] - box[0], box[3] - box[1]), print = extent(printOf(page));
  if (span(print) > 1 + 2 * SLACK) return "Move the camera further away.";
  const beyond = [-print[0], -print[1], print[2] - 1, print[3] - 1], most = Math.max(...beyond);
  if (most > SLACK) return `Move the camera ${["left", "up", "right", "down"][beyond.indexOf(most)]}.`;
  return span(extent(WHOLE)) < SMALL ? "Move the camera closer." : FRAMED;
}

export class Guide {
  #hint = "";
  #said = "";
  #timer;
  #fading;

  /** Says a hint once, when it has held for a while and nothing is being read. */
  offer(hint, alreadyShown) {
    if (!isOn("hints")) hint = this.#said = "";
    if (hint === this.#hint) return;
    this.#hint = hint;
    write("hint", "");
    clearTimeout(this.#timer);
    if (hint && hint !== this.#said) this.#timer = setTimeout(() => this.#say(hint, alreadyShown), STEADY_MS);
  }

  #say(text, alreadyShown) {
    if (isSpeaking() || document.querySelector("dialog[open]")) {
      this.#timer = setTimeout(() => this.#say(text, alreadyShown), STEADY_MS);
      return;
    }
    if (!this.#said && [FRAMED, NO_PAGE].includes(text)) return; // Whoever aims well from the start needs no telling.
    this.#said = text;
    const failed = () => alreadyShown || announce(text); // What is shown is in a live region already.
    if (isOn("voice")) speak([{ text }], { failed });
    else failed();
    if (alreadyShown) return;
    write("hint", text);
    clearTimeout(this.#fading);
    this.#fading = setTimeout(() => $("hint").replaceChildren(), SHOWN_MS);
  }
}
