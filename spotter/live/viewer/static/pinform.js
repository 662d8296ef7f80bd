// The dialog in which a pin is made or edited.

import { $, write } from "./dom.js";
import { centre } from "./geometry.js";

export const MEDIA = ["image", "video", "audio"];
const SWITCHES = ["replace", "autoplay", "loop"];
const EDGES = ["left", "top", "right", "bottom"];
const MAX_BYTES = 100e6; // The server's limit.

const field = (name) => $(`pin-${name}`);
const percent = (edge) => String(Number((100 * edge).toFixed(2)));

export function dataOf(file) {
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is larger than the limit of ${MAX_BYTES / 1e6} MB.`);
  return new Promise((resolve, reject) => {
    const onerror = () => reject(new Error(`${file.name} cannot be read.`));
    Object.assign(new FileReader(), { onload: ({ target }) => resolve(target.result), onerror }).readAsDataURL(file);
  });
}

/** A picture is stretched over its box, so the box shrinks to the picture's shape. */
async function shaped(box, file, aspect) {
  const picture = await createImageBitmap(file).catch(() => null);
  if (!picture) return box;
  const sides = [picture.width / aspect, picture.height], middle = centre(box);
  const scale = Math.min(...sides.map((side, k) => (box[k + 2] - box[k]) / side));
  return box.map((edge, i) => (i < 2 ? Math.max : Math.min)(edge, middle[i % 2] + (i < 2 ? -0.5 : 0.5) * scale * sides[i % 2]));
}

async function filledIn(page, pin) {
  const box = EDGES.map((name, i) => (field(name).value === percent(pin.box[i]) ? pin.box[i] : field(name).valueAsNumber / 100));
  const entry = { ...pin, box, text: field("text").value.trim(), layer: field("layer").value.trim() || null, payload: null };
  for (const name of SWITCHES) entry[name] = field(name).checked;
  try {
    if (field("payload").value.trim()) entry.payload = JSON.parse(field("payload").value);
  } catch (error) {
    throw new Error(`The payload is not JSON: ${error.message}`);
  }
  if (!field("keep").checked) for (const kind of MEDIA) entry[kind] = null;
  for (const file of field("files").files) {
    const kind = MEDIA.find((name) => file.type.startsWith(`${name}/`));
    if (!kind) throw new Error(`${file.name} is not a picture, a video or a sound.`);
    entry[kind] = await dataOf(file);
    if (kind === "image") entry.box = await shaped(box, file, page.aspect);
  }
  return entry;
}

/** Keeps what was typed until the library has it safe, and then calls `saved`. */
export function editPin(page, pin, title, saved) {
  const dialog = field("dialog"), kept = MEDIA.filter((kind) => pin[kind]);
  let saving = false;
  field("form").reset();
  field("text").value = pin.text ?? "";
  field("layer").value = pin.layer ?? "";
  field("payload").value = pin.payload === undefined ? "" : JSON.stringify(pin.payload);
  for (const name of SWITCHES) field(name).checked = Boolean(pin[name]);
  EDGES.forEach((name, i) => (field(name).value = percent(pin.box[i])));
  field("keep").parentNode.hidden = !kept.length;
  write("pin-kept", `Keep its ${kept.join(" and ")}`);
  write("pin-title", title);
  write("pin-problem", "");
  field("cancel").onclick = () => dialog.close();
  field("form").onsubmit = async (event) => {
    event.preventDefault();
    if (saving) return;
    saving = true;
    try {
      await page.pin(JSON.stringify([await filledIn(page, pin)]));
      dialog.close();
      saved();
    } catch (error) {
      write("pin-problem", error.message.replace(/^entry 1( \(.*?\))?: /, ""));
      if (!dialog.open) dialog.showModal();
    }
    saving = false;
  };
  dialog.showModal();
}
