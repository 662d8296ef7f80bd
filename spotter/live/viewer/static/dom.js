// Building elements. Strings only ever become text nodes, so file names, page text and notes stay text.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Leaves an unchanged text alone, or a screen reader would say it again. */
export function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

const PROBLEM_MS = 8000;
let fading;

export function complain(error) {
  write("problem", error.message);
  clearTimeout(fading);
  fading = setTimeout(() => write("problem", ""), PROBLEM_MS);
}

export const isOn = (id) => $(id).getAttribute("aria-checked") === "true";

export function onSwitch(id, changed) {
  $(id).onclick = () => {
    $(id).setAttribute("aria-checked", !isOn(id));
    changed(isOn(id));
  };
}

/** Wraps `draw` so that any number of calls before the next repaint make one. */
export function coalesce(draw) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      draw();
    });
  };
}
