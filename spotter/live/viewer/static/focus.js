// Which page is shown beside the video.

const SETTLE_MS = 800; // The two pages of an open book take turns at being the larger.

export class Focus {
  /** The page that was last in view, which stays while there is no other. */
  #name = null;
  #since = 0;
  /** A page that the user went to by a link or a hit, with a `box` to mark. */
  pinned = null;

  constructor(pages) {
    this.pages = pages;
  }

  /** Follows the largest page in view, unless the one that the user is `busy` with is still there. */
  update(busy) {
    const [largest] = this.pages.feed.spots, now = performance.now();
    const kept = (busy && this.pages.spotOf(busy)) || (this.#name && this.pages.spotOf({ name: this.#name }));
    if (kept === largest || (busy && kept)) this.#since = now;
    this.#name = (kept && now - this.#since < SETTLE_MS ? kept : largest) ?? this.#name;
  }

  /** The page in view, or the last one that was. */
  get seen() {
    return this.#name && this.pages.get(this.#name);
  }

  get shown() {
    return this.pinned ? this.pages.get(this.pinned) : this.seen;
  }
}
