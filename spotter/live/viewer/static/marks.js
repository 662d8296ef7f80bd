// What is drawn on a stage's sheets: outlines, names, differences, links, notes' labels, a tip, search matches and the selection.

import { WHOLE, around, centre, contains, corners, subdivide, toFrame } from "./geometry.js";

const NOTE_LETTERS = 40;
const SIDE_PIECES = 12;
const PAD = 0.002; // Of the page, so that a mark's edge does not cut through the letters.
const STYLES = {
  link: { fill: "#2f7bff22", stroke: "#2f7bff", width: 1 },
  match: { fill: "#ff2d9544", stroke: "#e6007a", width: 1.5 },
  difference: { fill: "#ff3b3026", stroke: "#d70015", width: 2.5 },
  hover: { fill: "#12d6a52b" },
  selection: { fill: "#12d6a533", stroke: "#00967a", width: 2.5 },
  spoken: { fill: "#ffd60a80", blend: "multiply", stroke: "#17202a", width: 2 },
};

export const colourOf = (spot) => (spot.state === "held" ? "#ffb74a" : "#12d6a5");

/** Marks polygons of a page, in one of the `STYLES`. */
export function markOutlines(stage, sheet, kind, outlines) {
  stage.within(sheet, () => outlines.forEach((outline) =>
    stage.paint(stage.trace(subdivide(outline, sheet.spot?.bend ? 8 : 1).map(sheet.toScreen)), STYLES[kind])));
}

export function mark(stage, sheet, kind, boxes) {
  markOutlines(stage, sheet, kind, boxes.map((box) => corners(box.map((edge, i) => edge + (i < 2 ? -PAD : PAD)))));
}

/** A page's outline in the camera's picture, and its name over the top of what is seen of it. */
export function markPage(stage, { page, spot, edge, toScreen }) {
  const bent = subdivide(corners(WHOLE), SIDE_PIECES).map(toScreen), outline = stage.trace(bent.includes(null) ? edge : bent);
  stage.paint(outline, { stroke: "#0008", width: 5.5 });
  stage.paint(outline, { stroke: colourOf(spot), width: 3, dash: spot.state === "held" ? [10, 8] : [] });
  const seen = subdivide(spot.region, SIDE_PIECES).map(toScreen).filter(Boolean);
  if (!seen.length) return;
  const [left, , right] = around(seen), x = (left + right) / 2;
  const y = Math.min(...seen.filter((point) => Math.abs(point[0] - x) <= (right - left) / 4).map((point) => point[1]));
  const room = stage.sheets.length > 1 ? right - left : Infinity; // So that it cannot be taken for a neighbour's.
  stage.labels.add(page.title, [x, y], { ground: colourOf(spot), ink: "#04241d", centred: true, room });
}

/** Marks, in the camera's picture, where the paper differs from a page that is only similar. */
export function markDifferences(stage, similar) {
  for (const box of similar.differences) {
    const pixels = subdivide(corners(box), 4).map((point) => toFrame(similar, point));
    stage.paint(stage.trace(pixels.map((pixel) => pixel && stage.fromPixel(pixel))), STYLES.difference);
  }
}

/** The notes that are in sight show their first words. */
export function labelNotes(stage, sheet) {
  for (const note of sheet.page.notes.filter(({ kind, shown }) => kind === "note" && shown)) {
    const last = note.boxes.at(-1), letters = [...note.text.trim().replace(/\s+/g, " ")];
    const [middle, side] = [centre(last), [last[2], centre(last)[1]]].map(sheet.toScreen);
    if (!letters.length || !side || !middle || !contains(stage.bounds, middle)) continue;
    const start = letters.slice(0, NOTE_LETTERS).join("") + (letters.length > NOTE_LETTERS ? "…" : "");
    stage.labels.add(start, side, { ground: "#ffd88a", ink: "#3a2500" });
  }
}

/** A ring at the tip of a finger or a pen, which is filled once it rests. */
export function markTip(stage, { spot, toScreen }) {
  const at = spot?.pointer && toScreen(spot.pointer.page), ring = new Path2D();
  if (!at) return;
  ring.arc(...at, 7, 0, 2 * Math.PI);
  stage.paint(ring, { stroke: "#0008", width: 4.5 });
  stage.paint(ring, { stroke: "#12d6a5", fill: spot.pointer.resting ? "#12d6a566" : null });
}
