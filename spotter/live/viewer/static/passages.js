// Picking a page's words: by unit, by point and by outline. A passage is a list of words in reading order.

import { around, centre, corners, isInside } from "./geometry.js";

const REACH = 1.5; // Line heights from a word within which pointing still means it.

/** A word's `piece` is its text as it runs on into the next word: without a hyphen at a line's end, say. */
export function pieces(page, words) {
  return words.map((word, i) => (words[i + 1] && words[i + 1] === page.words[word.number + 1] ? word.piece : `${word.text} `));
}

export const textOf = (page, words) => pieces(page, words).join("").trim();

/** Cuts words into passages of one "word", "line" or "paragraph" each. */
export function split(words, unit) {
  const continues = (last, word) => (unit === "word"
    ? last.cut && last.number + 1 === word.number
    : last.paragraph === word.paragraph && last[unit] === word[unit]);
  const passages = [];
  words.forEach((word, i) => (i && continues(words[i - 1], word) ? passages.at(-1).push(word) : passages.push([word])));
  return passages;
}

/** One box for each line of a passage. */
export const boxesOf = (words) => split(words, "line").map((line) => around(line.flatMap(({ box }) => corners(box))));

export const wordsIn = (page, outline) => page.words.filter((word) => isInside(outline, centre(word.box)));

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
