// Reading aloud with the browser's own voices.

import { $ } from "./dom.js";
import { primary, sharesScript } from "./language.js";
import { recall, remember } from "./preferences.js";

let turn = 0, speaking = false;

function listVoices() {
  const voices = window.speechSynthesis?.getVoices() ?? [];
  const options = voices.map(({ name, lang, localService, voiceURI }) =>
    new Option(`${lang}: ${name}${localService ? "" : " (online)"}`, voiceURI, false, voiceURI === recall("speaker")));
  $("speaker").replaceChildren(new Option("Usual voice", ""), ...options.sort((a, b) => a.text.localeCompare(b.text)));
  $("speaker").value = options.find(({ value }) => value === recall("speaker"))?.value ?? "";
  $("speaker").hidden = voices.length < 2;
}

/** Some voices send the text to their maker's servers, so unless the user chooses, one on this device is preferred. */
function chooseVoice(language, isOwn) {
  const voices = speechSynthesis.getVoices(), local = voices.filter(({ localService }) => localService);
  const suits = ({ lang }) => (isOwn ? primary(lang) === primary(language) : sharesScript(lang, language));
  const native = local.filter(({ lang }) => primary(lang) === primary(language));
  const region = new Intl.Locale(language).maximize().region;
  return voices.find((voice) => voice.voiceURI === $("speaker").value && suits(voice))
    ?? local.find((voice) => voice.default && suits(voice))
    ?? native.find(({ lang }) => lang.endsWith(region))
    ?? native[0];
}

listVoices();
$("speaker").addEventListener("change", () => remember("speaker", $("speaker").value));
if (window.speechSynthesis) speechSynthesis.onvoiceschanged = listVoices;

export const isSpeaking = () => speaking;

export function hush() {
  turn++;
  speaking = false;
  window.speechSynthesis?.cancel();
}

/**
 * Speaks one {text, language} after another, since browsers cut a long text short. One with no language is the
 * viewer's own. `started(i)` is told of each, and `reached(offset)` of each word, if the voice reports them.
 */
export function speak(parts, { started, reached, ended, failed }) {
  hush();
  if (!window.speechSynthesis) return failed(new Error("This browser cannot read aloud."));
  const mine = turn, ifMine = (act) => (event) => mine === turn && act(event);
  const say = (i) => {
    speaking = i < parts.length;
    if (!speaking) return ended?.();
    const { text, language = document.documentElement.lang } = parts[i], voice = chooseVoice(language, !parts[i].language);
    const utterance = Object.assign(new SpeechSynthesisUtterance(text), voice && { voice }, {
      lang: voice?.lang ?? language,
      rate: Number($("speed").value),
      onboundary: ifMine(({ name, charIndex }) => name !== "sentence" && reached?.(charIndex)),
      onend: ifMine(() => say(i + 1)),
      onerror: ifMine(({ error }) => {
        speaking = false;
        if (["interrupted", "canceled"].includes(error)) ended?.();
        else failed(new Error("This browser has no voice to read this aloud with."));
      }),
    });
    started?.(i);
    speechSynthesis.speak(utterance);
  };
  say(0);
}
