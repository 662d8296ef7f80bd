// The viewer: joins the feed, the two stages, the panels and the keys.

import { $, coalesce, isOn, onSwitch, write } from "./dom.js";
import { Feed } from "./feed.js";
import { Focus } from "./focus.js";
import { centre, isInView } from "./geometry.js";
import { mark, markNotes } from "./marks.js";
import { describe } from "./messages.js";
import { Pages } from "./pages.js";
import { Panels, canOpen } from "./panels.js";
import { boxesOf, search } from "./passages.js";
import { Pointer } from "./pointer.js";
import { Selection } from "./selection.js";
import { hush } from "./speech.js";
import { Stage } from "./stage.js";
import { Toolbar } from "./toolbar.js";

const PAGE_MARGIN = 14;
const TEXT_MS = 400;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const redraw = coalesce(draw);
const feed = new Feed({ source: new URLSearchParams(location.search).get("source"), picture: true }, redraw);
const pages = new Pages(feed, redraw);
const focus = new Focus(pages);
const video = new Stage($("video"), redraw);
const clean = new Stage($("clean"), redraw, PAGE_MARGIN);
const toolbar = new Toolbar(feed);
const selection = new Selection(() => {
  placeSelection();
  redraw();
});
const panels = new Panels(selection, pin);
const pointer = new Pointer([video, clean], selection, follow, redraw);
let announced, textTimer;

function pin(place) {
  focus.pinned = place;
  selection.clear();
  if (place) $("clean").scrollIntoView({ block: "nearest" });
}

function follow(page, link) {
  if (canOpen(link.url)) open(link.url, "_blank", "noopener,noreferrer");
  else if (link.page) pin({ ...page.name, page: link.page });
}

function wordsInView(page) {
  const spot = pages.spotOf(page);
  return spot ? page.words.filter(({ box }) => isInView(spot, feed.shot.size, centre(box))) : [];
}

/** Keeps the enlarged text off the words that it enlarges. */
function placeSelection() {
  const sheet = selection.boxes.length && video.sheets.find(({ page }) => page === selection.page);
  const point = sheet && sheet.toScreen(centre(selection.box));
  $("selection").classList.toggle("above", Boolean(point) && point[1] > $("video").clientHeight / 2);
}

function drawMarks(stage) {
  for (const sheet of stage.sheets) {
    const { page, spot } = sheet, { preview } = pointer;
    mark(stage, sheet, "link", page.links.map(({ box }) => box));
    mark(stage, sheet, "match", search(page, $("query").value).flatMap(boxesOf));
    if (focus.pinned?.box && page === focus.shown) mark(stage, sheet, "match", [focus.pinned.box]);
    if (page === selection.page) mark(stage, sheet, "selection", selection.boxes);
    if (page === preview?.page) mark(stage, sheet, preview.kind, preview.boxes);
    markNotes(stage, sheet, stage === video && spot && feed.shot.size);
  }
}

function showText() {
  const seen = [...new Set(feed.spots.map((spot) => pages.get(spot)))].filter(({ loaded }) => loaded);
  seen.sort((one, other) => one.name.document.localeCompare(other.name.document) || one.name.page - other.name.page);
  panels.showText(seen.map((page) => ({ page, words: wordsInView(page) })), $("query").value);
}

function describePage(page, spot) {
  $("read").disabled = !page?.loaded;
  $("unpin").hidden = !focus.pinned;
  const others = spot?.alternatives.map((other) => `${other.document}, page ${other.page}`) ?? [];
  $("alternatives").hidden = !others.length;
  write("alternatives", `This part is also on ${others.slice(0, 3).join("; ")}${others.length > 3 ? "; and more" : ""}.`);
  const count = page ? search(page, $("query").value).length : 0;
  const verdict = page?.loaded && !page.words.length ? "No text" : `${count || "No"} ${count === 1 ? "match" : "matches"}`;
  write("matches", $("query").value.trim() && verdict);
  if (!page) return;
  write("document", page.name.document);
  write("number", page.number + (spot ? "" : " · not in view"));
  if (page.loaded && page !== announced) {
    announced = page;
    document.title = `${page.title} – spotter`;
    write("announcer", page.title);
  }
}

function draw() {
  focus.update(selection.page);
  const { shot, spots } = feed, page = focus.shown, spot = page && pages.spotOf(page);
  feed.wish({ flat: isOn("flatten"), spot: focus.seen && pages.spotOf(focus.seen)?.id, side: video.side });
  if (!shot) video.clear();
  else if (!(isOn("flatten") && video.showFlat(shot, spots, pages))) video.showCamera(shot, spots, pages);
  const shape = (isOn("flatten") && focus.seen?.aspect) || (shot && shot.size[0] / shot.size[1]);
  if (shape) $("video").parentNode.style.setProperty("--shape", video.turns % 2 ? 1 / shape : shape);
  if (page?.loaded) clean.showPage(page, spot);
  else clean.clear();
  [video, clean].forEach(drawMarks);
  const [headline, advice] = describe(feed);
  write("headline", headline);
  write("advice", advice);
  $("message").classList.toggle("aiming", feed.source?.state === "running");
  describePage(page, spot);
  toolbar.update();
  panels.showLists(page);
  // Text that reflowed with every frame could not be read.
  textTimer ??= setTimeout(() => {
    textTimer = undefined;
    showText();
  }, TEXT_MS);
}

const withPage = (act) => () => focus.shown?.loaded && act(focus.shown);
const press = (id) => () => $(id).click();
const pointAt = (unit) => () => {
  document.querySelector(`[name=unit][value=${unit}]`).click();
  write("announcer", `Pointing at ${unit}s.`);
};
const KEYS = {
  a: press("read"),
  v: withPage((page) => selection.readOut(page, wordsInView(page))),
  b: withPage((page) => {
    selection.startBox(page, pages.spotOf(page));
    $("video").focus();
  }),
  w: pointAt("word"),
  l: pointAt("line"),
  p: pointAt("paragraph"),
  h: press("highlight"),
  n: press("annotate"),
  g: press("find"),
  f: press("flatten"),
  r: press("rotate"),
  s: () => feed.nextSource(),
  "/": () => $("query").select(),
  "?": press("help"),
};

function actionFor({ key, target, shiftKey }) {
  if (key === "Escape") return target === $("query") ? null : () => pin(null);
  if (target.matches("input[type=search], select")) return null;
  if (key === " ") return target.matches("body, canvas") && press("freeze"); // Elsewhere it presses or scrolls.
  if (ARROWS[key]) {
    const onPaper = target === $("video") || (ARROWS[key][0] && !target.matches("input"));
    return onPaper && withPage((page) => selection.step(page, wordsInView(page), ARROWS[key], shiftKey));
  }
  return $("shortcuts").checked && KEYS[key.toLowerCase()];
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  if (document.querySelector("dialog[open]")) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
onSwitch("flatten", redraw);
onSwitch("voice", hush);
onSwitch("freeze", (frozen) => {
  $("frozen").hidden = !frozen;
  feed.wish({ frozen });
  redraw();
});
$("rotate").onclick = () => {
  video.turns = (video.turns + 1) % 4;
  redraw();
};
$("read").onclick = withPage((page) => selection.readOut(page, page.words));
$("unpin").onclick = () => pin(null);
$("query").oninput = redraw;
$("search").onsubmit = (event) => {
  event.preventDefault();
  const page = focus.shown, matches = page ? search(page, $("query").value) : [];
  const last = selection.page === page ? selection.words[0]?.number ?? -1 : -1;
  if (matches.length) selection.choose(page, matches.find(([word]) => word.number > last) ?? matches[0]);
};
