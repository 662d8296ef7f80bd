// Which key presses are the viewer's, and which belong to the control that has the focus.

import { $ } from "./dom.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** `letters` has an action for each key. `escape` gives whether it had anything to stop. */
export function bindKeys({ letters, escape, space, enter, arrow }) {
  // A choice that was clicked keeps the focus, but only one that was reached by Tab should keep the keys.
  let clicked = false;
  addEventListener("pointerdown", () => (clicked = true), true);

  function actionFor({ key, target, shiftKey }) {
    const isChoice = target.matches("select, [type=radio]");
    if (target.matches("[type=search]") || (target.matches("select") && !clicked)) return null;
    if (key === " ") return target.matches("body, canvas") && space; // Elsewhere it presses or scrolls.
    if (key === "Enter") return target === $("video") && enter;
    if (ARROWS[key]) {
      const onPaper = target === $("video") || (ARROWS[key][0] && (clicked || !isChoice));
      return onPaper && (() => arrow(ARROWS[key], shiftKey));
    }
    return $("shortcuts").checked && letters[key.toLowerCase()];
  }

  addEventListener("keydown", (event) => {
    if (event.key === "Tab") clicked = false;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || event.isComposing) return;
    if (document.querySelector("dialog[open]")) return;
    if (event.key === "Escape") {
      if (escape()) event.preventDefault(); // Otherwise it empties the search box.
      return;
    }
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action(event);
  });
}
