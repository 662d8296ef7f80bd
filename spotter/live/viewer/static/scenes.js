// The scenes that the viewer and /present share.

import { markDifferences, markNotes, markPage } from "./marks.js";

/** The camera with its overlay; with `picture` false, the overlay alone. */
export function showCamera(stage, focus, { orientation, outlined, picture = true }) {
  const { shot } = focus.pages.feed;
  if (!shot) return stage.clear();
  stage.showCamera(shot.size, picture && shot.picture, focus.views, orientation);
  if (outlined) stage.sheets.forEach((sheet) => markPage(stage, sheet));
  if (outlined) focus.pages.feed.similar.forEach((similar) => markDifferences(stage, similar));
  stage.sheets.forEach((sheet) => markNotes(stage, sheet, true));
}

/** The flattened view, or the camera while there is none. */
export function showFlat(stage, focus, options) {
  const views = focus.spread.filter(({ page, spot }) => page.loaded && spot?.flat);
  if (!views.length) return showCamera(stage, focus, options);
  stage.showPages(views, { flat: true, marked: options.outlined, turns: options.turns });
  stage.sheets.forEach((sheet) => markNotes(stage, sheet, true));
}

export function showClean(stage, views, { outlined, turns, labelled }) {
  const loaded = views.filter(({ page }) => page.loaded);
  if (!loaded.length) return stage.clear();
  stage.showPages(loaded, { marked: outlined, turns });
  stage.sheets.forEach((sheet) => markNotes(stage, sheet, labelled));
}
