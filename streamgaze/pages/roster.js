// A row per viewer, and the alarm for those in trouble.

import { byId, element, plural, setText } from "./dom.js";

const COMPACT_ABOVE = 30;
const BAD = { loss: 0.5, rms_deg: 0.5, lag_s: 1 };

function troubleOf(quality) {
  if (quality?.state === "silent") return "silent";
  if (quality?.state !== "tracking") return null;
  if (quality.loss > BAD.loss) return "eyes lost";
  if (quality.lag_s > BAD.lag_s) return "lagging";
  return quality.rms_deg > BAD.rms_deg ? "noisy" : null;
}

const figure = (value, factor, decimals, unit = "") => (value == null ? "–" : (value * factor).toFixed(decimals) + unit);

export class Roster {
  #list = byId("viewers");
  #rows = new Map();
  #compactChosen = false;
  #isolate;

  constructor(isolate) {
    this.#isolate = isolate;
    byId("compact").onchange = () => (this.#compactChosen = true);
    byId("everyone").onclick = () => isolate(null);
    // The list is one stop for Tab, however long it is.
    this.#list.onkeydown = (event) => {
      const step = { ArrowDown: "next", ArrowRight: "next", ArrowUp: "previous", ArrowLeft: "previous" }[event.key];
      const neighbour = step && event.target[`${step}ElementSibling`];
      if (!neighbour) return;
      event.preventDefault();
      [event.target.tabIndex, neighbour.tabIndex] = [-1, 0];
      neighbour.focus();
    };
  }

  clear() {
    this.#rows.clear();
    this.#list.replaceChildren();
  }

  show(session, isolated) {
    const troubled = [];
    for (const viewer of session.viewers.values()) {
      const trouble = troubleOf(viewer.quality);
      if (trouble) troubled.push({ name: viewer.name, trouble });
      this.#update(this.#rows.get(viewer) ?? this.#add(viewer), viewer, trouble, viewer.name === isolated);
    }
    troubled.sort((a, b) => (b.trouble === "silent") - (a.trouble === "silent"));
    const names = troubled.map(({ name, trouble }) => `${name}: ${trouble}`).join(" · ");
    const count = troubled.length > 1 ? `${troubled.length} viewers · ` : "";
    setText(byId("trouble"), names && `⚠ ${count}${names}`);
    setText(document.querySelector("title"), `${names && "⚠ "}streamgaze`);
    setText(byId("viewer-count"), plural(session.viewers.size, "viewer"));
    if (!this.#compactChosen) byId("compact").checked = session.viewers.size > COMPACT_ABOVE;
    this.#list.classList.toggle("compact", byId("compact").checked);
    byId("viewer-heading").style.visibility = byId("compact").checked && isolated === null ? "hidden" : "";
    byId("everyone").hidden = isolated === null;
  }

  #add(viewer) {
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = viewer.colour;
    const name = element("span", { className: "name" }, element("bdi", {}, viewer.name));
    const cells = Array.from({ length: 5 }, () => element("span"));
    const button = element("button", { className: "row", tabIndex: this.#rows.size ? -1 : 0 }, swatch, name, ...cells);
    button.onclick = () => this.#isolate(button.ariaPressed === "true" ? null : viewer.name);
    this.#list.append(button);
    this.#rows.set(viewer, { button, cells });
    return this.#rows.get(viewer);
  }

  #update(row, { name, quality, tracking }, trouble, isolated) {
    if (row.quality === quality && row.isolated === isolated) return;
    Object.assign(row, { quality, isolated });
    const { state = "waiting", rate_hz, loss, rms_deg, lag_s } = quality ?? {};
    const texts = [trouble ?? state, figure(rate_hz, 1, 0), figure(loss, 100, 0, "%"), figure(rms_deg, 1, 2), figure(lag_s, 1, 2)];
    row.cells.forEach((cell, place) => setText(cell, texts[place]));
    const summary = `${name}: ${texts[0]}, ${texts[1]} Hz, loss ${texts[2]}, RMS ${texts[3]}°, lag ${texts[4]} s`;
    const className = `row ${trouble ? "bad" : tracking ? "" : "idle"}`;
    Object.assign(row.button, { className, title: summary, ariaLabel: summary, ariaPressed: String(isolated) });
  }
}
