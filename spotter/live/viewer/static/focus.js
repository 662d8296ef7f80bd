// Which page is the main one, which lie open beside it, and which the user has gone to.

import { areaOf, around, centre, toFrame, toPage } from "./geometry.js";

const SETTLE_MS = 800; // A page that is being turned over is the larger for a moment.
// Shares of the largest page's area in the frame:
const EQUAL = 0.8; // The two pages of an open book would take turns at being the larger.
const JOINS = 0.3, LEAVES = 0.15; // Less is a scrap of a neighbour.

const areaInFrame = (spot) => areaOf(spot.region.map((point) => toFrame(spot, point)).filter(Boolean));
const isSame = (one, other) => one.document === other.document && one.page === other.page;
export const inOrder = (one, other) => one.document.localeCompare(other.document) || one.page - other.page;

export class Focus {
  /** A page that the user went to by a link or a hit, with a `box` to mark. */
  visited = null;
  /** The main page's last spot, which stays while there is no other. */
  #main = null;
  #since = 0;
  /** The last spots of the pages that lie open, from left to right. */
  #open = [];
  /** The pages that were in view when the user went to another. */
  #left = [];
  #source;

  /** `dropped(page)` is told of a page that the user has moved on from. */
  constructor(pages, dropped = () => {}) {
    Object.assign(this, { pages, dropped });
  }

  visit(place) {
    this.visited = place;
    this.#left = [this.#main, ...this.#open].filter(Boolean);
  }

  #comeBack() {
    const page = this.shown;
    this.visited = null;
    this.dropped(page);
  }

  /** Follows the largest page in view, unless the one that the user is `busy` with is still there. */
  update(busy) {
    const { spots, status } = this.pages.feed, now = performance.now();
    if (status && status.source !== this.#source) {
      if (busy) this.dropped(busy);
      [this.#source, this.#main, this.#open, this.visited] = [status.source, null, [], null];
    }
    if (!spots.length) return;
    const most = Math.max(...spots.map(areaInFrame)), share = (spot) => (most ? areaInFrame(spot) / most : 1);
    const large = spots.filter((spot) => share(spot) >= EQUAL).sort(inOrder), held = busy && this.pages.spotOf(busy);
    const kept = held || (this.#main && spots.find((spot) => isSame(spot, this.#main)));
    if (held || !kept || large.includes(kept)) this.#since = now;
    const main = (this.#main = kept && now - this.#since < SETTLE_MS ? kept : large[0]);
    const across = (spot) => {
      const pixel = toFrame(spot, centre(around(spot.region)));
      return (pixel && toPage(main, pixel)?.[0]) ?? 0;
    };
    this.#open = spots
      .filter((spot) => spot === main || share(spot) >= (this.#open.some((last) => isSame(last, spot)) ? LEAVES : JOINS))
      .sort((one, other) => across(one) - across(other));
    if (!this.visited) return;
    const showsOtherPaper = !this.#left.some((spot) => isSame(spot, main));
    if (showsOtherPaper || (held && busy !== this.shown)) this.#comeBack();
  }

  #view(name) {
    const page = this.pages.get(name);
    return { page, spot: this.pages.spotOf(page) };
  }

  /** The main page, or the last one that was in view. */
  get seen() {
    return this.#main && this.pages.get(this.#main);
  }

  /** The page that the keys, the search and the lists act on. */
  get shown() {
    return this.visited ? this.pages.get(this.visited) : this.seen;
  }

  /** {page, spot} for each page in view, with the main one first. */
  get views() {
    const rank = (spot) => Number(!this.#main || !isSame(spot, this.#main));
    return [...this.pages.feed.spots].sort((one, other) => rank(one) - rank(other))
      .map((spot) => ({ page: this.pages.get(spot), spot }));
  }

  /** {page, spot} for the main page and those that lie open beside it, or that last did. */
  get spread() {
    return this.#open.map((spot) => this.#view(spot));
  }

  /** The same for the clean view. */
  get clean() {
    return this.visited ? [this.#view(this.visited)] : this.spread;
  }
}
