// Pointing at the paper, on any stage: a click reads or follows a link, a drag selects a box.

import { WHOLE, around, clamp, contains } from "./geometry.js";
import { boxesOf, passageAt } from "./passages.js";
import { unit } from "./selection.js";

const DRAG_PX = 8; // A finger that taps moves less than this.

export class Pointer {
  /** What to mark for the moment: {page, kind, boxes}. */
  preview = null;
  #press = null;

  constructor(stages, selection, follow, changed) {
    Object.assign(this, { selection, follow, changed });
    for (const stage of stages) {
      stage.canvas.onpointerdown = (event) => this.#down(stage, event);
      stage.canvas.onpointermove = (event) => this.#move(stage, event);
      stage.canvas.onpointerup = () => this.#up();
      stage.canvas.onpointercancel = stage.canvas.onpointerleave = () => this.#reset();
    }
  }

  #under(stage, { offsetX, offsetY }) {
    for (const { page, toPage } of stage.sheets) {
      const point = toPage([offsetX, offsetY]);
      if (!point || !page.loaded || !contains(WHOLE, point)) continue;
      const [link, note] = [page.links, page.notes].map((list) => list.find(({ box }) => contains(box, point)));
      return { page, point, link, note };
    }
    return {};
  }

  #down(stage, event) {
    if (event.button || !event.isPrimary) return;
    stage.canvas.setPointerCapture(event.pointerId);
    // Held in page fractions, so that the box stays on the paper while the camera moves.
    this.#press = { ...this.#under(stage, event), x: event.offsetX, y: event.offsetY };
  }

  #move(stage, event) {
    const press = this.#press;
    if (press) {
      const end = stage.sheets.find(({ page }) => page === press.page)?.toPage([event.offsetX, event.offsetY]);
      if (!end || (!press.box && Math.hypot(event.offsetX - press.x, event.offsetY - press.y) < DRAG_PX)) return;
      press.box = around([press.point, end.map(clamp)]);
      this.preview = { page: press.page, kind: "selection", boxes: [press.box] };
    } else {
      const { page, point, link, note } = this.#under(stage, event), words = page && passageAt(page, point, unit());
      this.preview = link || words ? { page, kind: "hover", boxes: link ? [link.box] : boxesOf(words) } : null;
      stage.canvas.style.cursor = link ? "pointer" : page ? "crosshair" : "";
      stage.canvas.title = link ? link.url ?? `Page ${link.page}` : note?.text ?? "";
    }
    this.changed();
  }

  #up() {
    if (!this.#press) return;
    const { page, point, link, box } = this.#press;
    this.#reset();
    if (!page) this.selection.clear();
    else if (box) this.selection.draw(page, box);
    else if (link) this.follow(page, link);
    else this.selection.point(page, point);
  }

  #reset() {
    this.#press = this.preview = null;
    this.changed();
  }
}
