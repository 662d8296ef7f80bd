// The library's pages as the browser knows them: words, links, notes and the clean picture.

import { segmented } from "./language.js";

const KEPT = 12; // A decoded picture takes about 10 MB.
const RETRY_MS = 3000;
const SHARP_SIDE = 2000;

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
  notes = [];
  picture = null;
  loaded = false;
  #occasion;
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
    return request(`/api/${route}?${new URLSearchParams({ ...this.name, ...extra })}`);
  }

  /** Loads again once for each occasion, since a page may be re-indexed or annotated meanwhile. */
  async refresh(occasion) {
    if (occasion === this.#occasion || this.#loading) return;
    this.#occasion = occasion;
    this.#loading = true;
    try {
      const [facts, notes] = await Promise.all(["page", "notes"].map(async (route) => (await this.#get(route)).json()));
      const stale = facts.version !== this.version || !this.picture;
      if (stale) Object.assign(this, facts, { words: segmented(facts) });
      Object.assign(this, notes, { loaded: true });
      this.changed();
      if (!stale) return;
      this.picture = await createImageBitmap(await (await this.#get("picture", { side: SHARP_SIDE })).blob());
    } catch {
      setTimeout(() => (this.#occasion = undefined), RETRY_MS);
    } finally {
      this.#loading = false;
      this.changed();
    }
  }

  async addNote(note) {
    await send("POST", "/api/notes", { ...this.name, ...note });
    await this.#loadNotes();
  }

  async editNote({ id }, text) {
    await send("PATCH", `/api/notes/${encodeURIComponent(id)}`, { text });
    await this.#loadNotes();
  }

  async removeNote({ id }) {
    await request(`/api/notes/${encodeURIComponent(id)}`, { method: "DELETE" });
    await this.#loadNotes();
  }

  /** The change is stored by now, so a failure here must not make the user repeat it. `refresh` catches up. */
  async #loadNotes() {
    Object.assign(this, await this.#get("notes").then((response) => response.json()).catch(() => ({})));
    this.changed();
  }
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
