// Saving what a stage shows as a picture file.

import { make } from "./dom.js";

const KEPT_MS = 60000; // A download has begun by then.

/** Without the bare canvas round the scene. False if there is nothing to save. */
export function saveSnapshot(stage) {
  if (!stage.scene) return false;
  const [left, top, right, bottom] = stage.bounds.map((edge) => Math.round(edge * devicePixelRatio));
  const canvas = make("canvas", { width: right - left, height: bottom - top });
  canvas.getContext("2d").drawImage(stage.canvas, -left, -top);
  const name = stage.sheets[0]?.page.name, now = new Date();
  const time = new Date(now - now.getTimezoneOffset() * 60000).toISOString().slice(0, 19).replace("T", " ").replaceAll(":", ".");
  canvas.toBlob((picture) => {
    const href = URL.createObjectURL(picture);
    make("a", { href, download: `${name ? `${name.document} page ${name.page}` : "spotter"} ${time}.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
  });
  return true;
}
