// The layers over the stimulus, bottom first. Each draws a scene (scene.js) on a stage, whose `scale` is
// CSS pixels per stimulus pixel. To add one, add it to LAYERS: it gets a switch and a key.

import { areasAt, trace } from "./areas.js";
import { Heat } from "./heat.js";
import { circle, fill, INK, label, SHADOW, SKY, stroke, TURN, YELLOW } from "./paint.js";
import { recentSaccades } from "./scene.js";

const MOST_ARROWS = 20;
const MOST_FIXATIONS = 400; // shared among the viewers: more would hide the stimulus
const NAMED_UP_TO = 8;

const gazeHeat = new Heat([[120, 28, 109, 0], [150, 38, 103, 110], [221, 81, 58, 150], [252, 165, 10, 175], [252, 255, 164, 195]]);
const saccadeHeat = new Heat([[20, 60, 160, 0], [20, 90, 190, 100], [60, 170, 230, 155], [220, 245, 255, 195]]);

function drawGazeHeat(stage, { looks, size, trail, stimulus }) {
  const add = ({ x, y }, seconds) => gazeHeat.add(x, y, seconds);
  gazeHeat.clear(size);
  for (const { viewer, clock } of looks) viewer.eachDwell(clock - trail, clock, stimulus, add);
  gazeHeat.draw(stage, 0.7);
}

function drawSaccadeHeat(stage, scene) {
  saccadeHeat.clear(scene.size);
  for (const saccade of recentSaccades(scene)) saccadeHeat.addLine(saccade);
  saccadeHeat.draw(stage, 0.9);
}

function drawGrid({ pen, width, height }, { settings, everyone, size }) {
  const [columns, rows] = settings.frames.grid;
  const [across, down] = [width / columns, height / rows];
  const counts = new Map();
  for (const { point } of everyone) {
    if (!point || point.x < 0 || point.y < 0 || point.x >= size[0] || point.y >= size[1]) continue;
    const cell = Math.floor((point.y * rows) / size[1]) * columns + Math.floor((point.x * columns) / size[0]);
    counts.set(cell, (counts.get(cell) ?? 0) + 1);
  }
  for (const [cell, count] of counts) {
    const [x, y] = [(cell % columns) * across, Math.floor(cell / columns) * down];
    pen.fillStyle = `rgb(255 255 255 / ${0.05 + (0.35 * count) / everyone.length})`;
    pen.fillRect(x, y, across, down);
    if (down > 16) tag(pen, String(count), x + 4, y + 13);
  }
  for (const [colour, shift] of [["#00000050", 1], ["#ffffff60", 0]]) {
    pen.fillStyle = colour;
    for (let k = 1; k < columns; k++) pen.fillRect(Math.round(k * across) + shift, 0, 1, height);
    for (let k = 1; k < rows; k++) pen.fillRect(0, Math.round(k * down) + shift, width, 1);
  }
}

function trailOf({ viewer, clock }, { looks, trail, stimulus }) {
  return viewer.fixationsBetween(clock - trail, clock, stimulus).slice(-Math.ceil(MOST_FIXATIONS / looks.length));
}

function drawScanpaths({ pen, scale }, scene) {
  for (const look of scene.looks) {
    pen.beginPath();
    for (const { x, y } of trailOf(look, scene)) pen.lineTo(x * scale, y * scale);
    if (look.point) pen.lineTo(look.point.x * scale, look.point.y * scale);
    stroke(pen, look.viewer.colour, scene.looks.length > NAMED_UP_TO ? 1 : 2);
  }
}

function drawFixations({ pen, scale, width }, scene) {
  for (const look of scene.looks) {
    for (const { t, offset, x, y } of trailOf(look, scene)) {
      const seconds = Math.min(offset, look.clock) - t;
      circle(pen, x * scale, y * scale, (width / 45) * Math.sqrt(Math.min(seconds, 4))); // area shows duration
      if (scene.looks.length <= NAMED_UP_TO) fill(pen, `${look.viewer.colour}50`);
      stroke(pen, look.viewer.colour);
    }
  }
}

function drawClusters({ pen, scale }, { clusters, isolated }) {
  const own = (clusters?.clusters ?? []).filter(({ viewers }) => isolated === null || viewers.includes(isolated));
  const drawn = own.slice(0, MOST_ARROWS);
  for (const { x0, y0, x1, y1, size } of drawn.toReversed()) {
    const length = Math.hypot(x1 - x0, y1 - y0) * scale;
    const half = 0.5 + Math.min(0.6 * Math.sqrt(size), 4 * Math.sqrt(size / drawn[0].size));
    const neck = Math.max(length - 5 - 2.5 * half, 0);
    const side = [[0, half], [neck, half], [neck, 3 + 1.6 * half]];
    pen.save();
    pen.translate(x0 * scale, y0 * scale);
    pen.rotate(Math.atan2(y1 - y0, x1 - x0));
    pen.beginPath();
    for (const [x, y] of side) pen.lineTo(x, y);
    pen.lineTo(length, 0);
    for (const [x, y] of side.toReversed()) pen.lineTo(x, -y);
    pen.closePath();
    fill(pen, `${YELLOW}d8`);
    stroke(pen, SHADOW);
    pen.restore();
  }
}

/** Its area is the frame's BVCEA: the axes are √(2kλ), for the covariance's eigenvalues λ. */
function drawEllipse({ pen, scale }, { frame, settings }) {
  if (!frame || frame.bvcea_px2 === null) return;
  const [xx, yy, xy] = [frame.sd_x_px ** 2, frame.sd_y_px ** 2, frame.covariance_px2];
  const apart = Math.hypot((xx - yy) / 2, xy);
  const axis = (sign) => scale * Math.sqrt(2 * settings.frames.bvcea_k * Math.max((xx + yy) / 2 + sign * apart, 0));
  pen.setLineDash(frame.accepted ? [] : [6, 6]);
  pen.beginPath();
  pen.ellipse(frame.x * scale, frame.y * scale, axis(1), axis(-1), Math.atan2(2 * xy, xx - yy) / 2, 0, TURN);
  stroke(pen, SHADOW, 4);
  stroke(pen, "#fff", 2);
}

function drawGaze({ pen, scale, width }, { looks }) {
  const few = looks.length <= NAMED_UP_TO;
  for (const { viewer, point } of looks) {
    if (!point) continue;
    const [x, y] = [point.x * scale, point.y * scale];
    circle(pen, x, y, few ? 6.5 : 4.5);
    fill(pen, viewer.colour);
    stroke(pen, "#000");
    if (!few) continue;
    const name = viewer.name.length > 14 ? `${viewer.name.slice(0, 7)}…${viewer.name.slice(-4)}` : viewer.name;
    const wide = pen.measureText(name).width;
    tag(pen, name, x + wide + 13 < width ? x + 11 : x - 11 - wide, y + 4);
  }
}

function drawAreas({ pen, scale, width }, scene) {
  for (const area of areasAt(scene)) {
    const share = Object.hasOwn(scene.shares, area.name) ? scene.shares[area.name] : null;
    const [x, y] = trace(pen, scale, area);
    fill(pen, `rgb(86 180 233 / ${0.3 * share})`);
    stroke(pen, SHADOW, 3.5);
    stroke(pen, SKY, 1.5);
    const name = area.name.length > 30 ? `${area.name.slice(0, 29)}…` : area.name;
    const text = share === null ? name : `${name} · ${Math.round(100 * share)}%`;
    const wide = pen.measureText(text).width;
    tag(pen, text, Math.max(Math.min(x - wide / 2, width - wide - 2), 2), Math.max(y - 5, 12));
  }
  if (!scene.draft) return;
  pen.setLineDash([5, 4]);
  trace(pen, scale, scene.draft);
  stroke(pen, SHADOW, 3.5);
  stroke(pen, "#fff", 1.5);
}

/** Text that can be read on any picture. */
function tag(pen, text, x, y) {
  pen.fillStyle = SHADOW;
  pen.fillRect(x - 2, y - 11, pen.measureText(text).width + 4, 14);
  label(pen, text, x, y, INK);
}

export const LAYERS = [
  { name: "Areas", draw: drawAreas, on: true },
  { name: "Saccade heat map", draw: drawSaccadeHeat, on: false },
  { name: "Gaze heat map", draw: drawGazeHeat, on: true },
  { name: "Gini grid", draw: drawGrid, on: false },
  { name: "Scanpaths", draw: drawScanpaths, on: false },
  { name: "Fixations", draw: drawFixations, on: false },
  { name: "Saccade clusters", draw: drawClusters, on: false },
  { name: "BVCEA ellipse", draw: drawEllipse, on: true },
  { name: "Live gaze", draw: drawGaze, on: true },
];
