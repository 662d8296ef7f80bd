// Which way up the camera's picture is shown: mirrored first, then turned clockwise by quarters.

import { around, centre, toFrame } from "./geometry.js";

export const AS_IT_IS = Object.freeze({ turns: 0, mirrored: false });

const STEP = 0.01; // Of the page.
const LEEWAY = 2 / 3; // Quarter turns that a page may lean, so that one held near 45 degrees does not flip back and forth.
const SETTLE_MS = 700;

const same = (one, other) => one.turns === other.turns && one.mirrored === other.mirrored;

/** The orientation that shows a spot's page upright. It is `present` if that is near enough. */
export function uprightFor(spot, present) {
  const [u, v] = spot.region.length ? centre(around(spot.region)) : [0.5, 0.5];
  const [here, right] = [[u, v], [u + STEP, v]].map((point) => toFrame(spot, point)), { mirrored } = spot;
  if (!here || !right) return present;
  const turns = -Math.atan2(right[1] - here[1], (right[0] - here[0]) * (mirrored ? -1 : 1)) * 2 / Math.PI;
  const lean = Math.abs((turns - present.turns + 10) % 4 - 2);
  return mirrored === present.mirrored && lean < LEEWAY ? present : { turns: Math.round(turns) & 3, mirrored };
}

export class Orientation {
  turns = 0;
  mirrored = false;
  /** Whether it follows the page. */
  automatic = false;
  /** What would put the page right, once that has stayed the same for a moment. */
  #wanted = null;
  #candidate = null;
  #timer;
  #source;
  #others = new Map();

  constructor(changed) {
    this.changed = changed;
  }

  /** Each source keeps its own, since each camera is mounted in its own way. */
  update(source, spot) {
    if (source && source !== this.#source) {
      if (this.#source) {
        this.#others.set(this.#source, { turns: this.turns, mirrored: this.mirrored });
        Object.assign(this, this.#others.get(source) ?? AS_IT_IS);
      }
      this.#source = source;
    }
    const upright = spot ? uprightFor(spot, this) : this, candidate = same(upright, this) ? null : upright;
    if (!candidate || !this.#candidate || !same(candidate, this.#candidate)) {
      clearTimeout(this.#timer);
      this.#wanted = null;
      this.#timer = candidate && setTimeout(() => {
        this.#wanted = candidate;
        this.changed();
      }, SETTLE_MS);
    }
    this.#candidate = candidate;
    if (this.automatic && this.#wanted) Object.assign(this, this.#wanted);
  }

  /** Such as "The picture is upside down.", or nothing. */
  get fault() {
    const wanted = this.#wanted;
    if (!wanted || same(wanted, this)) return "";
    if (wanted.mirrored !== this.mirrored) return "The picture is mirrored.";
    return (wanted.turns - this.turns) % 2 ? "The picture is on its side." : "The picture is upside down.";
  }

  follow(automatic) {
    Object.assign(this, { automatic }, automatic ? this.#candidate : AS_IT_IS);
    this.changed();
  }

  turn(quarters) {
    Object.assign(this, { automatic: false, turns: (this.turns + quarters) & 3 });
    this.changed();
  }
}
