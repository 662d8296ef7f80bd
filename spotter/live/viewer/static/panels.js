// The lists under the video: the text in view, notes, links, and the hits of a pattern.

import { $, complain, make, write } from "./dom.js";
import { post } from "./pages.js";
import { pieces, search, split, textOf, wordsIn } from "./passages.js";
import { NO_TEXT } from "./selection.js";

export const canOpen = (url) => /^(https?:\/\/|mailto:)/i.test(url ?? "");
const empty = (text) => make("p", { className: "empty" }, text);

export class Panels {
  #tabs = [...document.querySelectorAll("[role=tab]")];
  #built = {};
  #searches = 0;

  constructor(selection, pin) {
    Object.assign(this, { selection, pin });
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
  #fill(id, inputs, count, build) {
    const last = this.#built[id];
    if (last?.length === inputs.length && inputs.every((input, i) => input === last[i])) return;
    this.#built[id] = inputs;
    if ($(id).contains(document.activeElement)) $(id).focus({ preventScroll: true });
    $(id).replaceChildren(...build());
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
    const paragraph = make("p", { dir: "auto", onclick }, ...parts);
    paragraph.normalize();
    return paragraph;
  }

  showLists(page) {
    const list = (items, item, otherwise) => () => [items?.length ? make("ul", {}, ...items.map(item)) : empty(otherwise)];
    const { notes, links } = page ?? {};
    this.#fill("notes", [notes], notes?.length,
      list(notes, (note) => this.#note(page, note), "Select something on the paper, then choose Highlight or Add note."));
    this.#fill("links", [links], links?.length, list(links, (link) => this.#link(page, link), "No links on this page."));
  }

  #note(page, note) {
    const text = note.kind === "highlight" ? make("mark", {}, note.text || "Highlight") : note.text;
    const button = (name, onclick) => make("button", { onclick, ariaLabel: `${name}: ${note.text.slice(0, 60) || note.kind}` }, name);
    return make("li", {}, make("span", { dir: "auto" }, text),
      note.lost
        ? make("small", { dir: "auto" }, `Lost its place${note.quote && `, which was “${note.quote}”`}`)
        : button("Show", () => this.selection.draw(page, note.box)),
      button("Delete", () => (note.kind === "highlight" || confirm("Delete this note?")) && page.removeNote(note).catch(complain)));
  }

  #link(page, link) {
    const text = textOf(page, wordsIn(page, link.box));
    const anchor = canOpen(link.url)
      ? make("a", { href: link.url, target: "_blank", rel: "noopener noreferrer" }, text || link.url)
      : make("button", { onclick: () => this.pin({ ...page.name, page: link.page }) }, text || "Go");
    return make("li", {}, anchor, make("small", {}, link.url ?? `page ${link.page}`));
  }

  async find() {
    const { page, boxes } = this.selection;
    if (!boxes.length) return;
    const { box } = this.selection, mine = ++this.#searches;
    const show = (summary, hits = []) => {
      if (mine !== this.#searches) return;
      this.#fill("hits", [hits], hits.length, () => [empty(summary), make("ul", {}, ...hits.map((hit) => this.#hit(hit)))]);
      write("announcer", summary);
    };
    this.selection.clear();
    this.#open($("hits-tab"));
    $("hits").focus();
    show("Searching the library. The first search prepares every page, and takes longer…");
    try {
      const { hits } = await (await post("/api/find", { ...page.name, box })).json();
      show(hits.length ? `Found in ${hits.length} ${hits.length > 1 ? "places" : "place"}, best first.` : "Found nowhere.", hits);
    } catch (error) {
      show(error.message);
    }
  }

  #hit(hit) {
    return make("li", {}, make("button", { onclick: () => this.pin(hit) },
      `${hit.document}, page ${hit.page}`, make("small", {}, `score ${hit.score.toFixed(2)}`)));
  }
}
