// Reading aloud with the browser's own voices.

let turn = 0;

export function hush() {
  turn++;
  window.speechSynthesis?.cancel();
}

/** Speaks one text after another, since browsers cut a long one short. `started(i)` is told of each. */
export function speak(texts, started, failed) {
  hush();
  if (!window.speechSynthesis) return failed(new Error("This browser cannot read aloud."));
  const mine = turn;
  // Some voices send the text to their maker's servers, so one on this device is preferred.
  const local = speechSynthesis.getVoices().filter((voice) => voice.localService);
  const voice = local.find((one) => one.default) ?? local.find((one) => one.lang.startsWith(navigator.language.slice(0, 2)));
  const say = (i) => {
    if (mine !== turn || i >= texts.length) return;
    const utterance = new SpeechSynthesisUtterance(texts[i]);
    if (voice) utterance.voice = voice;
    utterance.onend = () => say(i + 1);
    utterance.onerror = ({ error }) => {
      if (mine === turn && error !== "interrupted") failed(new Error("This browser has no voice to read aloud with."));
    };
    started(i);
    speechSynthesis.speak(utterance);
  };
  say(0);
}
