// The socket that brings each picture together with its own result, and the state of the sources.

const RETRY_MS = 1000;
const PROBE_MS = 5000;

export const socketTo = (path) => new WebSocket(`${location.origin.replace("http", "ws")}${path}`);

// The cookie holds the token by now; on a projector or in the history it would only leak.
const address = new URL(location);
address.searchParams.delete("token");
history.replaceState(null, "", address);

export class Feed {
  /** The newest frame: its result, with its `hint` and `picture` and each spot's `flat` and `mask`, where there are any. */
  shot = null;
  /** Null while there is no connection. */
  status = null;
  /** Whether the last that was heard is that every source has ended. */
  finished = false;
  /** Changes when what is known of the library may be out of date. */
  revision = "";
  /** The HTTP status with which a running server turns this page away. */
  refusal = null;
  /** Whether the shot was frozen before this connection. The server no longer has it, and must not replace it. */
  #orphaned = false;
  #connections = 0;
  #socket;
  #decoding = Promise.resolve();

  constructor(wishes, changed) {
    this.wishes = wishes;
    this.changed = changed;
    this.#connect();
    document.addEventListener("visibilitychange", () => this.wish({ hidden: document.hidden }));
  }

  wish(changes) {
    if (Object.entries(changes).every(([name, value]) => this.wishes[name] === value)) return;
    const { source } = this.wishes;
    Object.assign(this.wishes, changes);
    if (this.#orphaned && (!this.wishes.frozen || this.wishes.source !== source)) {
      this.#orphaned = false;
      this.#show(null);
    }
    this.#sendWishes();
  }

  /** A frozen frame is asked for in every form, so that each scene can show it whatever becomes of the server. */
  #sendWishes() {
    const { frozen, hidden } = this.wishes;
    const wishes = { ...this.wishes, ...(frozen && { picture: true, flat: true }), hidden: hidden || this.#orphaned };
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(wishes));
  }

  nextSource() {
    const sources = this.status?.sources ?? [];
    this.wish({ source: sources[(sources.indexOf(this.source) + 1) % sources.length]?.name });
  }

  /** The state of the source that is shown. */
  get source() {
    return this.status?.sources.find(({ name }) => name === this.status.source);
  }

  /** The pages in view. A lost camera leaves its last picture, but sees nothing any more. */
  get spots() {
    const current = this.wishes.frozen || this.source?.state !== "lost";
    return (current && this.shot?.spots) || [];
  }

  /** The pages that most of the view fits, but whose print differs. */
  get similar() {
    return ((this.wishes.frozen || this.source?.state === "running") && this.shot?.similar) || [];
  }

  /** Asks for a similar page to be treated as the one in view. */
  accept({ document, page }) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ accept: { document, page } }));
  }

  #connect() {
    const socket = (this.#socket = socketTo("/api/view"));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.#connections++;
      this.refusal = null;
      this.#orphaned = Boolean(this.wishes.frozen && this.shot);
      if (!this.#orphaned) this.#show(null);
      this.#sendWishes();
    };
    socket.onmessage = ({ data }) => {
      this.#decoding = this.#decoding.then(() => this.#receive(socket, data)).catch(console.error);
    };
    socket.onclose = () => {
      this.#decoding = this.#decoding.then(() => {
        this.status = null;
        this.changed();
      }).catch(console.error);
      setTimeout(() => this.#reconnect(), RETRY_MS);
    };
  }

  /** A socket does not say why it fails, but a request does. */
  async #reconnect() {
    const response = await fetch("/api/status", { signal: AbortSignal.timeout(PROBE_MS) }).catch(() => null);
    this.refusal = response?.status;
    this.changed();
    if (response?.ok) this.#connect();
    else setTimeout(() => this.#reconnect(), RETRY_MS);
  }

  async #receive(socket, data) {
    if (typeof data === "string") {
      this.status = JSON.parse(data);
      this.revision = `${this.#connections} ${this.status.pins}`;
      this.finished = this.status.sources.every(({ state }) => state === "ended");
      if (this.shot && !this.#orphaned && this.shot.name !== this.status.source) this.#show(null);
      return this.changed();
    }
    try {
      let at = 4;
      const take = (length) => new Uint8Array(data, (at += length) - length, length);
      const shot = JSON.parse(new TextDecoder().decode(take(new DataView(data).getUint32(0))));
      const [picture, ...parts] = await Promise.all(
        shot.lengths.map((length) => (length ? createImageBitmap(new Blob([take(length)])) : null)));
      shot.spots.forEach((spot, i) => Object.assign(spot, { flat: parts[i], mask: parts[shot.spots.length + i] }));
      this.#show({ ...shot, picture });
      this.changed();
    } finally {
      // The server sends only as fast as this answers, so no buffer on the way fills with old frames.
      if (socket.readyState === WebSocket.OPEN) socket.send("next");
    }
  }

  #show(shot) {
    this.shot?.picture?.close();
    this.shot?.spots.forEach(({ flat, mask }) => [flat, mask].forEach((picture) => picture?.close()));
    this.shot = shot;
  }
}
