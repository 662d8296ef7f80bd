// Switching layers and revealing answers. The server keeps both, so every view and the recording follow.

import { request, send } from "./pages.js";

let last = Promise.resolve();

/** In the order of the key presses, however quick they are. */
function inTurn(step) {
  return (last = last.catch(() => {}).then(step));
}

/** Each {name, shown}, in the order of their names. */
export const listLayers = async () => (await (await request("/api/layers")).json()).layers;

export const switchLayer = (layer, shown) => inTurn(() => send("PATCH", "/api/layers", { layer, shown }));

/** Shows the next hidden pin of the open pages, or goes `back`. Gives that `pin`, and how many are still `hidden`. */
export function reveal(views, back) {
  const pages = views.map(({ page }) => page.name);
  return inTurn(async () => (await send("POST", "/api/reveal", { pages, back })).json());
}
