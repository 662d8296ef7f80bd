// The view for a projector or an OBS browser source. The address holds its state, so a bookmark keeps it.

import { $, coalesce, write } from "./dom.js";
import { Feed } from "./feed.js";
import { Finger } from "./finger.js";
import { Focus } from "./focus.js";
import { listLayers, reveal, switchLayer } from "./layers.js";
import { describe } from "./messages.js";
import { Orientation } from "./orientation.js";
import { Pages } from "./pages.js";
import { Playback, canPlay } from "./playback.js";
import { showCamera, showClean, showFlat } from "./scenes.js";
import { saveSnapshot } from "./snapshot.js";
import { Stage } from "./stage.js";

const SCENES = ["camera", "flat", "page", "overlay"];
const OFFER_MS = 8000; // The audience sees it too.

const asked = new URLSearchParams(location.search);
const flag = (name, usual = false) => (asked.has(name) ? !/^(0|false|no|off)$/i.test(asked.get(name)) : usual);
const quarters = (name) => Math.round(Number(asked.get(name)) / 90) & 3;

const redraw = coalesce(draw);
const stage = new Stage($("screen"), redraw);
const feed = new Feed({ source: asked.get("source"), picture: false }, redraw);
const pages = new Pages(feed, redraw);
const focus = new Focus(pages);
const orientation = new Orientation(redraw);
const playback = new Playback(redraw, console.warn);
const finger = new Finger({ pin: (page, pin) => canPlay(pin) && playback.play(pin) });
const showsPages = () => ["flat", "page"].includes(scene);
let scene = SCENES.includes(asked.get("show")) ? asked.get("show") : "camera";
let outlined = flag("outline", true);
// The camera and the pages turn apart: a page is upright in the one however it lies in the other.
let turns = quarters(showsPages() ? "rotate" : "rotate-page");
let offered = { fault: "" };
orientation.turns = quarters(showsPages() ? "rotate-camera" : "rotate");
orientation.mirrored = flag("mirror");
orientation.automatic = flag("upright");
stage.zoomed = flag("zoom");
playback.muted = !flag("sound", true);

function offer() {
  const fault = stage.scene === "camera" ? orientation.fault : "";
  if (fault && fault !== offered.fault) {
    offered = { fault, until: performance.now() + OFFER_MS };
    setTimeout(redraw, OFFER_MS);
  }
  return fault && performance.now() < offered.until && flag("keys", true) ? `${fault} Press U to put it right.` : "";
}

function draw() {
  focus.update();
  orientation.update(feed.status?.source, focus.seen && pages.spotOf(focus.seen));
  feed.wish({ picture: ["camera", "flat"].includes(scene), flat: scene === "flat", side: stage.side });
  playback.update(focus.views);
  finger.update(feed.wishes.frozen ? [] : focus.views);
  document.body.dataset.show = scene;
  const options = { orientation, outlined, playback, turns, picture: scene !== "overlay", labelled: true };
  const isRunning = feed.source?.state === "running";
  if (scene === "page") showClean(stage, focus.spread, options);
  else if (scene === "flat") showFlat(stage, focus, options);
  else if (scene === "camera" || isRunning || feed.wishes.frozen) showCamera(stage, focus, options);
  else stage.clear(); // The outline of a lost source may not linger over a broadcast.
  stage.labels.draw();
  $("frozen").hidden = !feed.wishes.frozen;
  // An audience may well be looking at something that is no page, and needs no telling.
  write("message", isRunning && (scene !== "page" || focus.seen) ? offer() : describe(feed).headline);
}

function rotate(by) {
  if (stage.scene ? stage.scene === "pages" : showsPages()) turns = (turns + by) & 3;
  else orientation.turn(by);
}

function keepInAddress() {
  const { automatic, mirrored } = orientation, camera = automatic ? 0 : 90 * orientation.turns, page = 90 * turns;
  const state = {
    show: scene,
    ...(showsPages() ? { rotate: page, "rotate-camera": camera } : { rotate: camera, "rotate-page": page }),
    mirror: Number(mirrored && !automatic),
    upright: Number(automatic),
    zoom: Number(stage.zoomed),
    outline: outlined ? "" : "0",
    sound: playback.muted ? "0" : "",
    source: feed.wishes.source,
  };
  const entries = [...Object.entries(state), ...asked.getAll("hide").map((layer) => ["hide", layer])];
  history.replaceState(null, "", `?${new URLSearchParams(entries.filter(([, value]) => value))}`);
}

const step = (back) => reveal(focus.spread, back).catch(console.warn);

function toggleLayer(place) {
  listLayers().then(({ [place]: layer }) => layer && switchLayer(layer.name, !layer.shown)).catch(console.warn);
}

const KEYS = {
  ...Object.fromEntries(SCENES.map((name, i) => [i + 1, () => (scene = name)])),
  ...Object.fromEntries([5, 6, 7, 8, 9].map((key, place) => [key, () => toggleLayer(place)])),
  k: ({ shiftKey }) => step(shiftKey),
  // A presenter's remote control sends these.
  ...Object.fromEntries(["arrowright", "pagedown", "arrowleft", "pageup"].map((key, i) => [key, () => step(i > 1)])),
  escape: () => playback.stopAll(),
  " ": () => feed.wish({ frozen: !feed.wishes.frozen }),
  f: () => (scene = scene === "flat" ? "camera" : "flat"),
  r: ({ shiftKey }) => rotate(shiftKey ? -1 : 1),
  u: () => orientation.follow(!orientation.automatic),
  o: () => (outlined = !outlined),
  z: () => (stage.zoomed = !stage.zoomed),
  c: () => saveSnapshot(stage),
  s: () => feed.nextSource(),
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || !flag("keys", true)) return;
  event.preventDefault();
  action(event);
  keepInAddress();
  redraw();
});
