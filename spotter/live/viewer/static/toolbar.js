// The bar at the top, and the controls of this device's camera.

import { Camera } from "./camera.js";
import { $, complain, make, retract, write } from "./dom.js";

const STATES = { waiting: " (waiting)", lost: " (lost)", ended: " (ended)" };

export class Toolbar {
  #status;
  #camera = new Camera((error) => {
    complain(error, "camera");
    this.#showCamera();
  });

  constructor(feed) {
    this.feed = feed;
    $("source").onchange = () => feed.wish({ source: $("source").value });
    $("device").onchange = () => this.#share($("device").value);
    $("share").onclick = () => {
      if (!this.#camera.running) return this.#share();
      this.#camera.stop();
      this.#showCamera();
    };
    $("help").onclick = () => $("help-dialog").showModal();
  }

  async #share(deviceId) {
    retract("camera");
    try {
      const { devices = [], chosen } = (await this.#camera.start(deviceId)) ?? {};
      $("device").replaceChildren(...devices.map((one) => new Option(one.label, one.deviceId, false, one.deviceId === chosen)));
      this.feed.wish({ source: this.feed.status?.sources.find(({ browser }) => browser)?.name });
    } catch (error) {
      this.#camera.stop();
      complain(error, "camera");
    }
    this.#showCamera();
  }

  #showCamera() {
    write("share", this.#camera.running ? "Stop this camera" : "Use this camera");
    $("share").classList.toggle("primary", !this.#camera.running);
    $("device").hidden = !this.#camera.running || $("device").length < 2;
  }

  update() {
    const { status, source } = this.feed;
    if (status === this.#status) return;
    const isFed = (one) => one?.sources.some(({ browser, state }) => browser && state === "running");
    if (isFed(status) && !isFed(this.#status)) retract("camera");
    this.#status = status;
    const running = source?.state === "running";
    write("rate", running ? `${source.fps.toFixed(0)} fps` : "–");
    write("latency", running ? `${source.latency.toFixed(1)} ms` : "–");
    write("broker", status?.broker ?? "–");
    $("broker").dataset.state = status?.broker;
    if (!status) return;
    $("share").hidden = !this.#camera.running && !status.sources.some(({ browser }) => browser);
    $("present").search = status.sources.length > 1 ? new URLSearchParams({ source: status.source }) : "";
    const options = status.sources.map(({ name, state, reason }) =>
      make("option", { value: name }, name + (state === "ended" && reason ? " (failed)" : STATES[state] ?? "")));
    if (options.map(({ text }) => text).join("") !== $("source").textContent) $("source").replaceChildren(...options);
    if ($("source").value !== status.source) $("source").value = status.source;
  }
}
