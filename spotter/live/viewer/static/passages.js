// Picking a page's words: by unit, by point, by box and by search. A passage is a list of words in reading order.

import { around, centre, contains, corners } from "./geometry.js";

const REACH = 1.5; // Line heights from a word within which pointing still means it.

/** A word's `piece` is its text as it runs on into the next word: without a hyphen at a line's end, say. */
export function pieces(page, words) {
  return words.map((word, i) => (words[i + 1] && words[i + 1] === page.words[word.number + 1] ? word.piece : `${word.text} `));
}

export const textOf = (page, words) => pieces(page, words).join("").trim();

/** Cuts words into passages of one "word", "line" or "paragraph" each. */
export function split(words, unit) {
  const passages = [];
  words.forEach((word, i) => {
    const continues = i && unit !== "word" && ["paragraph", unit].every((key) => words[i - 1][key] === word[key]);
    if (continues) passages.at(-1).push(word);
    else passages.push([word]);
  });
  return passages;
}

/** One box for each line of a passage. */
export const boxesOf = (words) => split(words, "line").map((line) => around(line.flatMap(({ box }) => corners(box))));

export const wordsIn = (page, box) => page.words.filter((word) => contains(box, centre(word.box)));

export function passageAt(page, [u, v], unit) {
  let nearest = null, least = Infinity;
  for (const word of page.words) {
    const [left, top, right, bottom] = word.box;
    const distance = Math.hypot(Math.max(left - u, 0, u - right) * page.aspect, Math.max(top - v, 0, v - bottom));
    if (distance < least && distance <= REACH * Math.min(bottom - top, (right - left) * page.aspect)) {
      [nearest, least] = [word, distance];
    }
  }
  return nearest && split(page.words, unit).find((passage) => passage.includes(nearest));
}

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase()
  .replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[-‐]/g, "").replace(/\s+/g, " ");
const searches = new WeakMap();

/** Every passage that holds the query, whatever its case, accents and hyphens. */
export function search(page, query) {
  if (searches.get(page.words)?.query === query) return searches.get(page.words).passages;
  const wanted = fold(query).trim(), passages = [];
  const folded = wanted ? page.words.map(({ piece }) => fold(piece)) : [];
  const text = folded.join(""), owners = folded.flatMap((piece, i) => Array(piece.length).fill(i));
  for (let at = text.indexOf(wanted); wanted && at >= 0; at = text.indexOf(wanted, at + wanted.length)) {
    passages.push(page.words.slice(owners[at], owners[at + wanted.length - 1] + 1));
  }
  searches.set(page.words, { query, passages });
  return passages;
}
