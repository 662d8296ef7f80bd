// The enlarged text: its size and colours, the room that it takes, and the word that is being spoken.

import { $, isOn, make, onSwitch } from "./dom.js";
import "./preferences.js";

const SHORT = 24; // Letters that have room to be larger still.
const compact = matchMedia("(max-width: 56rem), (max-height: 38rem)"); // As in viewer.css.

export class Enlarged {
  #marked = null;
  #scrolledFrom = null;

  constructor() {
    for (const id of ["size", "colours"]) $(id).addEventListener("change", () => this.#style());
    $("smaller").onclick = () => this.#resize(-1);
    $("larger").onclick = () => this.#resize(1);
    onSwitch("fill", () => this.#makeRoom());
    compact.addEventListener("change", () => this.#makeRoom());
    this.#style();
  }

  #style() {
    $("enlarged").style.setProperty("--size", $("size").value);
    $("enlarged").dataset.colours = $("colours").value;
  }

  #resize(by) {
    const { selectedIndex, length } = $("size");
    $("size").selectedIndex = Math.min(Math.max(selectedIndex + by, 0), length - 1);
    $("size").dispatchEvent(new Event("change"));
  }

  /** In a small window the text takes all of it, within the page's flow, so that it covers no control. */
  #makeRoom() {
    const fills = !$("selection").hidden && (compact.matches || isOn("fill")), from = scrollY;
    const focused = document.activeElement;
    document.body.classList.toggle("filled", fills);
    if (fills && !focused.getClientRects().length) $("enlarged").focus();
    if (fills) {
      this.#scrolledFrom ??= from;
      $("selection").parentNode.scrollIntoView();
    } else if (this.#scrolledFrom !== null) {
      scrollTo(0, this.#scrolledFrom);
      this.#scrolledFrom = null;
    }
  }

  /** Shows the `pieces` of a text, or with none a `remark`. While `boxing`, the paper needs the room more. */
  show({ pieces, language, remark, boxing }) {
    const text = $("enlarged"), spans = pieces.map((piece) => make("span", {}, piece));
    text.replaceChildren(...(spans.length ? spans : [remark]));
    text.lang = spans.length ? language : document.documentElement.lang;
    text.className = spans.length ? (text.textContent.length <= SHORT ? "short" : "") : "remark";
    text.scrollTop = 0;
    $("selection").hidden = false;
    document.body.classList.toggle("boxing", boxing);
    this.#makeRoom();
  }

  hide() {
    if ($("selection").contains(document.activeElement)) $("video").focus({ preventScroll: true });
    $("selection").hidden = true;
    $("enlarged").replaceChildren();
    this.#makeRoom();
  }

  /** Marks the piece with this index, if there is one, and keeps it in sight. */
  mark(index) {
    const text = $("enlarged");
    this.#marked?.replaceWith(...this.#marked.childNodes);
    this.#marked = null;
    const span = text.children[index];
    if (!span) return;
    const piece = span.textContent, word = piece.trimEnd();
    span.replaceChildren((this.#marked = make("mark", {}, word)), piece.slice(word.length));
    const [room, place] = [text, this.#marked].map((element) => element.getBoundingClientRect());
    if (place.top < room.top || place.bottom > room.bottom) text.scrollTop += place.top - room.top;
  }
}
