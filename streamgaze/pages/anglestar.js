// Saccades by direction. A slice's radius is its total count, duration or length.

import { byId, plural } from "./dom.js";
import { circle, fill, INK, label, line, LINE, SKY, stroke, surface, TURN } from "./paint.js";
import { recentSaccades } from "./scene.js";

const MEASURES = {
  count: { of: () => 1, text: (total) => String(total) },
  duration: { of: ({ onset, offset }) => offset - onset, text: (total) => `${total.toFixed(2)} s` },
  length: { of: ({ amplitude_deg }) => amplitude_deg, text: (total) => `${total.toFixed(0)}°` },
};

/** Slice 0 is centred on rightward, and the others follow anticlockwise. */
export function sliceTotals(saccades, slices, measure) {
  const totals = new Array(slices).fill(0);
  for (const saccade of saccades) {
    totals[(Math.round((saccade.direction_deg / 360) * slices) + slices) % slices] += MEASURES[measure].of(saccade);
  }
  return totals;
}

export function drawAnglestar(scene) {
  const { pen, width, height } = surface(byId("anglestar"));
  const [slices, measure] = [Number(byId("star-slices").value), byId("star-measure").value];
  const saccades = recentSaccades(scene);
  const totals = sliceTotals(saccades, slices, measure);
  const most = Math.max(...totals);
  const radius = Math.max(height / 2 - 2, 0);
  const [x, y] = [width - radius - 24, height / 2];
  for (const share of [0.5, 1]) {
    circle(pen, x, y, radius * share);
    stroke(pen, LINE);
  }
  line(pen, x - radius, y, x + radius, y, LINE);
  line(pen, x, y - radius, x, y + radius, LINE);
  totals.forEach((total, slice) => {
    if (!total) return;
    pen.beginPath();
    pen.moveTo(x, y);
    pen.arc(x, y, (radius * total) / most, (-(slice + 0.5) * TURN) / slices, (-(slice - 0.5) * TURN) / slices);
    pen.closePath();
    fill(pen, `${SKY}a0`);
    stroke(pen, SKY);
  });
  label(pen, plural(saccades.length, "saccade"), 0, y - 14, INK);
  label(pen, `in the last ${scene.settings.clusters.window_s} s`, 0, y + 2);
  if (most) label(pen, `outer ring: ${MEASURES[measure].text(most)}`, 0, y + 18);
}
