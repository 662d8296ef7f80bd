// Playing the sounds and videos of pins.

import { make } from "./dom.js";

const LINGER_MS = 400; // A shaking camera takes a pin over the frame's edge and back.
const FRAME_MS = 33;

const keyOf = ({ document, page, id }) => JSON.stringify([document, page, id]);
export const canPlay = (pin) => Boolean(pin?.video || pin?.audio);

export class Playback {
  muted = false;
  /** For each pin that plays: its media elements, with the video first. */
  #playing = new Map();
  /** For each pin with a sound or a video: when it was last in view. */
  #seen = new Map();
  #updated = 0;
  #timer;

  /** `failed(error)` is told of what the browser will not play. */
  constructor(changed, failed) {
    Object.assign(this, { changed, failed });
  }

  /** Starts the pins that come into view and say so, and stops those that leave it. `views` has {page, spot}. */
  update(views) {
    const now = (this.#updated = performance.now());
    for (const { page, spot } of views) {
      for (const pin of page.pins.filter((one) => one.shown && canPlay(one) && spot.pins?.includes(one.id))) {
        if (pin.autoplay && !this.#seen.has(keyOf(pin))) this.play(pin);
        this.#seen.set(keyOf(pin), now);
      }
    }
    for (const [key, time] of this.#seen) if (now - time > LINGER_MS && this.#seen.delete(key)) this.#stop(key);
  }

  isPlaying(pin) {
    return this.#playing.has(keyOf(pin));
  }

  /** {video, box} for each of a page's videos that has a frame to show. */
  videosOn(page) {
    return page.pins.filter((pin) => pin.video && pin.shown)
      .map((pin) => ({ video: this.#playing.get(keyOf(pin))?.[0], box: pin.box }))
      .filter(({ video }) => video?.videoWidth && video.readyState >= video.HAVE_CURRENT_DATA);
  }

  play(pin) {
    const key = keyOf(pin);
    if (this.#playing.has(key)) return;
    const players = ["video", "audio"].filter((kind) => pin[kind])
      .map((kind) => make(kind, { src: pin[kind], loop: Boolean(pin.loop), muted: this.muted, playsInline: true }));
    const end = (error) => {
      if (this.#playing.get(key) !== players) return;
      this.#stop(key);
      if (error) this.failed(error);
    };
    this.#playing.set(key, players);
    for (const player of players) {
      player.onended = () => players.every(({ ended }) => ended) && end();
      this.#start(player).catch(({ name }) => end(new Error(name === "NotAllowedError"
        ? "The browser plays sounds only after a click or a key press on this page."
        : `This browser cannot play the pin “${pin.id}”.`)));
    }
    // A frozen or slow camera brings no frames to draw a video with, or to stop it by.
    this.#timer ??= setInterval(() => performance.now() - this.#updated > 1.5 * FRAME_MS && this.changed(), FRAME_MS);
    this.changed();
  }

  /** Until the page has been clicked, a browser plays only what is silent. */
  #start(player) {
    return player.play().catch((error) => {
      if (error.name !== "NotAllowedError" || !(player instanceof HTMLVideoElement)) throw error;
      return Object.assign(player, { muted: true }).play();
    });
  }

  toggle(pin) {
    if (this.isPlaying(pin)) this.#stop(keyOf(pin));
    else this.play(pin);
  }

  /** Gives whether anything was playing. */
  stopAll() {
    return [...this.#playing.keys()].map((key) => this.#stop(key)).length > 0;
  }

  #stop(key) {
    for (const player of this.#playing.get(key) ?? []) {
      player.removeAttribute("src");
      player.load(); // This also lets go of its connection, of which a browser has only a few.
    }
    this.#playing.delete(key);
    if (!this.#playing.size) this.#timer = clearInterval(this.#timer);
    this.changed();
  }
}
