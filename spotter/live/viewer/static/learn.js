// Learning the paper in view, and the dialog of the pages that have been learnt.

import { Corners } from "./corners.js";
import { $, complain, make, write } from "./dom.js";
import { addressOf, request, send } from "./pages.js";

const THUMBNAIL = 320;

export class Learning {
  #corners = new Corners();
  #documents = [];
  #still;
  #isBusy = false;

  constructor(feed) {
    this.feed = feed;
    $("learn").onclick = $("learnt-add").onclick = () => this.#run(() => this.#take(), complain);
    $("learnt").onclick = () => this.#run(() => this.#showPages($("learn-name").value, ""), complain);
    $("learn-cancel").onclick = () => $("learn-dialog").close();
    $("learn-form").onsubmit = (event) => {
      event.preventDefault();
      this.#run(() => this.#learn(), ({ message }) => write("learn-problem", message));
    };
    $("learnt-name").onchange = () => this.#list();
  }

  /** One request at a time, so that a second click does nothing twice. */
  async #run(job, failed) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    await job().catch(failed);
    this.#isBusy = false;
  }

  async #load() {
    const { documents, languages } = await (await request("/api/learnt")).json(), chosen = $("learn-ocr").value;
    this.#documents = documents;
    $("learn-names").replaceChildren(...documents.map(({ name }) => new Option(name)));
    $("learn-ocr").replaceChildren(new Option("None", ""), ...languages.map((name) => new Option(name, name, false, name === chosen)));
    $("learn-ocr").parentNode.hidden = !languages.length;
  }

  async #take() {
    if ($("learnt-dialog").open) $("learn-name").value = $("learnt-name").value || $("learn-name").value;
    $("learnt-dialog").close();
    const [taken] = await Promise.all([send("POST", "/api/stills", { source: this.feed.status?.source }), this.#load()]);
    const { still, size, pages } = await taken.json();
    this.#still = still;
    this.#corners.show(`/api/stills/${still}`, size, pages);
    write("learn-found", ["No sheet was found.", "One page was found.", "Two pages were found."][pages.length]);
    write("learn-problem", "");
    $("learn-dialog").showModal();
  }

  async #learn() {
    const name = $("learn-name").value.trim();
    const body = { still: this.#still, document: name, pages: this.#corners.pages, ocr: $("learn-ocr").value || null };
    const { pages } = await (await send("POST", "/api/learnt", body)).json();
    const news = pages.map(({ status, page, bare }) =>
      `Page ${page} ${status === "known" ? "was there already" : "is kept"}${bare ? ", but is too bare to be recognised" : ""}.`);
    $("learn-dialog").close();
    await this.#showPages(name, news.join(" "));
    $("learnt-pages").children[pages.at(-1).page - 1]?.scrollIntoView({ block: "nearest" });
    $("learnt-add").focus();
  }

  async #showPages(name, news) {
    await this.#load();
    $("learnt-name").replaceChildren(...this.#documents.map((each) => new Option(each.name, each.name, false, each.name === name)));
    $("learnt-name").parentNode.hidden = !this.#documents.length;
    this.#list();
    if (!$("learnt-dialog").open) $("learnt-dialog").showModal();
    write("learnt-news", news || (this.#documents.length ? "" : "No page has been learnt yet."));
  }

  #list() {
    const { name, version, pages = 0 } = this.#documents.find((each) => each.name === $("learnt-name").value) ?? {};
    $("learnt-pages").replaceChildren(...Array.from({ length: pages }, (_, index) => {
      const place = { document: name, page: index + 1, version }, title = `page ${place.page}`;
      const button = (verb, onclick) => make("button", { type: "button", ariaLabel: `${verb} ${title}`, onclick }, verb);
      const turn = button("Turn", () => this.#change("PATCH", { ...place, turn: 1 }, "is turned", 0));
      const drop = button("Drop", () => confirm(`Drop ${title} of ${name}?`) && this.#change("DELETE", place, "is dropped", 1));
      const picture = make("img", { loading: "lazy", alt: "", src: addressOf("picture", { ...place, side: THUMBNAIL }) });
      return make("li", {}, picture, make("b", {}, `Page ${place.page}`), make("div", { className: "actions" }, turn, drop));
    }));
  }

  /** The focus returns to the button that is now where the pressed one was. */
  #change(method, body, done, button) {
    this.#run(async () => {
      const news = await send(method, "/api/learnt", body).then(() => `Page ${body.page} ${done}.`, ({ message }) => message);
      await this.#showPages(body.document, news);
      const item = $("learnt-pages").children[body.page - 1] ?? $("learnt-pages").lastElementChild;
      (item?.querySelectorAll("button")[button] ?? $("learnt-add")).focus();
    }, ({ message }) => write("learnt-news", message));
  }
}
