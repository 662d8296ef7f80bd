// A still with a page's corners on it, which are moved by dragging, by a click or by the arrow keys.

import { $, make } from "./dom.js";
import { ARROWS } from "./keys.js";

const NAMES = ["Top left", "Top right", "Bottom right", "Bottom left"];
const STEP = 0.002, STRIDE = 0.02; // Of the picture's width.

export class Corners {
  /** For each page, four of [x, y] in the still's pixels. */
  pages = [];
  #size = [1, 1];
  #page = 0;
  #handles = NAMES.map((name) => make("button", { type: "button", className: "corner", title: `${name} corner` }));

  constructor() {
    const still = $("still");
    still.append(...this.#handles);
    this.#handles.forEach((handle, corner) => {
      handle.onkeydown = (event) => {
        if (!ARROWS[event.key]) return;
        event.preventDefault();
        const step = this.#size[0] * (event.shiftKey ? STRIDE : STEP);
        this.#move(corner, this.pages[this.#page][corner].map((at, k) => at + step * ARROWS[event.key][k]));
      };
    });
    still.onpointerdown = (event) => {
      if (event.button) return;
      const { left, top, width, height } = still.getBoundingClientRect(), own = this.pages[this.#page];
      const place = ({ clientX, clientY }) => [(clientX - left) / width * this.#size[0], (clientY - top) / height * this.#size[1]];
      const start = place(event), apart = own.map(([x, y]) => Math.hypot(x - start[0], y - start[1]));
      const held = this.#handles.indexOf(event.target), corner = held < 0 ? apart.indexOf(Math.min(...apart)) : held;
      const grip = start.map((at, k) => (held < 0 ? 0 : own[corner][k] - at));
      event.preventDefault();
      this.#handles[corner].focus();
      still.setPointerCapture(event.pointerId);
      still.onpointermove = (moved) => this.#move(corner, place(moved).map((at, k) => at + grip[k]));
      if (held < 0) still.onpointermove(event);
    };
    still.onlostpointercapture = () => (still.onpointermove = null);
    $("learn-sides").onchange = ({ target }) => {
      this.#page = Number(target.value);
      this.#draw();
    };
  }

  show(address, size, pages) {
    const inset = [[0.2, 0.1], [0.8, 0.1], [0.8, 0.9], [0.2, 0.9]].map(([x, y]) => [x * size[0], y * size[1]]);
    [this.#size, this.pages, this.#page] = [size, pages.length ? pages : [inset], 0];
    $("still").style.setProperty("--shape", size[0] / size[1]);
    $("still-picture").src = address;
    $("still-outline").setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    $("learn-sides").hidden = pages.length < 2;
    $("learn-sides").querySelector("input").checked = true;
    this.#draw();
  }

  #move(corner, place) {
    this.pages[this.#page][corner] = place.map((at, k) => Math.min(Math.max(at, 0), this.#size[k]));
    this.#draw();
  }

  #draw() {
    $("still-outline").firstElementChild.setAttribute("d", this.pages.map((page) => `M${page.join(" ")}Z`).join(""));
    this.pages[this.#page].forEach((place, corner) => {
      const [x, y] = place.map((at, k) => Math.min(Math.max(100 * at / this.#size[k], 0), 100));
      Object.assign(this.#handles[corner].style, { left: `${x}%`, top: `${y}%` });
      this.#handles[corner].ariaLabel = `${NAMES[corner]} corner, ${x.toFixed(1)}% across and ${y.toFixed(1)}% down`;
    });
  }
}
