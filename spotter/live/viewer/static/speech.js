// Reading aloud with the browser's own voices.

import { $ } from "./dom.js";

let turn = 0;

function listVoices() {
  const chosen = $("speaker").value, voices = window.speechSynthesis?.getVoices() ?? [];
  const options = voices.map(({ name, lang, localService, voiceURI }) =>
    new Option(`${lang}: ${name}${localService ? "" : " (online)"}`, voiceURI));
  $("speaker").replaceChildren(new Option("Usual voice", ""), ...options.sort((a, b) => a.text.localeCompare(b.text)));
  $("speaker").value = chosen;
  $("speaker").hidden = voices.length < 2;
}

/** Some voices send the text to their maker's servers, so unless the user chooses, one on this device is preferred. */
function chooseVoice() {
  const voices = speechSynthesis.getVoices(), local = voices.filter(({ localService }) => localService);
  return voices.find(({ voiceURI }) => voiceURI === $("speaker").value)
    ?? local.find((voice) => voice.default)
    ?? local.find(({ lang }) => lang.startsWith(navigator.language.slice(0, 2)));
}

listVoices();
if (window.speechSynthesis) speechSynthesis.onvoiceschanged = listVoices;

export function hush() {
  turn++;
  window.speechSynthesis?.cancel();
}

/** Speaks one text after another, since browsers cut a long one short. `started(i)` is told of each. */
export function speak(texts, started, failed) {
  hush();
  if (!window.speechSynthesis) return failed(new Error("This browser cannot read aloud."));
  const mine = turn, voice = chooseVoice();
  const say = (i) => {
    if (mine !== turn || i >= texts.length) return;
    const utterance = new SpeechSynthesisUtterance(texts[i]);
    if (voice) Object.assign(utterance, { voice, lang: voice.lang });
    utterance.onend = () => say(i + 1);
    utterance.onerror = ({ error }) => {
      if (mine === turn && error !== "interrupted") failed(new Error("This browser has no voice to read aloud with."));
    };
    started(i);
    speechSynthesis.speak(utterance);
  };
  say(0);
}
