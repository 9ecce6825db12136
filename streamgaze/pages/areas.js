// Areas of interest: where they are at a time, and the editor that draws and removes them.

import { byId, element, setText } from "./dom.js";
import { TURN } from "./paint.js";

const LEAST_PX = 4; // a shorter drag is a slip
const CLOSING_PX = 8;

const liesOn = (area, stimulus) => (area.stimulus ?? stimulus) === stimulus;
const keysOf = ({ keys, start = 0, box, points }) => keys ?? [{ t: start, box, points }];
const blend = (a, b, share) => a?.map((v, k) => (Array.isArray(v) ? blend(v, b[k], share) : v + (b[k] - v) * share));

/** The areas that exist at this moment, each with its `box` or `points` then. */
export function areasAt({ settings, stimulus, time }) {
  const present = settings.areas.filter((a) => liesOn(a, stimulus) && time >= (a.start ?? 0) && time < (a.end ?? Infinity));
  return present.map((area) => {
    const keys = keysOf(area);
    const before = keys.findLast(({ t }) => t <= time) ?? keys[0];
    const after = keys.find(({ t }) => t > time) ?? before;
    const share = after === before ? 0 : (time - before.t) / (after.t - before.t);
    return { ...area, box: blend(before.box, after.box, share), points: blend(before.points, after.points, share) };
  });
}

/** Makes the area the pen's path, and gives its top for a label. */
export function trace(pen, scale, { shape, box, points }) {
  pen.beginPath();
  if (points) {
    for (const [x, y] of points) pen.lineTo(x * scale, y * scale);
    pen.closePath();
    return points.reduce((top, point) => (point[1] < top[1] ? point : top)).map((v) => v * scale);
  }
  const [x, y, width, height] = box.map((v) => v * scale);
  if (shape === "ellipse") pen.ellipse(x + width / 2, y + height / 2, width / 2, height / 2, 0, 0, TURN);
  else pen.rect(x, y, width, height);
  return [x + width / 2, y];
}

export class AreaEditor {
  draft = null;
  #ask;
  #redraw;
  #scene = null;
  #listed = null;
  #canvas = byId("overlay");
  #armed = byId("area-draw");

  constructor(ask, redraw) {
    [this.#ask, this.#redraw] = [ask, redraw];
    this.#armed.onclick = () => this.#arm(this.#armed.ariaPressed !== "true");
    byId("area-shape").onchange = () => this.#arm(true);
    this.#canvas.onpointerdown = (event) => this.#press(event);
    this.#canvas.onpointermove = (event) => this.#move(event);
    this.#canvas.onpointerup = () => this.draft?.box && this.#finish();
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#arm(false));
  }

  show(scene) {
    this.#scene = scene;
    const own = scene.settings.areas.filter((area) => liesOn(area, scene.stimulus));
    const listed = JSON.stringify(own.map(({ name, stimulus, keys }) => [name, stimulus, keys?.length]));
    if (listed === this.#listed) return;
    this.#listed = listed;
    byId("area-list").replaceChildren(...own.map((area) => this.#row(area)));
  }

  #row({ name, stimulus, shape, keys }) {
    const choose = element("button", { className: "name", title: "Draw it again, as a key frame" }, name);
    choose.onclick = () => {
      [byId("area-name").value, byId("area-shape").value] = [name, shape];
      this.#arm(true);
    };
    const remove = element("button", { ariaLabel: `Remove ${name}` }, "×");
    remove.onclick = () => {
      this.#ask({ type: "erase", name, stimulus });
      this.#armed.focus();
    };
    const moving = element("span", { className: "quiet time" }, keys?.length > 1 ? `${keys.length} keys` : "");
    return element("li", { className: "bar" }, choose, moving, remove);
  }

  #arm(on) {
    this.#armed.ariaPressed = String(on);
    const hint = byId("area-shape").value === "polygon" ? "Click each corner, then the first." : "Drag on the picture.";
    setText(byId("area-hint"), on ? hint : "");
    this.draft = null;
    this.#redraw();
  }

  #place({ clientX, clientY }) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    const [across, down] = this.#scene.size;
    return [((clientX - left) * across) / width, ((clientY - top) * down) / height].map((v) => Math.round(v * 10) / 10);
  }

  get #scale() {
    return this.#canvas.clientWidth / this.#scene.size[0];
  }

  #press(event) {
    if (this.#armed.ariaPressed !== "true" || event.button || !this.#scene) return;
    const point = this.#place(event);
    if (this.draft?.points) {
      const { points, from } = this.draft; // the last point follows the pointer
      if (Math.hypot(point[0] - from[0], point[1] - from[1]) * this.#scale > CLOSING_PX) {
        points.splice(-1, 1, point, point);
      } else if (points.length > 3) {
        points.pop();
        this.#finish();
      }
      return;
    }
    const shape = byId("area-shape").value;
    const { stimulus, time, framed, kind } = this.#scene;
    const outline = shape === "polygon" ? { points: [point, point] } : { box: [...point, 0, 0] };
    const t = framed && kind !== "image" ? Math.round(time * 1000) / 1000 : null;
    this.draft = { shape, stimulus, t, from: point, ...outline };
    this.#canvas.setPointerCapture(event.pointerId);
  }

  #move(event) {
    if (!this.draft) return;
    const [[x, y], [x0, y0]] = [this.#place(event), this.draft.from];
    if (this.draft.points) this.draft.points.splice(-1, 1, [x, y]);
    else this.draft.box = [Math.min(x, x0), Math.min(y, y0), Math.abs(x - x0), Math.abs(y - y0)];
    this.#redraw();
  }

  async #finish() {
    const { shape, stimulus, t, box, points } = this.draft;
    if (box && Math.min(box[2], box[3]) * this.#scale < LEAST_PX) return this.#arm(true);
    this.#arm(false);
    const own = this.#scene.settings.areas.filter((area) => liesOn(area, stimulus));
    let name = byId("area-name").value.trim();
    for (let n = 1; !name; n++) if (!own.some((area) => area.name === `area ${n}`)) name = `area ${n}`;
    const old = own.find((area) => area.name === name);
    const area = { name, shape, stimulus: old ? old.stimulus : stimulus, start: old?.start, end: old?.end };
    if (t === null) Object.assign(area, { box, points });
    else {
      const others = old ? keysOf(old).filter((key) => Math.abs(key.t - t) > 0.5 / this.#scene.fps) : [];
      area.keys = [...others, { t, box, points }].sort((a, b) => a.t - b.t);
    }
    const { ok } = await this.#ask({ type: "draw", area });
    if (ok && byId("area-name").value.trim() === name) byId("area-name").value = "";
  }
}
