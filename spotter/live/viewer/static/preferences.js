// The controls marked `data-kept`, whose settings this browser remembers.

import { isOn } from "./dom.js";

const KEY = "spotter";

function load() {
  try {
    return JSON.parse(localStorage.getItem(KEY)) ?? {};
  } catch {
    return {}; // A framed or private page may have no storage.
  }
}

const kept = load();

export const recall = (name) => kept[name];

export function remember(name, value) {
  kept[name] = value;
  try {
    localStorage.setItem(KEY, JSON.stringify({ ...load(), [name]: value }));
  } catch {
    // It then lasts as long as the page.
  }
}

for (const control of document.querySelectorAll("[data-kept]")) {
  const value = recall(control.id), isSwitch = control.matches("[role=switch]");
  if (control.options) {
    if ([...control.options].some((option) => option.value === value)) control.value = value;
  } else if (typeof value === "boolean") {
    if (isSwitch) control.setAttribute("aria-checked", value);
    else control.checked = value;
  }
  control.addEventListener("change", () =>
    remember(control.id, isSwitch ? isOn(control.id) : control.options ? control.value : control.checked));
}
