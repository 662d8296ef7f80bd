// The lists under the video: the text in view, notes, links, the hits of a pattern, and pins.

import { $, announce, make } from "./dom.js";
import { languageOf } from "./language.js";
import { send } from "./pages.js";
import { pieces, split } from "./passages.js";
import { search } from "./search.js";
import { NO_TEXT } from "./selection.js";

const LISTED = 1000;

export const canOpen = (url) => /^(https?:\/\/|mailto:)/i.test(url ?? "");
const empty = (text) => make("p", { className: "empty" }, text);

/** A table of contents may link both an entry's title and its number, which has the whole entry as its title. */
const withoutRepeats = (links) => links.filter((link, i) => {
  const next = links[i + 1];
  return !(next && next.page === link.page && next.url === link.url && next.title.includes(link.title));
});

export class Panels {
  #tabs = [...document.querySelectorAll("[role=tab]")];
  #built = {};
  #searches = 0;

  constructor(selection, notes, pins, visit) {
    Object.assign(this, { selection, notes, pins, visit });
    this.#tabs.forEach((tab, i, tabs) => {
      tab.onclick = () => this.#open(tab);
      tab.onkeydown = (event) => {
        const to = { ArrowLeft: i - 1, ArrowRight: i + 1, Home: 0, End: -1 }[event.key];
        if (to === undefined) return;
        event.preventDefault();
        this.#open(tabs.at(to % tabs.length));
        tabs.at(to % tabs.length).focus();
      };
    });
    $("find").onclick = () => this.find();
  }

  #open(chosen) {
    for (const tab of this.#tabs) {
      tab.setAttribute("aria-selected", tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      $(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
    }
  }

  /** Rebuilds a panel only if one of its `inputs` is new, so that focus and a screen reader keep their place. */
  #fill(id, inputs, count, build, list = $(id)) {
    const last = this.#built[id];
    if (last?.length === inputs.length && inputs.every((input, i) => input === last[i])) return;
    this.#built[id] = inputs;
    if (list.contains(document.activeElement)) $(id).focus({ preventScroll: true });
    list.replaceChildren(...build());
    if (count) $(`${id}-tab`).dataset.count = count;
    else delete $(`${id}-tab`).dataset.count;
  }

  /** `views` has {page, words} for each page in view. */
  showText(views, query) {
    this.#fill("text", [query, ...views.flatMap(({ page, words }) => [page.words, ...words])], 0, () => {
      if (!views.length) return [empty("The text that the camera sees will appear here.")];
      return views.flatMap(({ page, words }) => {
        const heading = views.length > 1 ? [make("h3", { dir: "auto" }, page.title)] : [];
        if (!words.length) return [...heading, empty(page.words.length ? "No text is in view." : NO_TEXT)];
        const matched = new Set(search(page, query).flat());
        return [...heading, ...split(words, "paragraph").map((passage) => this.#paragraph(page, passage, matched))];
      });
    });
  }

  #paragraph(page, words, matched) {
    const parts = pieces(page, words).flatMap((piece, i) =>
      (matched.has(words[i]) ? [make("mark", {}, piece.trimEnd()), piece.slice(piece.trimEnd().length)] : piece));
    const onclick = () => getSelection().isCollapsed && this.selection.choose(page, words);
    const paragraph = make("p", { dir: "auto", lang: languageOf(pieces(page, words).join(""), page), onclick }, ...parts);
    paragraph.normalize();
    return paragraph;
  }

  showLists(page) {
    const list = (items, item, otherwise) => () => [items?.length ? make("ul", {}, ...items.map(item)) : empty(otherwise)];
    const { notes, links } = page ?? {}, distinct = withoutRepeats(links ?? []);
    this.#fill("notes", [notes], notes?.length,
      list(notes, (note) => this.notes.item(page, note), "Select something on the paper, then choose Highlight or Add note."));
    this.#fill("links", [links], distinct.length, list(distinct, (link) => this.#link(page, link), "No links on this page."));
    const others = page?.pins.filter((pin) => !notes.includes(pin));
    this.#fill("pins", [page?.pins], others?.length,
      list(others, (pin) => this.pins.item(page, pin), "No pins on this page."), $("pin-list"));
  }

  #link(page, { url, page: target, title }) {
    const anchor = canOpen(url)
      ? make("a", { href: url, target: "_blank", rel: "noopener noreferrer", dir: "auto" }, title || url)
      : make("button", { onclick: () => this.visit({ ...page.name, page: target }), dir: "auto" }, title || `Page ${target}`);
    return make("li", {}, anchor, make("small", {}, url ?? `page ${target}`));
  }

  async find() {
    const { page, box, drawn, outlines } = this.selection, mine = ++this.#searches;
    const asked = { ...page.name, box, outline: drawn ? outlines[0] : null, elsewhere: true, limit: LISTED };
    const show = (summary, hits = []) => {
      if (mine !== this.#searches) return;
      this.#fill("hits", [hits], hits.length, () => [empty(summary), make("ul", {}, ...hits.map((hit) => this.#hit(hit)))]);
      announce(summary);
    };
    this.selection.clear();
    this.#open($("hits-tab"));
    $("hits").focus();
    show("Searching the library. The first search prepares every page, and takes longer…");
    try {
      const { hits, total } = await (await send("POST", "/api/find", asked)).json();
      const places = total > 1 ? `${total} other places, best first` : "1 other place";
      const shortened = total > hits.length ? ` The best ${hits.length} are listed.` : "";
      show(total ? `Found in ${places}.${shortened}` : "Found nowhere else.", hits);
    } catch (error) {
      show(error.message);
    }
  }

  #hit(hit) {
    return make("li", {}, make("button", { onclick: () => this.visit(hit) },
      `${hit.document}, page ${hit.page}`, make("small", {}, `score ${hit.score.toFixed(2)}`)));
  }
}
