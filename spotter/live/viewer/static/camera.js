// Sends this device's camera to spotter, as the source `browser`.

import { socketTo } from "./feed.js";

const MAX_RATE = 30;
const IN_FLIGHT = 2; // One frame is encoded while the last one travels; more would only wait.
const RETRY_MS = 1000;
const REPLACED = 4000;
const CAUSES = {
  NotAllowedError: "The browser was not allowed to use the camera. Allow it in the site settings beside the address, "
    + "and in the system's privacy settings, then choose “Use this camera” again.",
  NotFoundError: "This device has no camera. Plug one in, or open this page on a phone.",
  NotReadableError: "The camera is in use by another program. Close that, then choose “Use this camera” again.",
};

export class Camera {
  #stream = null;
  #socket = null;
  #attempt = 0;
  #wakeLock = null;

  /** `stopped(error)` is called if the camera ends without being asked to. */
  constructor(stopped) {
    this.stopped = stopped;
    document.addEventListener("visibilitychange", () => this.#stayAwake()); // Hiding the page drops the lock.
  }

  get running() {
    return this.#stream !== null;
  }

  /** Gives the device's cameras and the id of the one that is in use. */
  async start(deviceId) {
    this.stop();
    if (!navigator.mediaDevices) throw new Error("Browsers share a camera only over HTTPS or on localhost.");
    const attempt = this.#attempt, which = deviceId ? { deviceId: { exact: deviceId } } : { facingMode: "environment" };
    const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 1280, height: 720, ...which } })
      .catch((error) => {
        throw new Error(CAUSES[error.name] ?? `The camera could not be opened: ${error.message}`);
      });
    const [track] = stream.getVideoTracks();
    if (attempt !== this.#attempt) return track.stop();
    this.#stream = stream;
    track.onended = () => this.#fail("This device's camera was disconnected.");
    const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true, playsInline: true });
    await video.play();
    this.#stayAwake();
    this.#connect(video);
    const devices = await navigator.mediaDevices.enumerateDevices();
    return { devices: devices.filter(({ kind }) => kind === "videoinput"), chosen: track.getSettings().deviceId };
  }

  stop() {
    this.#attempt++;
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.#socket?.close();
    this.#wakeLock?.then((lock) => lock?.release());
    this.#stream = this.#socket = this.#wakeLock = null;
  }

  /** A phone on a stand would go to sleep. */
  #stayAwake() {
    if (this.running && !document.hidden) this.#wakeLock = navigator.wakeLock?.request().catch(() => null);
  }

  #fail(message) {
    this.stop();
    this.stopped(new Error(message));
  }

  #connect(video) {
    if (video.srcObject !== this.#stream) return;
    const socket = (this.#socket = socketTo("/api/camera"));
    const rate = Math.min(video.srcObject.getVideoTracks()[0].getSettings().frameRate || MAX_RATE, MAX_RATE);
    let encoder, unanswered = 0, encoding = false;
    // Its script comes from the server, so it can be loaded only while that is there.
    socket.onopen = () => {
      encoder = Object.assign(new Worker("/static/encoder.js"), { onmessage: relay });
      encoder.onerror = (event) =>
        (event instanceof ErrorEvent ? this.#fail("This browser cannot encode the camera's frames.") : socket.close());
      encoder.postMessage({ interval: 1000 / rate });
    };
    const relay = ({ data }) => {
      const open = socket.readyState === WebSocket.OPEN;
      if (data !== "tick") {
        encoding = false;
        if (!data || !open) return;
        unanswered++;
        socket.send(data);
      } else if (open && !encoding && unanswered < IN_FLIGHT) {
        encoding = true;
        createImageBitmap(video).then((frame) => encoder.postMessage({ frame }, [frame]), () => (encoding = false));
      }
    };
    socket.onmessage = ({ data }) => {
      unanswered--;
      const { error } = JSON.parse(data);
      if (error) this.#fail(error);
    };
    socket.onclose = ({ code }) => {
      encoder?.terminate();
      if (socket !== this.#socket) return;
      if (code === REPLACED) this.#fail("Another device's camera has taken over.");
      else setTimeout(() => this.#connect(video), RETRY_MS);
    };
  }
}
