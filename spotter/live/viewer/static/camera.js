// Sends this device's camera to spotter, as the source `browser`.

import { socketTo } from "./feed.js";

const QUALITY = 0.85;
const IN_FLIGHT = 2; // One frame is encoded while the last one travels; more would only wait.
const RETRY_MS = 1000;
const REPLACED = 4000;
const CAUSES = {
  NotAllowedError: "The browser was not allowed to use the camera.",
  NotFoundError: "This device has no camera.",
  NotReadableError: "The camera is in use by another program.",
};

export class Camera {
  #stream = null;
  #socket = null;
  #attempt = 0;

  /** `stopped(error)` is called if the camera ends without being asked to. */
  constructor(stopped) {
    this.stopped = stopped;
  }

  get running() {
    return this.#stream !== null;
  }

  /** Gives the device's cameras and the id of the one that is in use. */
  async start(deviceId) {
    this.stop();
    if (!navigator.mediaDevices) throw new Error("Browsers share a camera only over HTTPS or on localhost.");
    const attempt = this.#attempt, which = deviceId ? { deviceId } : { facingMode: "environment" };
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
    navigator.wakeLock?.request().catch(() => {}); // A phone on a stand would go to sleep.
    this.#connect(video);
    const devices = await navigator.mediaDevices.enumerateDevices();
    return { devices: devices.filter(({ kind }) => kind === "videoinput"), chosen: track.getSettings().deviceId };
  }

  stop() {
    this.#attempt++;
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.#socket?.close();
    this.#stream = this.#socket = null;
  }

  #fail(message) {
    this.stop();
    this.stopped(new Error(message));
  }

  #connect(video) {
    if (video.srcObject !== this.#stream) return;
    const socket = (this.#socket = socketTo("/api/camera")), canvas = document.createElement("canvas");
    const interval = 1000 / Math.min(video.srcObject.getVideoTracks()[0].getSettings().frameRate || 30, 30);
    let unanswered = 0, encoding = false;
    // A timer, since a hidden tab gets no animation frames, and /present is often in front of this one.
    const timer = setInterval(() => {
      if (socket.readyState !== WebSocket.OPEN || encoding || unanswered >= IN_FLIGHT || !video.videoWidth) return;
      Object.assign(canvas, { width: video.videoWidth, height: video.videoHeight });
      canvas.getContext("2d").drawImage(video, 0, 0);
      encoding = true;
      canvas.toBlob((picture) => {
        encoding = false;
        if (!picture || socket.readyState !== WebSocket.OPEN) return;
        unanswered++;
        socket.send(picture);
      }, "image/jpeg", QUALITY);
    }, interval);
    socket.onmessage = ({ data }) => {
      unanswered--;
      const { error } = JSON.parse(data);
      if (error) this.#fail(error);
    };
    socket.onclose = ({ code }) => {
      clearInterval(timer);
      if (socket !== this.#socket) return;
      if (code === REPLACED) this.#fail("Another device's camera has taken over.");
      else setTimeout(() => this.#connect(video), RETRY_MS);
    };
  }
}
