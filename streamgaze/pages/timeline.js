// Gini and BVCEA over video time. Each of PARTS draws on the same axis, where `x(time)` gives the pixel.

import { byId, clockText } from "./dom.js";
import { INK, label, line, LINE, ORANGE, QUIET, SKY, surface } from "./paint.js";

const [LEFT, RIGHT, TOP, BOTTOM, GAP] = [78, 14, 16, 16, 8];
const LONGEST_S = 300; // a longer session scrolls
const UNDER_QUORUM = "#a0a8b538";
const GREY = "#7b8492";
const GATHERED = "#009e7355";
const LEGEND_WIDTH = 110;
const MEASURES = [
  { name: "Gini", field: "gini", colour: SKY, top: () => 1, text: (value) => value.toFixed(2) },
  { name: "BVCEA", field: "bvcea_deg2", colour: ORANGE, top: roundAbove, text: (value) => `${value.toFixed(1)} deg²` },
];

function roundAbove(value) {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return [1, 2, 5, 10].find((step) => step * power >= value) * power;
}

function drawTicks({ pen, x, from, to, height }) {
  const step = [0.5, 1, 2, 5, 10, 15, 30, 60].find((seconds) => x(seconds) - x(0) > 56) ?? 120;
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
    label(pen, clockText(time, step < 1 ? 1 : 0), x(time), height - 3, QUIET, "center");
  }
}

function drawQuorum({ pen, x, frames, width, height }, { fps }) {
  pen.fillStyle = UNDER_QUORUM;
  let painted = 0;
  for (const frame of frames) {
    if (frame.accepted) continue;
    const [left, right] = [Math.max(Math.floor(x(frame.t)), painted), Math.ceil(x(frame.t + 1 / fps))];
    if (right > left) pen.fillRect(left, TOP, right - left, height - TOP - BOTTOM);
    painted = right;
  }
  if (!painted) return;
  pen.fillRect(width - LEGEND_WIDTH + 4, 2, 10, 10);
  label(pen, "under quorum", width - LEGEND_WIDTH + 18, 11);
}

function drawMoments({ pen, x, from, to, height }, { moments }) {
  for (const { type, onset, offset, t } of moments.values()) {
    if (offset < from || onset > to) continue;
    if (type === "scatter_peak") {
      if (t >= from) label(pen, "▲", x(t), height - BOTTOM - 3, INK, "center");
      continue;
    }
    const [left, right] = [x(Math.max(onset, from)), x(Math.min(offset, to))];
    pen.fillStyle = GATHERED;
    pen.fillRect(left, TOP, right - left, height - TOP - BOTTOM);
    if (right - left > 70) label(pen, "key moment", (left + right) / 2, height - BOTTOM - 24, INK, "center");
  }
}

function drawMeasures({ pen, x, frames, width, height }, scene) {
  const tall = (height - TOP - BOTTOM + GAP) / MEASURES.length - GAP;
  MEASURES.forEach(({ name, field, colour, top, text }, place) => {
    const upper = TOP + place * (tall + GAP);
    const most = top(frames.reduce((peak, frame) => Math.max(peak, frame[field] ?? 0), 0));
    for (const y of [upper, upper + tall]) line(pen, LEFT, y, width - RIGHT, y, LINE);
    label(pen, String(+most.toPrecision(1)), LEFT - 4, upper + 8, QUIET, "right");
    label(pen, "0", LEFT - 4, upper + tall, QUIET, "right");
    label(pen, name, 0, upper + tall / 2 - 3, colour);
    const value = scene.frame?.[field] ?? null;
    label(pen, value === null ? "–" : text(value), 0, upper + tall / 2 + 11, INK);
    const y = (frame) => upper + tall * (1 - frame[field] / most);
    const paths = { [GREY]: new Path2D(), [colour]: new Path2D() };
    frames.forEach((frame, k) => {
      const before = frames[k - 1];
      if (frame[field] === null) return;
      const joined = before && before[field] !== null && frame.t - before.t < 3 / scene.fps;
      const path = paths[frame.accepted && (!joined || before.accepted) ? colour : GREY];
      path.moveTo(joined ? x(before.t) : x(frame.t) - 1, y(joined ? before : frame));
      path.lineTo(x(frame.t), y(frame));
    });
    for (const [shade, path] of Object.entries(paths)) {
      pen.strokeStyle = shade;
      pen.stroke(path);
    }
  });
}

function drawMarkers({ pen, x, from, to, width, height }, { markers }) {
  let free = 0;
  pen.setLineDash([3, 3]);
  for (const { time, text } of markers.toSorted((a, b) => a.time - b.time)) {
    if (time < from || time > to) continue;
    line(pen, x(time), TOP - 3, x(time), height - BOTTOM, INK);
    const short = text.length > 24 ? `${text.slice(0, 23)}…` : text;
    const wide = pen.measureText(short).width;
    const left = Math.min(x(time), width - LEGEND_WIDTH - wide);
    if (left < free) continue;
    label(pen, short, left, TOP - 5, INK);
    free = left + wide + 8;
  }
}

function drawPlayhead({ pen, x, height }, { time }) {
  line(pen, x(time), TOP, x(time), height - BOTTOM, INK, 1.5);
}

const PARTS = [drawTicks, drawQuorum, drawMoments, drawMeasures, drawMarkers, drawPlayhead];

/** The scene here also has `markers`, and the stimulus's `duration` if that is known. */
export function drawTimeline(scene) {
  byId("timeline-box").hidden = !scene.framed;
  byId("no-frames").hidden = scene.framed;
  if (!scene.framed) return;
  const { pen, width, height } = surface(byId("timeline"));
  const reached = Math.max(scene.time, scene.frames.at(-1)?.t ?? 0);
  const end = Math.max(scene.duration ?? 30 * Math.ceil((reached + 1) / 30), scene.time, 1);
  const from = Math.max(Math.min(scene.time - 0.9 * LONGEST_S, end - LONGEST_S), 0);
  const to = Math.min(from + LONGEST_S, end);
  const x = (time) => LEFT + ((time - from) / (to - from)) * (width - LEFT - RIGHT);
  const axis = { pen, width, height, from, to, x, frames: scene.frames.filter(({ t }) => t >= from && t <= to) };
  for (const part of PARTS) {
    pen.save();
    part(axis, scene);
    pen.restore();
  }
}
