// The view for a projector or an OBS browser source. The address holds its state, so a bookmark keeps it.

import { $, coalesce, write } from "./dom.js";
import { Feed } from "./feed.js";
import { Focus } from "./focus.js";
import { markNotes } from "./marks.js";
import { describe } from "./messages.js";
import { Pages } from "./pages.js";
import { Stage } from "./stage.js";

const SCENES = ["camera", "flat", "page", "overlay"];
const asked = new URLSearchParams(location.search);
const redraw = coalesce(draw);
const stage = new Stage($("screen"), redraw);
const feed = new Feed({ source: asked.get("source"), picture: false }, redraw);
const pages = new Pages(feed, redraw);
const focus = new Focus(pages);
let scene = SCENES.includes(asked.get("show")) ? asked.get("show") : "camera";
stage.turns = Math.round(Number(asked.get("rotate")) / 90) & 3;
stage.zoomed = asked.has("zoom");

function draw() {
  focus.update();
  const { shot, spots } = feed, page = focus.seen, spot = page && pages.spotOf(page);
  feed.wish({ picture: ["camera", "flat"].includes(scene), flat: scene === "flat", spot: spot?.id, side: stage.side });
  document.body.dataset.show = scene;
  // Nothing may linger over a broadcast: neither the last scene's picture, nor the outline of a lost source.
  const lingers = scene === "overlay" && (shot?.picture || feed.source?.state !== "running");
  if (scene === "page" && page?.loaded) stage.showPage(page, spot);
  else if (!shot || scene === "page" || lingers) stage.clear();
  else if (!(scene === "flat" && stage.showFlat(shot, spots, pages))) stage.showCamera(shot, spots, pages);
  for (const sheet of stage.sheets) markNotes(stage, sheet, sheet.spot && shot.size);
  // An audience may well be looking at something that is no page, and needs no telling.
  write("message", feed.source?.state === "running" && (scene !== "page" || page) ? "" : describe(feed)[0]);
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === " " || key === "f") feed.wish({ frozen: !feed.wishes.frozen });
  else if (key === "r") stage.turns = (stage.turns + (event.shiftKey ? 3 : 1)) % 4;
  else if (key === "z") stage.zoomed = !stage.zoomed;
  else if (key === "s") feed.nextSource();
  else if (SCENES[key - 1]) scene = SCENES[key - 1];
  else return;
  event.preventDefault();
  const { source } = feed.wishes;
  const state = { show: scene, rotate: 90 * stage.turns, ...(stage.zoomed && { zoom: 1 }), ...(source && { source }) };
  history.replaceState(null, "", `?${new URLSearchParams(state)}`);
  redraw();
});
