// A client of the feed (docs/feed.md) that reconnects by itself.

const RETRY_MS = 500;
const NOT_CONNECTED = { type: "reply", ok: false, t: null, text: "Not connected to streamgaze." };

export class Connection {
  #url;
  #socket;
  #handlers;
  #asked = new Map();
  #lastId = 0;

  /** `onMessages` gets each list of messages, and `onState` "open" or "closed" at each change. */
  constructor(path, { onMessages, onState = () => {} }) {
    this.#url = `${location.protocol.replace("http", "ws")}//${location.host}${path}${location.search}`;
    this.#handlers = { onMessages, onState };
    this.state = "connecting";
    this.#open();
  }

  /** Whether it could be sent. Nothing is queued: a late command would do harm. */
  send(command) {
    const open = this.#socket.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify(command));
    return open;
  }

  /** The reply, once the messages sent with it are handled. Without a connection, `ok` is false. */
  ask(command) {
    const id = ++this.#lastId;
    if (!this.send({ ...command, id })) return Promise.resolve(NOT_CONNECTED);
    return new Promise((resolve) => this.#asked.set(id, resolve));
  }

  #open() {
    this.#socket = new WebSocket(this.#url);
    this.#socket.onopen = () => this.#become("open");
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onclose = () => {
      setTimeout(() => this.#open(), RETRY_MS);
      for (const resolve of this.#asked.values()) resolve(NOT_CONNECTED);
      this.#asked.clear();
      this.#become("closed");
    };
  }

  #receive(messages) {
    for (const message of messages) {
      if (message.type !== "reply") continue;
      this.#asked.get(message.id)?.(message);
      this.#asked.delete(message.id);
    }
    this.#handlers.onMessages(messages);
  }

  #become(state) {
    if (state === this.state) return;
    this.state = state;
    this.#handlers.onState(state);
  }
}
