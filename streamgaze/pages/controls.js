// The controls that send commands. They show what the feed has confirmed, so two dashboards agree.

import { byId, clockText, setOptions, setText } from "./dom.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const REFUSAL_MS = 8000;
const KEY_STEPS_S = { ArrowLeft: -2, ArrowDown: -2, ArrowRight: 2, ArrowUp: 2 };

/** A play button and a slider. `steer` sends a change. */
class Transport {
  #id;
  #playing = false;
  #held = false;

  constructor(id, steer) {
    this.#id = id;
    const slider = byId(`${id}-seek`);
    byId(`${id}-play`).onclick = () => steer({ playing: !this.#playing });
    slider.oninput = () => (this.#held = true);
    slider.onblur = () => (this.#held = false);
    slider.onchange = async () => {
      await steer({ position: slider.valueAsNumber });
      this.#held = false;
    };
    slider.onkeydown = (event) => {
      if (!(event.key in KEY_STEPS_S)) return;
      event.preventDefault();
      slider.valueAsNumber += KEY_STEPS_S[event.key];
      if (!event.repeat) slider.onchange();
    };
  }

  show({ playing, position, start, end }) {
    const slider = byId(`${this.#id}-seek`);
    this.#playing = playing;
    Object.assign(slider, { min: start, max: end }, this.#held ? {} : { value: position });
    setText(byId(`${this.#id}-play`), playing ? "Pause" : "Play");
    setText(byId(`${this.#id}-time`), `${clockText(slider.valueAsNumber)} / ${clockText(end)}`);
  }
}

export class Controls {
  #connection;
  #choices;
  #replay = new Transport("replay", (change) => this.ask({ type: "replay", ...change }));
  #watch = new Transport("watch", (change) => this.ask({ type: "watch", viewer: this.#choices.isolated, ...change }));
  #shownSettings = null;
  #clockOffset = null;
  #refusalTimer;

  constructor(connection, choices) {
    this.#connection = connection;
    this.#choices = choices;
    byId("replay-speed").onchange = ({ target }) => this.ask({ type: "replay", speed: Number(target.value) });
    byId("clustering").onchange = ({ target }) => this.#configure(target);
    onSubmit("marker", () => this.#mark());
    onSubmit("link", () => this.#copyLink());
  }

  /** Reads the clock of a new session. */
  start() {
    this.ask({ type: "ping" });
  }

  show(session, usable) {
    for (const group of document.querySelectorAll(".command")) group.disabled = !usable;
    this.#showSettings(session.settings.clusters);
    const { replay, offer, media, programmes } = session;
    byId("replay").hidden = !replay || offer.live;
    if (replay) {
      this.#replay.show(session.end?.reason === "finished" ? { ...replay, playing: false, position: replay.end } : replay);
      const speeds = [...new Set([...SPEEDS, replay.speed])];
      setOptions(byId("replay-speed"), speeds.map((speed) => [String(speed), speed ? `${speed}×` : "max"]));
      if (document.activeElement !== byId("replay-speed")) byId("replay-speed").value = String(replay.speed);
    }
    byId("watch").hidden = byId("link").hidden = !(offer.live && media.kind);
    byId("watch-seek").hidden = byId("watch-time").hidden = media.kind !== "video";
    const { playing = false, position = 0, t } = programmes.get(this.#choices.isolated) ?? programmes.get(null) ?? {};
    const elapsed = playing && this.#clockOffset !== null ? Math.max(performance.now() / 1000 + this.#clockOffset - t, 0) : 0;
    this.#watch.show({ playing, position: position + elapsed, start: 0, end: media.duration_s ?? 0 });
    setText(byId("watch-whom"), this.#choices.isolated === null ? "All players" : `Player of ${this.#choices.isolated}`);
  }

  #showSettings(clusters) {
    if (clusters === this.#shownSettings) return;
    for (const input of byId("clustering").elements) {
      if (clusters[input.name] === this.#shownSettings?.[input.name]) continue; // the user may be typing in it
      input[input.type === "checkbox" ? "checked" : "value"] = clusters[input.name];
    }
    this.#shownSettings = clusters;
  }

  async #configure(input) {
    const value = { checkbox: input.checked, number: input.valueAsNumber }[input.type] ?? input.value;
    const { ok } = await this.ask({ type: "configure", clusters: { [input.name]: value } });
    // An accepted value is shown already. After a refusal the values in force come back.
    this.#shownSettings = ok ? { ...this.#shownSettings, [input.name]: value } : null;
  }

  async #mark() {
    const input = byId("marker-text");
    const { ok } = await this.ask({ type: "marker", text: input.value.trim() || "marker" });
    if (ok) input.value = "";
  }

  async #copyLink() {
    const { ok, text } = await this.ask({ type: "link", viewer: byId("link-viewer").value.trim() || null });
    if (!ok) return;
    Object.assign(byId("link-address"), { value: text, hidden: false }).select();
    document.execCommand("copy"); // the clipboard API needs HTTPS off loopback
  }

  /** Sends a command, and shows any refusal. */
  async ask(command) {
    const reply = await this.#connection.ask(command);
    if (reply.t !== null) this.#clockOffset = reply.t - performance.now() / 1000;
    setText(byId("refusal"), reply.ok ? "" : reply.text);
    clearTimeout(this.#refusalTimer);
    this.#refusalTimer = setTimeout(() => setText(byId("refusal"), ""), REFUSAL_MS);
    return reply;
  }
}

function onSubmit(id, act) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}
