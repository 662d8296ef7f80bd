// Upright text on plates, each kept in the picture and off the plates that were drawn before it.

import { overlap } from "./geometry.js";

const SHORTEST = 8; // Letters that are left of a text however little room it has.

export class Labels {
  #placed = [];

  constructor(stage) {
    this.stage = stage;
  }

  /** Shortened in the middle, since a page's name ends in its number. */
  #fitted(text, room) {
    const letters = [...text];
    for (let kept = letters.length - 1; kept >= SHORTEST && this.stage.context.measureText(text).width > room; kept -= 2) {
      text = [...letters.slice(0, kept / 3), "…", ...letters.slice(-2 * kept / 3)].join("");
    }
    return text;
  }

  /** To the right of a point, or `centred` on it, and no wider than its `room`. */
  add(text, [x, y], { ground, ink, centred = false, room = Infinity }) {
    const { context, canvas, bounds: [left, top, right, bottom] } = this.stage;
    const size = Math.max(canvas.clientWidth < 500 ? 11 : 13, canvas.clientHeight / 48), gap = size / 2, height = 1.8 * size;
    context.font = `600 ${size}px system-ui, sans-serif`;
    text = this.#fitted(text, Math.min(room, right - left - 2 * gap) - 2 * gap);
    const width = context.measureText(text).width + 2 * gap;
    x = Math.max(left + gap, Math.min(centred ? x - width / 2 : x + gap, right - width - gap));
    y = Math.max(top + gap, Math.min(y - height / 2, bottom - height - gap));
    const box = [y, ...this.#placed.flatMap((other) => [other.box[3] + gap / 2, other.box[1] - height - gap / 2])]
      .sort((one, other) => Math.abs(one - y) - Math.abs(other - y))
      .map((level) => [x, level, x + width, level + height])
      .find((place) => place[1] >= top && place[3] <= bottom && !this.#placed.some((other) => overlap(place, other.box)));
    if (box) this.#placed.push({ text, box, ground, ink, gap, font: context.font });
  }

  /** Last of all, so that no mark lies over a label. */
  draw() {
    const { context } = this.stage;
    for (const { text, box: [left, top, right, bottom], ground, ink, gap, font } of this.#placed) {
      const plate = new Path2D();
      plate.roundRect(left, top, right - left, bottom - top, 6);
      this.stage.paint(plate, { fill: ground });
      Object.assign(context, { font, fillStyle: ink, textBaseline: "middle" });
      context.fillText(text, left + gap, (top + bottom) / 2);
    }
  }
}
