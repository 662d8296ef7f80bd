// What is drawn on the paper: links, highlights, notes, search matches and the selection.

import { centre, corners, isInView, subdivide } from "./geometry.js";

const NOTE_LETTERS = 40;
const PAD = 0.002; // Of the page, so that a mark's edge does not cut through the letters.
const STYLES = {
  link: { fill: "#2f7bff22", stroke: "#2f7bff", width: 1 },
  highlight: { fill: "#ffd60a80", blend: "multiply", stroke: "#ffd60a", width: 1 },
  note: { fill: "#ff9f0a2e", stroke: "#f08c00", width: 1.5 },
  match: { fill: "#ff2d9544", stroke: "#e6007a", width: 1.5 },
  hover: { fill: "#12d6a52b" },
  selection: { fill: "#12d6a533", stroke: "#00967a", width: 2.5 },
};

export function mark(stage, sheet, kind, boxes) {
  for (const [left, top, right, bottom] of boxes) {
    const polygon = corners([left - PAD, top - PAD, right + PAD, bottom + PAD]);
    stage.paint(stage.trace(subdivide(polygon, sheet.spot?.bend ? 8 : 1).map(sheet.toScreen)), STYLES[kind]);
  }
}

/** Marks a page's highlights and notes. With the `size` of a frame, those in view show their first words. */
export function markNotes(stage, sheet, size) {
  for (const { kind, box, text } of sheet.page.notes.filter(({ lost }) => !lost)) {
    mark(stage, sheet, kind === "highlight" ? kind : "note", [box]);
    const side = sheet.toScreen([box[2], centre(box)[1]]), letters = [...text.replace(/\s+/g, " ")];
    if (kind === "highlight" || !side || !size || !isInView(sheet.spot, size, centre(box))) continue;
    const start = letters.slice(0, NOTE_LETTERS).join("") + (letters.length > NOTE_LETTERS ? "…" : "");
    stage.label(start, side, "#ffd88a", "#3a2500");
  }
}
