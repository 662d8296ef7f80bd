// The scenes that the viewer and /present share.

import { labelNotes, markDifferences, markPage } from "./marks.js";
import { layPins } from "./paper.js";

/** A hand hides pins only where the hand itself is shown, which it is not on the clean page. */
function showPins(stage, playback, underHand) {
  stage.sheets.forEach((sheet) => layPins(stage, sheet, playback.videosOn(sheet.page), underHand && sheet.spot?.mask));
}

/** The camera with its overlay; with `picture` false, the overlay alone. */
export function showCamera(stage, focus, { orientation, outlined, playback, picture = true }) {
  const { shot } = focus.pages.feed;
  if (!shot) return stage.clear();
  stage.showCamera(shot.size, picture && shot.picture, focus.views, orientation);
  showPins(stage, playback, true);
  if (outlined) stage.sheets.forEach((sheet) => markPage(stage, sheet));
  if (outlined) focus.pages.feed.similar.forEach((similar) => markDifferences(stage, similar));
  stage.sheets.forEach((sheet) => labelNotes(stage, sheet));
}

/** The flattened view, or the camera while there is none. */
export function showFlat(stage, focus, options) {
  const views = focus.spread.filter(({ page, spot }) => page.loaded && spot?.flat);
  if (!views.length) return showCamera(stage, focus, options);
  stage.showPages(views, { flat: true, marked: options.outlined, turns: options.turns });
  showPins(stage, options.playback, true);
  stage.sheets.forEach((sheet) => labelNotes(stage, sheet));
}

export function showClean(stage, views, { outlined, turns, labelled, playback }) {
  const loaded = views.filter(({ page }) => page.loaded);
  if (!loaded.length) return stage.clear();
  stage.showPages(loaded, { marked: outlined, turns });
  showPins(stage, playback, false);
  if (labelled) stage.sheets.forEach((sheet) => labelNotes(stage, sheet));
}
