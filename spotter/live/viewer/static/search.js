// Finding a phrase among a page's words, whatever its case, accents, hyphens and line breaks.

import { UNSPACED } from "./language.js";

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase()
  .replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[\p{Pd}\u00ad]/gu, "-").replace(/\s/g, " ");

/** The letters of some texts in a row. Each has the text that `owns` it, and the gap before it: "", "-" or " ". */
function squeeze(texts) {
  const letters = [], owners = [], gaps = [];
  let gap = "";
  texts.forEach((text, owner) => {
    for (const letter of fold(text).split("")) {
      if (letter === "-" || letter === " ") gap = gap === "-" ? gap : letter;
      else {
        const needsNone = UNSPACED.test(letter) || UNSPACED.test(letters.at(-1) ?? "");
        letters.push(letter);
        owners.push(owner);
        gaps.push(needsNone ? "-" : gap);
        gap = "";
      }
    }
  });
  return { letters: letters.join(""), owners, gaps };
}

/** A hyphen stands for a space or for nothing, but "nest" is not in "one step". */
const agree = (one, other) => one === other || one === "-" || other === "-";

const squeezed = new WeakMap(), searches = new WeakMap();

function occurrences({ words }, phrase) {
  // A hyphen at a line's end counts even where `piece` drops it, since it may be the word's own.
  if (!squeezed.has(words)) squeezed.set(words, squeeze(words.map(({ text, piece }) => (piece.endsWith(" ") ? piece : text))));
  const text = squeezed.get(words), wanted = squeeze([phrase]), { length } = wanted.letters, passages = [];
  for (let at = length ? text.letters.indexOf(wanted.letters) : -1; at >= 0;) {
    const fits = wanted.gaps.every((gap, i) => !i || agree(gap, text.gaps[at + i]));
    if (fits) passages.push(words.slice(text.owners[at], text.owners[at + length - 1] + 1));
    at = text.letters.indexOf(wanted.letters, at + (fits ? length : 1));
  }
  return passages;
}

/** Every passage that holds the query. */
export function search(page, query) {
  if (searches.get(page.words)?.query !== query) searches.set(page.words, { query, passages: occurrences(page, query) });
  return searches.get(page.words).passages;
}
