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

/** For a screen reader, which says a repeated text again too. */
export function announce(text, lang = document.documentElement.lang) {
  $("announcer").replaceChildren(make("span", { lang }, text));
}

/** Stays until it is dismissed, or retracted by its `topic`. */
export function complain(error, topic = "") {
  Object.assign($("trouble"), { hidden: false }).dataset.topic = topic;
  write("problem", error.message);
  $("trouble").scrollIntoView({ block: "nearest" });
}

export function retract(topic = $("trouble").dataset.topic) {
  if (topic !== $("trouble").dataset.topic) return;
  $("trouble").hidden = true;
  write("problem", "");
}

export const isOn = (id) => $(id).getAttribute("aria-checked") === "true";

export function setSwitch(id, on) {
  if (on === isOn(id)) return;
  $(id).setAttribute("aria-checked", on);
  $(id).dispatchEvent(new Event("change"));
}

export function onSwitch(id, changed) {
  $(id).onclick = () => {
    setSwitch(id, !isOn(id));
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
