// What to tell the user when no page is shown.

const PATIENCE_MS = 500; // A page that is being turned needs no message.
const HINTS = {
  dark: "It is too dark. Add some light.",
  bright: "It is too bright. Turn the page away from the glare.",
  blurred: "The picture is blurred. Hold still, or let the camera focus.",
  far: "The page looks too far away. Move closer.",
};
const REFUSALS = {
  401: ["A new token is needed", "Open the link that spotter printed, or reload this page and type the token."],
  403: ["spotter refuses this page", "Open the link that spotter printed."],
};
let lastSeen = -Infinity;

function lines(feed) {
  const { status, source, shot } = feed;
  if (!status && REFUSALS[feed.refusal]) return REFUSALS[feed.refusal];
  if (!status && feed.finished) return ["spotter has stopped", "This page reconnects when it runs again."];
  if (!status) return ["Not connected", "spotter has stopped or cannot be reached. Trying again…"];
  if (feed.wishes.frozen && shot) return ["", ""];
  if (!source) return [`No source is named “${status.source}”`, "Choose one from the list."];
  if (source.browser && source.state !== "running") {
    return ["Waiting for a camera", "Choose “Use this camera” in the viewer, here or on a phone."];
  }
  if (source.state === "lost") return ["The camera is lost", `Check its cable or network (${source.reason}). Trying again…`];
  if (source.state === "ended") return [source.reason ? "This source has failed" : "This source has ended", source.reason];
  if (!shot) return ["Waiting for the first frame…", ""];
  if (shot.spots.length || shot.similar.length) lastSeen = performance.now();
  if (performance.now() - lastSeen < PATIENCE_MS) return ["", ""];
  return ["No page recognised", HINTS[shot.hint] ?? "Show the camera any part of a page from the library."];
}

/** What to say of a page whose print differs. */
export function compare({ document, page, differences: { length } }) {
  return `This is like ${document}, page ${page}, but its print differs in ${length} ${length === 1 ? "place" : "places"}.`;
}

/** A headline and a line of advice, both empty if all is well, and whether the advice names a fault of the picture. */
export function describe(feed) {
  const [headline, advice] = lines(feed);
  return { headline, advice, hinted: advice === HINTS[feed.shot?.hint] };
}
