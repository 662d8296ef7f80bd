// The button that starts the capture, and then saves its PDF.

import { $, announce, complain, make, retract, write } from "./dom.js";
import { request } from "./pages.js";

async function save() {
  await request("/api/capture", { method: "HEAD" }).catch((error) => {
    throw error.message ? error : new Error("No page has been captured yet.");
  });
  make("a", { href: "/api/capture", download: "" }).click();
  announce("The PDF is saved.");
}

async function start() {
  await request("/api/capture", { method: "POST" });
  announce("The pages that you show are now captured.");
}

/** `state` is the status's: "off", "on", or nothing if there is no capture. */
export function showCapture(state) {
  $("capture").hidden = !state;
  write("capture", state === "on" ? "Save PDF" : "Capture");
  $("capture").onclick = () => (state === "on" ? save : start)().then(() => retract("capture"), (error) => complain(error, "capture"));
}
