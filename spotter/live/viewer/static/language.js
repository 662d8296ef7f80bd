// What a text's script tells: its language, for a voice, and its words where no spaces show them.

import { centre } from "./geometry.js";

export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3001-\u303f\u30fc]/u;

// Each script's languages, with the likeliest first.
const SCRIPTS = Object.entries({
  Han: "zh", Hiragana: "ja", Katakana: "ja", Hangul: "ko", Cyrillic: "ru uk bg sr be mk kk", Greek: "el",
  Arabic: "ar fa ur ps", Hebrew: "he", Thai: "th", Devanagari: "hi mr ne", Bengali: "bn", Tamil: "ta",
}).map(([name, languages]) => ({ letters: new RegExp(`\\p{sc=${name}}`, "gu"), languages: languages.split(" ") }));
const LATIN = /\p{sc=Latin}/gu;
const KANA = /[\p{sc=Hiragana}\p{sc=Katakana}]/u;
const LETTERS_A_CHARACTER = 4; // One Chinese character says about as much as this many Latin letters.

export const primary = (tag) => tag.toLowerCase().split(/[-_]/)[0];
const scriptOf = (tag) => SCRIPTS.find(({ languages }) => languages.includes(primary(tag)));

/** The user's own language if it is written in the script of the text, and otherwise that script's usual one. */
export function languageOf(text, page) {
  const count = (letters) => [...text.matchAll(letters)]
    .reduce((sum, [letter]) => sum + (UNSPACED.test(letter) ? LETTERS_A_CHARACTER : 1), 0);
  const [best] = [{ letters: LATIN }, ...SCRIPTS].map((script) => ({ ...script, count: count(script.letters) }))
    .sort((one, other) => other.count - one.count);
  if (!best.count && page?.text && text !== page.text) return languageOf(page.text, page); // A number, say.
  if (best.languages?.[0] === "zh" && KANA.test(page?.text ?? text)) return "ja";
  const own = navigator.languages.find((tag) => (best.languages ? best.languages.includes(primary(tag)) : !scriptOf(tag)));
  return own ?? best.languages?.[0] ?? "en";
}

/** Whether a voice for one language can say the letters of another. */
export const sharesScript = (one, other) => scriptOf(one)?.languages[0] === scriptOf(other)?.languages[0];

/** A share of a word's box along the way that its line runs. These characters are all equally wide. */
function slice(word, neighbour, from, to, aspect) {
  const [left, top, right, bottom] = word.box;
  const way = neighbour
    ? centre(neighbour.box).map((at, i) => (at - centre(word.box)[i]) * (neighbour.number - word.number))
    : [right - left, bottom - top];
  const axis = Math.abs(way[0]) * aspect >= Math.abs(way[1]) ? 0 : 1, box = [...word.box];
  [box[axis], box[axis + 2]] = (way[axis] < 0 ? [1 - to, 1 - from] : [from, to])
    .map((share) => word.box[axis] + share * (word.box[axis + 2] - word.box[axis]));
  return box;
}

/** Cuts Chinese and Japanese into words by the browser's dictionary. The server has none. */
export function segmented({ words, aspect, text }) {
  if (!Intl.Segmenter || !UNSPACED.test(text)) return words;
  const running = words.map(({ piece }) => piece).join("");
  const segments = [...new Intl.Segmenter(languageOf(text), { granularity: "word" }).segment(running)];
  // Hiragana stays with the word that it inflects, which the dictionary would cut off.
  const starts = new Set(segments.filter(({ isWordLike, segment }) => isWordLike && !/^\p{sc=Hiragana}/u.test(segment))
    .map(({ index }) => index));
  let offset = 0;
  return words.flatMap((word, i) => {
    const start = offset, { length } = word.text;
    offset += word.piece.length;
    if (!UNSPACED.test(word.text)) return word;
    const neighbour = [words[i + 1], words[i - 1]].find((other) => other?.line === word.line);
    const edges = [...Array(length).keys()].filter((at) => !at || starts.has(start + at));
    return edges.map((from, k) => {
      const to = edges[k + 1] ?? length, isLast = to === length;
      return {
        ...word,
        text: word.text.slice(from, to),
        piece: word.piece.slice(from, isLast ? undefined : to),
        box: slice(word, neighbour, from / length, to / length, aspect),
        cut: isLast && !word.piece.endsWith(" ") && !starts.has(offset),
      };
    });
  }).map((word, number) => ({ ...word, number }));
}
