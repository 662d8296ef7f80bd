// The viewer: joins the feed, the two stages, the panels and the keys.

import { showCapture } from "./capture.js";
import { $, announce, coalesce, complain, isOn, onSwitch, retract, setSwitch, write } from "./dom.js";
import { Feed } from "./feed.js";
import { Finger } from "./finger.js";
import { Focus, inOrder } from "./focus.js";
import { centre, isInView } from "./geometry.js";
import { Guide, NO_PAGE, framing } from "./guide.js";
import { bindKeys } from "./keys.js";
import { Learning } from "./learn.js";
import { mark, markOutlines, markTip } from "./marks.js";
import { compare, describe } from "./messages.js";
import { Notes } from "./notes.js";
import { Orientation } from "./orientation.js";
import { Pages } from "./pages.js";
import { Panels, canOpen } from "./panels.js";
import { boxesOf } from "./passages.js";
import { Pins } from "./pins.js";
import { Playback, canPlay } from "./playback.js";
import { Pointer } from "./pointer.js";
import { showCamera, showClean, showFlat } from "./scenes.js";
import { search } from "./search.js";
import { Selection } from "./selection.js";
import { saveSnapshot } from "./snapshot.js";
import { isSpeaking } from "./speech.js";
import { Stage } from "./stage.js";
import { Toolbar } from "./toolbar.js";

const PAGE_MARGIN = 14;
const TEXT_MS = 400;

const redraw = coalesce(draw);
const feed = new Feed({ source: new URLSearchParams(location.search).get("source"), picture: true }, redraw);
const pages = new Pages(feed, redraw);
const focus = new Focus(pages, (page) => selection.page === page && selection.clear());
const orientation = new Orientation(redraw);
const video = new Stage($("video"), redraw);
const clean = new Stage($("clean"), redraw, PAGE_MARGIN);
const toolbar = new Toolbar(feed);
const guide = new Guide();
const selection = new Selection(() => {
  placeSelection();
  redraw();
});
const playback = new Playback(redraw, complain);
const pins = new Pins(selection, focus, playback);
const panels = new Panels(selection, new Notes(selection, pins), pins, visit);
const pointer = new Pointer([video, clean], selection, {
  link: follow,
  pin: (page, pin) => (canPlay(pin) ? playback.toggle(pin) : selection.quote(page, pin.text)),
}, redraw);
const finger = new Finger({
  link: (page, link) => {
    // A browser may refuse a window that no click has asked for, so the link is offered too.
    if (canOpen(link.url)) Object.assign($("pointed-link"), { href: link.url, textContent: link.url });
    follow(page, link);
  },
  pin: (page, pin) => (canPlay(pin) ? playback.play(pin) : selection.quote(page, pin.text, true)),
  read: (page, words, goesOn) => selection.follow(page, words, goesOn),
});
new Learning(feed);
let announced, textTimer, flatTurns = 0;

function visit(place) {
  focus.visit(place);
  selection.clear();
  if (place) $("clean").scrollIntoView({ block: "nearest" });
}

function follow(page, link) {
  if (canOpen(link.url)) open(link.url, "_blank", "noopener,noreferrer");
  else if (link.page) visit({ ...page.name, page: link.page });
}

function wordsInView(page) {
  const spot = pages.spotOf(page);
  return spot ? page.words.filter(({ box }) => isInView(spot, feed.shot.size, centre(box))) : [];
}

/** Keeps the enlarged text off the words that it enlarges. */
function placeSelection() {
  const sheet = selection.outlines.length && video.sheets.find(({ page }) => page === selection.page);
  const point = sheet && sheet.toScreen(centre(selection.box));
  $("selection").classList.toggle("above", Boolean(point) && point[1] > $("video").clientHeight / 2);
}

function drawMarks(stage) {
  for (const sheet of stage.sheets) {
    const { page } = sheet, { preview } = pointer;
    mark(stage, sheet, "link", page.links.map(({ box }) => box));
    mark(stage, sheet, "match", search(page, $("query").value).flatMap(boxesOf));
    if (focus.visited?.box && page === focus.shown) mark(stage, sheet, "match", [focus.visited.box]);
    if (page === selection.page) markOutlines(stage, sheet, "selection", selection.outlines);
    if (page === selection.page && selection.spoken) mark(stage, sheet, "spoken", [selection.spoken.box]);
    if (isOn("finger") && stage === video) markTip(stage, sheet);
    if (page === preview?.page) markOutlines(stage, sheet, preview.kind, preview.outlines);
  }
  stage.labels.draw();
}

function showText() {
  const seen = [...new Set(focus.views.map(({ page }) => page))].filter(({ loaded }) => loaded);
  panels.showText(seen.map((page) => ({ page, words: wordsInView(page) })), $("query").value);
}

function describePage(page) {
  const spot = page && pages.spotOf(page);
  $("read").disabled = $("box").disabled = !page?.loaded;
  $("back").hidden = !focus.visited;
  const others = spot?.alternatives.map((other) => `${other.document}, page ${other.page}`) ?? [];
  $("alternatives").hidden = !others.length;
  write("alternatives", `This part is also on ${others.slice(0, 3).join("; ")}${others.length > 3 ? "; and more" : ""}.`);
  const count = page ? search(page, $("query").value).length : 0;
  const verdict = page?.loaded && !page.words.length ? "No text" : `${count || "No"} ${count === 1 ? "match" : "matches"}`;
  write("matches", $("query").value.trim() && verdict);
  write("document", page?.name.document ?? "No page yet");
  write("number", page ? page.number + (spot ? "" : " · not in view") : "Its clean copy will appear here.");
  if (page !== announced) write("pointed-link", "");
  if (page === announced || (page && !page.loaded)) return;
  announced = page;
  document.title = page ? `${page.title} – spotter` : "spotter";
  if (page && page !== selection.page) announce(page.title); // The selected text is being announced.
}

function describeView() {
  const { headline, advice, hinted } = describe(feed);
  write("headline", headline);
  write("advice", advice);
  $("message").classList.toggle("aiming", feed.source?.state === "running" || Boolean(feed.shot && feed.wishes.frozen));
  write("fault", video.scene === "camera" ? orientation.fault : "");
  $("offer").hidden = !$("fault").textContent;
  const [similar] = feed.similar;
  write("differs", similar ? compare(similar) : "");
  $("similar").hidden = !similar;
  const isUnknown = Boolean(feed.shot && !feed.wishes.frozen && (headline || similar));
  $("learn").hidden = !(isUnknown && feed.source?.state === "running") && document.activeElement !== $("learn");
  showCapture(feed.status?.capture);
  $("anyway").hidden = Boolean(feed.wishes.frozen);
  $("pointed").hidden = !$("pointed-link").textContent;
  $("corners").hidden = !pointer.awaitsCorners;
  setSwitch("upright", orientation.automatic);
  const page = focus.seen, spot = page?.loaded && pages.spotOf(page);
  const isAiming = feed.source?.state === "running" && !feed.wishes.frozen && !selection.page;
  if (!isAiming) guide.offer("");
  else if (spot) guide.offer(framing(page, spot, feed.shot.size, orientation));
  else guide.offer(hinted ? advice : headline && NO_PAGE, true);
}

function draw() {
  focus.update(selection.page);
  orientation.update(feed.status?.source, focus.seen && pages.spotOf(focus.seen));
  feed.wish({ flat: isOn("flatten"), side: video.side, pointer: isOn("finger") });
  playback.update(focus.views);
  // A reader whose hands are on the book should not have to reach for a key after turning its page.
  if (selection.byFinger && !pages.spotOf(selection.page) && !isSpeaking()) selection.clear();
  const isBusy = feed.wishes.frozen || selection.drawn || document.querySelector("dialog[open]");
  finger.update(isOn("finger") && !isBusy ? focus.views : []);
  const outlined = isOn("outline");
  (isOn("flatten") ? showFlat : showCamera)(video, focus, { orientation, outlined, playback, turns: flatTurns });
  showClean(clean, focus.clean, { outlined, playback });
  [video, clean].forEach(drawMarks);
  const [left, top, right, bottom] = video.bounds;
  if (video.scene && bottom > top) $("video").parentNode.style.setProperty("--shape", ((right - left) / (bottom - top)).toFixed(2));
  $("snapshot").disabled = !video.scene;
  describeView();
  describePage(focus.shown);
  toolbar.update();
  panels.showLists(focus.shown);
  pins.update(focus.shown);
  // Text that reflowed with every frame could not be read.
  textTimer ??= setTimeout(() => {
    textTimer = undefined;
    showText();
  }, TEXT_MS);
}

/** The camera and the flattened view turn apart: a page is upright in the one however it lies in the other. */
function rotate(quarters) {
  if (video.scene === "pages") flatTurns = (flatTurns + quarters) & 3;
  else orientation.turn(quarters);
  redraw();
}

const withPage = (act) => (...given) => focus.shown?.loaded && act(focus.shown, ...given);
const step = withPage((page, way, sizing) => {
  const open = focus.clean.map((view) => view.page).sort((one, other) => inOrder(one.name, other.name));
  selection.step(page, way, { inView: wordsInView(page), beside: open[open.indexOf(page) + way[0] + way[1]], sizing });
});
const startBox = withPage((page) => {
  selection.startBox(page, pages.spotOf(page));
  $("video").focus();
});
const press = (id) => () => $(id).click();
const pointAt = (unit) => () => {
  document.querySelector(`[name=unit][value=${unit}]`).click();
  announce(`Pointing at ${unit}s.`);
};

bindKeys({
  letters: {
    a: press("read"),
    v: withPage((page) => selection.readOut(page, wordsInView(page))),
    b: startBox,
    w: pointAt("word"),
    l: pointAt("line"),
    p: pointAt("paragraph"),
    h: press("highlight"),
    n: press("annotate"),
    t: () => pins.add(),
    k: ({ shiftKey }) => pins.reveal(shiftKey),
    d: press("finger"),
    g: press("find"),
    e: press("fill"),
    "+": press("larger"),
    "=": press("larger"),
    "-": press("smaller"),
    f: press("flatten"),
    r: ({ shiftKey }) => rotate(shiftKey ? -1 : 1),
    u: press("upright"),
    o: press("outline"),
    c: press("snapshot"),
    s: () => feed.nextSource(),
    "/": () => {
      if (!$("query").offsetParent) selection.clear(); // The enlarged text has taken its place.
      $("query").focus();
      $("query").select();
    },
    "?": press("help"),
  },
  space: press("freeze"),
  enter: () => selection.carried && $("place").click(),
  arrow: step,
  escape: () => {
    const wasBusy = playback.stopAll() || selection.page || focus.visited;
    write("pointed-link", "");
    pointer.reset();
    retract();
    visit(null);
    return wasBusy;
  },
});
orientation.automatic = isOn("upright");
onSwitch("flatten", redraw);
onSwitch("outline", redraw);
onSwitch("finger", redraw);
onSwitch("hints", redraw);
onSwitch("voice", redraw);
onSwitch("upright", (automatic) => orientation.follow(automatic));
onSwitch("freeze", (frozen) => {
  $("frozen").hidden = !frozen;
  feed.wish({ frozen });
  redraw();
});
$("right").onclick = () => {
  $("video").focus({ preventScroll: true });
  $("upright").click();
};
$("anyway").onclick = () => {
  $("video").focus({ preventScroll: true });
  feed.similar.slice(0, 1).forEach((similar) => feed.accept(similar));
};
$("pointed-link").onclick = $("pointed-close").onclick = () => {
  $("video").focus({ preventScroll: true });
  write("pointed-link", "");
  redraw();
};
$("rotate").onclick = () => rotate(1);
$("snapshot").onclick = () => saveSnapshot(video) && announce("The picture is saved.");
$("box").onclick = ({ detail }) => (detail ? pointer.awaitCorners() : startBox()); // A key press has no detail.
$("previous").onclick = () => step([-1, 0]);
$("next").onclick = () => step([1, 0]);
$("read").onclick = withPage((page) => selection.readOut(page, page.words));
$("back").onclick = () => {
  $("read").focus();
  visit(null);
};
$("understood").onclick = () => {
  $("video").focus({ preventScroll: true });
  retract();
};
$("query").oninput = redraw;
$("search").onsubmit = (event) => {
  event.preventDefault();
  const page = focus.shown, matches = page ? search(page, $("query").value) : [];
  const last = selection.page === page ? selection.words[0]?.number ?? -1 : -1;
  if (matches.length) selection.choose(page, matches.find(([word]) => word.number > last) ?? matches[0]);
};
