// Making, changing and listing a page's notes and highlights.

import { $, announce, complain, make, write } from "./dom.js";
import { corners } from "./geometry.js";
import { textOf, wordsIn } from "./passages.js";

const QUOTED = 500; // Letters of its passage that a highlight keeps, to be known by in the list.
const LONGEST_PHRASE = 10000; // The server's limit. A longer passage keeps its box alone.

/** Asks for a note's text, and keeps what was typed until `store` has it safe. */
function compose(title, text, store, closed) {
  let saving = false;
  const submit = async (event) => {
    if (event.submitter?.value === "cancel") return;
    event.preventDefault();
    const typed = $("note-text").value.trim(), isOpen = () => $("note-form").onsubmit === submit;
    if (saving) return;
    if (!typed) {
      $("note-text").focus();
      return write("note-problem", "Type the note, or choose Cancel.");
    }
    saving = true;
    try {
      await store(typed);
    } catch (error) {
      saving = false;
      return isOpen() && $("note-dialog").open ? write("note-problem", error.message) : complain(error);
    }
    if (isOpen()) {
      $("note-dialog").close();
      closed?.();
    }
    announce("The note is saved.");
  };
  $("note-form").onsubmit = submit;
  $("note-text").value = text;
  write("note-title", title);
  write("note-problem", "");
  $("note-dialog").showModal();
}

export class Notes {
  constructor(selection, pins) {
    Object.assign(this, { selection, pins });
    $("highlight").onclick = () => this.#highlight();
    $("annotate").onclick = () => this.#annotate();
  }

  /** The box round a passage that wraps takes in other words too, so the passage itself goes with it. */
  #place() {
    const { page, words, outlines, box } = this.selection, text = textOf(page, words);
    return { box, phrase: outlines.length > 1 && text.length <= LONGEST_PHRASE ? text : "" };
  }

  #highlight() {
    const { page, words } = this.selection, text = [...textOf(page, words)].slice(0, QUOTED).join("");
    page.addNote({ kind: "highlight", text, ...this.#place() }).then(() => announce("The highlight is saved."), complain);
    this.selection.clear();
  }

  #annotate() {
    const { page } = this.selection, place = this.#place();
    this.selection.silence();
    compose("Add a note", "", (text) => page.addNote({ kind: "note", text, ...place }), () => this.selection.clear());
  }

  #show(page, note) {
    const words = note.phrase ? note.boxes.flatMap((box) => wordsIn(page, corners(box))) : [];
    if (words.length) this.selection.choose(page, words);
    else this.selection.draw(page, corners(note.box));
  }

  /** A note's row in the list. */
  item(page, note) {
    const isHighlight = note.kind === "highlight";
    const button = (name, onclick) => make("button", { onclick, ariaLabel: `${name}: ${note.text.slice(0, 60) || note.kind}` }, name);
    const edit = () => compose("Edit the note", note.text, (text) => page.editNote(note, text));
    return make("li", {}, make("span", { dir: "auto" }, isHighlight ? make("mark", {}, note.text || "Highlight") : note.text),
      note.lost
        ? make("small", { dir: "auto" }, `Lost its place${note.quote ? `, which was “${note.quote}”` : ""}`)
        : button("Show", () => this.#show(page, note)),
      button("Move", () => this.pins.move(page, note)),
      ...(isHighlight ? [] : [button("Edit", edit)]),
      button("Delete", () => (isHighlight || confirm("Delete this note?")) && page.unpin(note).catch(complain)));
  }
}
