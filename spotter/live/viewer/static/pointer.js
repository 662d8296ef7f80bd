// Pointing at the paper, on any stage: a click reads, follows a link or plays a pin, and a drag selects a box.

import { $, announce } from "./dom.js";
import { WHOLE, around, centre, contains, corners } from "./geometry.js";
import { boxesOf, passageAt } from "./passages.js";
import { canPlay } from "./playback.js";
import { unit } from "./selection.js";

const DRAG_PX = 8; // A finger that taps moves less than this.

function under(stage, at) {
  for (const { page, toPage } of stage.sheets) {
    const point = toPage(at);
    if (!point || !page.loaded || !contains(WHOLE, point)) continue;
    const link = page.links.find(({ box }) => contains(box, point));
    return { page, point, link, pin: page.pinAt(point) };
  }
  return {};
}

/** The rectangle on the screen from a press to here, as it lies on the page, however that is turned. */
function dragged(stage, press, end) {
  const sheetOf = (page) => stage.sheets.find((sheet) => sheet.page === page);
  // A press on the paper is held in page fractions, so that the corner stays there while the camera moves.
  const start = (press.page && sheetOf(press.page)?.toScreen(press.point)) || press.at, box = around([start, end]);
  const sheet = sheetOf(under(stage, centre(box)).page ?? press.page), outline = sheet && corners(box).map(sheet.toPage);
  return outline && !outline.includes(null) ? { page: sheet.page, kind: "selection", outlines: [outline] } : null;
}

/** The box moved by so much, as far as the page lets it. */
function shifted(box, by) {
  const step = by.map((way, k) => Math.min(Math.max(way, -box[k]), 1 - box[k + 2]));
  return corners(box.map((edge, i) => edge + step[i % 2]));
}

export class Pointer {
  /** What to mark for the moment: {page, kind, outlines}. */
  preview = null;
  #press = null;
  /** Whether a box is being made with two clicks, for a hand that cannot drag. */
  #byCorners = false;

  /** `act` has `link(page, link)` and `pin(page, pin)`. */
  constructor(stages, selection, act, changed) {
    Object.assign(this, { selection, act, changed });
    for (const stage of stages) {
      stage.canvas.onpointerdown = (event) => this.#down(stage, event);
      stage.canvas.onpointermove = (event) => this.#move(stage, event);
      stage.canvas.onpointerup = (event) => this.#up(stage, event);
      stage.canvas.onpointercancel = stage.canvas.onpointerleave = () => this.#byCorners || this.reset();
    }
  }

  awaitCorners() {
    const byCorners = !this.#byCorners;
    this.reset(byCorners);
    if (byCorners) announce("Click two opposite corners of the box.");
  }

  reset(byCorners = false) {
    this.#press = this.preview = null;
    this.#byCorners = byCorners;
    $("box").setAttribute("aria-pressed", byCorners);
    this.changed();
  }

  get awaitsCorners() {
    return this.#byCorners;
  }

  #down(stage, event) {
    if (event.button || !event.isPrimary) return;
    stage.canvas.setPointerCapture(event.pointerId);
    const at = [event.offsetX, event.offsetY];
    if (this.#press?.stage === stage && this.#byCorners) this.#move(stage, event);
    else this.#press = { ...under(stage, at), stage, at };
  }

  #move(stage, { offsetX, offsetY }) {
    const press = this.#press, at = [offsetX, offsetY];
    if (press?.stage === stage) {
      press.moved ||= Math.hypot(offsetX - press.at[0], offsetY - press.at[1]) >= DRAG_PX;
      if (press.moved) this.preview = this.#carried(press, under(stage, at)) ?? dragged(stage, press, at);
    } else if (!this.#byCorners) {
      const { page, point, link, pin } = under(stage, at), words = page && passageAt(page, point, unit());
      this.preview = link || words ? { page, kind: "hover", outlines: (link ? [link.box] : boxesOf(words)).map(corners) } : null;
      stage.canvas.style.cursor = link || canPlay(pin) ? "pointer" : page ? "crosshair" : "";
      stage.canvas.title = link ? link.url ?? `Page ${link.page}` : pin?.text ?? "";
    }
    this.changed();
  }

  /** While a pin is being moved, a drag that begins in its box takes the box along. */
  #carried(press, { page, point }) {
    const { selection } = this;
    if (!selection.carried || press.page !== selection.page || !contains(selection.box, press.point)) return null;
    if (page !== press.page) return this.preview;
    return { page, kind: "selection", outlines: [shifted(selection.box, point.map((at, k) => at - press.point[k]))] };
  }

  #up(stage) {
    if (this.#press?.stage !== stage || (this.#byCorners && !this.#press.moved)) return;
    const { page, point, link, pin, moved } = this.#press, box = moved && this.preview;
    this.reset();
    if (box) this.selection.draw(box.page, box.outlines[0], Boolean(this.selection.carried));
    else if (moved || !page) this.selection.clear();
    else if (this.selection.carried) this.selection.draw(page, shifted(this.selection.box, point.map((at, k) => at - centre(this.selection.box)[k])));
    else if (canPlay(pin) || (pin?.text && !page.notes.includes(pin))) this.act.pin(page, pin);
    else if (link) this.act.link(page, link);
    else this.selection.point(page, point);
  }
}
