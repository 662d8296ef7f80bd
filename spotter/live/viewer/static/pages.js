// The library's pages as the browser knows them: words, links, pins and the clean picture.

import { areaOf, contains, corners } from "./geometry.js";
import { segmented } from "./language.js";

const KEPT = 12; // A decoded picture takes about 10 MB.
const RETRY_MS = 3000;
const SHARP_SIDE = 2000;
const HALVINGS = 4;

/** The layers that this view leaves out, whatever the switches say. */
const hidden = new URLSearchParams(location.search).getAll("hide").map((layer) => ["hide", layer]);

export const addressOf = (route, query) => `/api/${route}?${new URLSearchParams([...Object.entries(query), ...hidden])}`;

export async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("spotter cannot be reached.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const send = (method, path, body) =>
  request(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

class Page {
  words = [];
  links = [];
  /** Each with whether it is `shown`, and the `boxes` that it marks. */
  pins = [];
  /** Those of the pins that are notes or highlights. */
  notes = [];
  /** The shown pins as one transparent picture of the page, and as ever smaller copies of it. */
  sheets = [];
  picture = null;
  loaded = false;
  #occasion;
  #listed;
  #drawn;
  #pinLoads = 0;
  #loading = false;

  constructor({ document, page }, changed) {
    this.name = { document, page };
    this.changed = changed;
  }

  /** Such as "Page iv (6 of 20)". */
  get number() {
    const { page } = this.name, place = this.pages > 1 ? `${page} of ${this.pages}` : `${page}`;
    return this.label && this.label !== String(page) ? `Page ${this.label} (${place})` : `Page ${place}`;
  }

  get title() {
    return `${this.name.document}, ${this.number.replace("Page", "page")}`;
  }

  #get(route, extra) {
    return request(addressOf(route, { ...this.name, ...extra }));
  }

  /** Loads again once for each occasion, since a page may be re-indexed or annotated meanwhile. */
  async refresh(occasion) {
    if (occasion === this.#occasion || this.#loading) return;
    this.#occasion = occasion;
    this.#loading = true;
    try {
      const pinning = this.#loadPins().then(() => null, (error) => error), facts = await (await this.#get("page")).json();
      const stale = facts.version !== this.version || !this.picture;
      if (stale) Object.assign(this, facts, { words: segmented(facts) });
      this.loaded = true;
      this.changed();
      if (stale) this.picture = await createImageBitmap(await (await this.#get("picture", { side: SHARP_SIDE })).blob());
      if (await pinning) throw await pinning;
    } catch {
      setTimeout(() => (this.#occasion = undefined), RETRY_MS);
    } finally {
      this.#loading = false;
      this.changed();
    }
  }

  async addNote(note) {
    await send("POST", "/api/notes", { ...this.name, ...note });
    await this.#catchUp();
  }

  async editNote({ number }, text) {
    await send("PATCH", `/api/notes/${number}`, { text });
    await this.#catchUp();
  }

  /** Stores a pins file or a PDF for this page's document, and gives its pins. */
  async pin(body) {
    const { pins } = await (await request(addressOf("pins", { document: this.name.document }), { method: "POST", body })).json();
    await this.#catchUp();
    return pins;
  }

  async unpin({ id }) {
    await request(addressOf("pins", { document: this.name.document, id }), { method: "DELETE" });
    await this.#catchUp();
  }

  /** The smallest of the shown pins at a point that is `wanted`. */
  pinAt(point, wanted = () => true) {
    return this.pins.filter((pin) => pin.shown && wanted(pin) && pin.boxes.some((box) => contains(box, point)))
      .sort((one, other) => areaOf(corners(one.box)) - areaOf(corners(other.box)))[0];
  }

  /** The change is stored by now, so a failure here must not make the user repeat it. `refresh` tries again. */
  #catchUp() {
    return this.#loadPins().catch(() => {});
  }

  /** A list that has not changed keeps its objects, so that the panels keep their focus. */
  async #loadPins() {
    const mine = ++this.#pinLoads, listed = await (await this.#get("pins")).text();
    if (mine !== this.#pinLoads || listed === this.#listed) return;
    const { pins, states, sheet } = JSON.parse(listed);
    const sheets = sheet === this.#drawn ? this.sheets : sheet ? await halvings(await (await this.#get("pins/sheet")).blob()) : [];
    if (mine !== this.#pinLoads) return;
    if (sheets !== this.sheets) this.sheets.forEach((picture) => picture.close());
    [this.#listed, this.#drawn, this.sheets] = [listed, sheet, sheets];
    this.pins = pins.map((pin) => ({ kind: "pin", text: "", ...pin, ...states[pin.id] }));
    this.notes = this.pins.filter(({ kind }) => kind === "note" || kind === "highlight");
    this.changed();
  }
}

/** A canvas that shrinks a picture to less than half skips pixels, which makes small print flicker. */
async function halvings(file) {
  const pictures = [await createImageBitmap(file)];
  for (let step = 0; step < HALVINGS; step++) {
    const last = pictures.at(-1), [resizeWidth, resizeHeight] = [last.width, last.height].map((side) => Math.ceil(side / 2));
    pictures.push(await createImageBitmap(last, { resizeWidth, resizeHeight }));
  }
  return pictures;
}

export class Pages {
  #kept = new Map();

  constructor(feed, changed) {
    this.feed = feed;
    this.changed = changed;
  }

  /** The page of a spot, a hit or a link, which fills itself in as its parts arrive. */
  get(name) {
    const key = `${name.page} ${name.document}`;
    const page = this.#kept.get(key) ?? new Page(name, this.changed);
    this.#kept.delete(key);
    this.#kept.set(key, page);
    if (this.#kept.size > KEPT + this.feed.spots.length) this.#kept.delete(this.#kept.keys().next().value);
    page.sighting = this.spotOf(page)?.id ?? page.sighting;
    page.refresh(`${page.sighting} ${this.feed.revision}`);
    return page;
  }

  spotOf({ name }) {
    return this.feed.spots.find((spot) => spot.document === name.document && spot.page === name.page);
  }
}
