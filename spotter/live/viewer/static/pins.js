// The Pins tab: making, moving, deleting, importing and exporting pins, and the switches of the layers.

import { $, announce, complain, make, retract, write } from "./dom.js";
import { corners } from "./geometry.js";
import { listLayers, reveal, switchLayer } from "./layers.js";
import { addressOf } from "./pages.js";
import { MEDIA, dataOf, editPin } from "./pinform.js";
import { canPlay } from "./playback.js";

const titleOf = (pin) => pin.text?.slice(0, 60) || pin.id;
const counted = (count) => `${count} ${count === 1 ? "pin" : "pins"}`;

/** The pin as the server reads it, less what is only known of it here. */
const entryOf = ({ number, shown, boxes, lost, quote, ...entry }) => entry;

/** A pins file names its media, which a browser can read only if they were chosen with it. */
async function withMedia(list, files) {
  if (!files.length) return list;
  const entries = await list.text().then(JSON.parse).catch(() => null);
  if (!Array.isArray(entries)) return list; // The server says what is wrong with it.
  for (const entry of entries) {
    for (const kind of MEDIA) {
      const file = files.find(({ name }) => name === String(entry?.[kind]).split(/[\\/]/).at(-1));
      if (file) entry[kind] = await dataOf(file);
    }
  }
  return JSON.stringify(entries);
}

export class Pins {
  #revision;

  constructor(selection, focus, playback) {
    Object.assign(this, { selection, focus, playback });
    $("attach").onclick = $("new-pin").onclick = () => this.add();
    $("place").onclick = () => this.#place();
    $("reveal").onclick = () => this.reveal(false);
    $("conceal").onclick = () => this.reveal(true);
    $("import").onclick = () => $("import-files").click();
    $("import-files").onchange = () => this.#import([...$("import-files").files]).catch(complain);
    $("export").onclick = () => {
      const { document } = focus.shown.name;
      make("a", { href: addressOf("pins/export", { document }), download: `${document}.pins.json` }).click();
    };
  }

  /** On the selection, or else on a box in the middle of the view. */
  add() {
    const { selection, focus } = this;
    if (!selection.outlines.length && focus.shown?.loaded) selection.startBox(focus.shown, focus.pages.spotOf(focus.shown));
    if (!selection.outlines.length) return;
    selection.silence();
    const id = `pin-${crypto.getRandomValues(new Uint32Array(1))[0].toString(16)}`;
    editPin(selection.page, { id, page: selection.page.name.page, box: selection.box }, "Add a pin", () => {
      selection.clear();
      announce("The pin is saved.");
    });
  }

  /** The pin's box becomes the selection, which the arrows, a click or a drag then move. */
  move(page, pin) {
    if (pin.lost) this.selection.startBox(page, this.focus.pages.spotOf(page));
    else this.selection.draw(page, corners(pin.box), true);
    this.selection.carry(pin);
    $("video").focus();
    announce("Move the box with the arrows, size it with Shift and the arrows, and press Enter.");
  }

  async #place() {
    const { page, box, carried } = this.selection;
    try {
      if (page.name.document !== carried.document) throw new Error("A pin cannot be moved to another document.");
      await page.pin(JSON.stringify([{ ...entryOf(carried), page: page.name.page, box, phrase: null }]));
      this.selection.clear();
      announce("The pin is moved.");
    } catch (error) {
      complain(error);
    }
  }

  async #import(files) {
    const list = files.find(({ name }) => /\.(json|pdf)$/i.test(name)), page = this.focus.shown;
    $("import-files").value = "";
    if (!list) throw new Error("Choose a JSON file of pins together with its media, or a PDF with the same pages.");
    retract();
    write("pins-news", `Reading ${list.name}…`);
    const pins = await page.pin(await withMedia(list, files.filter((file) => file !== list))).catch((error) => {
      write("pins-news", "");
      throw new Error(`${list.name}: ${error.message}`);
    });
    write("pins-news", `Imported ${counted(pins.length)}.`);
  }

  reveal(back) {
    reveal(this.focus.clean, back).then(({ pin, hidden }) =>
      announce(pin && !back ? pin.text || "The next pin is shown." : `${counted(hidden)} hidden.`), complain);
  }

  update(page) {
    for (const id of ["new-pin", "import", "export", "reveal", "conceal"]) $(id).disabled = !page?.loaded;
    for (const button of $("pin-list").querySelectorAll("[aria-pressed]")) {
      button.setAttribute("aria-pressed", this.playback.isPlaying(button.pin));
    }
    const { revision, status } = this.focus.pages.feed;
    if (!status || revision === this.#revision) return;
    this.#revision = revision;
    listLayers().then((layers) => revision === this.#revision && this.#showLayers(layers), () => {});
  }

  /** The switches that are there already stay, so that the focus does too. */
  #showLayers(layers) {
    const box = $("layers");
    if (layers.length !== box.children.length || layers.some(({ name }, i) => box.children[i].textContent !== name)) {
      box.replaceChildren(...layers.map(({ name }) => {
        const onclick = ({ currentTarget }) => switchLayer(name, currentTarget.getAttribute("aria-checked") !== "true").catch(complain);
        const button = make("button", { dir: "auto", onclick }, name);
        button.setAttribute("role", "switch");
        return button;
      }));
    }
    layers.forEach(({ shown }, i) => box.children[i].setAttribute("aria-checked", shown));
  }

  /** A pin's row in the list. An answer that is still hidden keeps its text to itself. */
  item(page, pin) {
    const isSecret = pin.kind === "answer" && !pin.shown && !pin.lost, title = isSecret ? pin.id : titleOf(pin);
    const button = (name, onclick) => make("button", { onclick, ariaLabel: `${name}: ${title}`, pin }, name);
    const edit = () => editPin(page, entryOf(pin), "Edit the pin", () => {
      $("pins").focus({ preventScroll: true }); // Its row, with the button that had the focus, is made anew.
      announce("The pin is saved.");
    });
    const facts = [pin.layer, ...[...MEDIA, "payload"].filter((key) => key in pin), ...(pin.shown ? [] : [pin.lost ? "lost its place" : "hidden"])];
    return make("li", {}, make("span", { dir: "auto" }, (!isSecret && pin.text) || pin.id), make("small", { dir: "auto" }, facts.join(", ")),
      ...(canPlay(pin) && pin.shown ? [Object.assign(button("Play", () => this.playback.toggle(pin)), { ariaPressed: "false" })] : []),
      button("Move", () => this.move(page, pin)),
      ...(pin.lost ? [] : [button("Edit", edit)]),
      button("Delete", () => confirm("Delete this pin?") && page.unpin(pin).catch(complain)));
  }
}
