// What a finger or a pen on the paper asks for: a pin, a link, or the words that it rests on and moves along.

import { contains } from "./geometry.js";
import { passageAt } from "./passages.js";
import { canPlay } from "./playback.js";

const LINGER_MS = 400; // A tip that is lost for a moment has not been lifted.
const DWELL_MS = 700; // A finger that reads along a line passes over links and pins without meaning them.

/** A pin that only marks words, or only has a payload, leaves the pointing to what is beneath it. */
export const responds = (pin) => canPlay(pin) || (pin.kind !== "highlight" && Boolean(pin.text));

export class Finger {
  /** While a tip rests: its `page`, the `target` under it `since` when, what is `done`, and the `last` word read. */
  #rest = null;

  /** `act` has `pin(page, pin)`, and may have `link(page, link)` and `read(page, words, goesOn)`. */
  constructor(act) {
    this.act = act;
  }

  update(views) {
    const now = performance.now(), view = views.find(({ page, spot }) => page.loaded && spot.pointer?.resting);
    if (!view) {
      if (this.#rest && now - (this.#rest.lifted ??= now) > LINGER_MS) this.#rest = null;
      return;
    }
    const { page, spot: { pointer: { page: tip, word_box: box } } } = view;
    const isNew = this.#rest?.page !== page || now - this.#rest.lifted > LINGER_MS;
    const rest = (this.#rest = isNew ? { page } : Object.assign(this.#rest, { lifted: undefined }));
    const points = box ? [tip, tip.map((at, k) => Math.min(Math.max(at, box[k]), box[k + 2]))] : [tip];
    const pin = points.map((point) => page.pinAt(point, responds)).find(Boolean);
    const link = page.links.find((one) => points.some((point) => contains(one.box, point)));
    const target = pin?.id ?? link; // A pin is a new object whenever the page's pins are loaded again.
    if (target !== rest.target) Object.assign(rest, { target, since: isNew ? -Infinity : now });
    if (target && target !== rest.done && now - rest.since >= DWELL_MS) {
      Object.assign(rest, { done: target, last: null });
      if (pin) this.act.pin(page, pin);
      else this.act.link?.(page, link);
    } else if (!target || target !== rest.done) {
      if (!target && now - rest.since > LINGER_MS) rest.done = null;
      if (box && !pin?.replace) this.#read(rest, passageAt(page, points[1], "word"));
    }
  }

  /** Words that the tip has skipped are read too. A tip that trembles back a word repeats nothing. */
  #read(rest, words) {
    if (!words) return;
    const { page, last } = rest, [{ number, line }] = words, sameLine = last?.line === line;
    if (last && number <= last.number && words.at(-1).number >= last.number - Number(sameLine)) return;
    const goesOn = Boolean(last) && number > last.number && (sameLine || number === last.number + 1);
    rest.last = words.at(-1);
    this.act.read?.(page, goesOn ? page.words.slice(last.number + 1, rest.last.number + 1) : words, goesOn);
  }
}
