// What to tell the user when no page is shown.

const PATIENCE_MS = 500; // A page that is being turned needs no message.
const HINTS = {
  dark: "It is too dark. Add some light.",
  bright: "It is too bright. Turn the page away from the glare.",
  blurred: "The picture is blurred. Hold still, or let the camera focus.",
  far: "The page looks too far away. Move closer.",
};
let lastSeen = -Infinity;

/** A headline and a line of advice, both empty if all is well. */
export function describe(feed) {
  const { status, source, shot } = feed;
  if (feed.wishes.frozen && shot) return ["", ""];
  if (!status && feed.finished) return ["spotter has stopped", "This page reconnects when it runs again."];
  if (!status) return ["Not connected", "spotter has stopped or cannot be reached. Trying again…"];
  if (!source) return [`No source is named “${status.source}”`, "Choose one from the list."];
  if (source.browser && source.state !== "running") {
    return ["Waiting for a camera", "Choose “Use this camera” in the viewer, here or on a phone."];
  }
  if (source.state === "lost") return ["The camera is lost", "Check its cable or network. Trying again…"];
  if (source.state === "ended") return ["This source has ended", ""];
  if (!shot) return ["Waiting for the first frame…", ""];
  if (shot.spots.length) lastSeen = performance.now();
  if (performance.now() - lastSeen < PATIENCE_MS) return ["", ""];
  return ["No page recognised", HINTS[shot.hint] ?? "Show the camera any part of a page from the library."];
}
