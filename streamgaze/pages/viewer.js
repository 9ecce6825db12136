// One viewer's recent past, on their own clock and screen, and how it maps onto the stimulus.

import { Series } from "./series.js";

const GAZE_STEP_S = 0.02;
const KEPT = { gaze: 3400, events: 300, views: 300 }; // each is over a minute
const FRESH_S = 0.25; // an older sample no longer says where they look
const CLOCK_RESET_S = 1;
const SAME_PLACE_S = 0.15; // paused players that are this close show the same picture

/** A `view` message. One without a timeline holds from the beginning. */
class View {
  constructor(message) {
    Object.assign(this, message, { t: message.t ?? -Infinity, timed: message.t !== null });
  }

  videoTime(t) {
    return this.position + (this.playing && this.timed ? t - this.t : 0);
  }

  onStimulus({ x, y }) {
    const { rect, size } = this;
    return { x: ((x - rect[0]) * size[0]) / rect[2], y: ((y - rect[1]) * size[1]) / rect[3] };
  }
}

export class Viewer {
  quality = null;

  constructor(name, colour) {
    this.name = name;
    this.colour = colour;
    this.views = new Series(KEPT.views);
    this.forgetGaze();
  }

  forgetGaze() {
    this.gaze = new Series(KEPT.gaze);
    this.fixations = new Series(KEPT.events);
    this.saccades = new Series(KEPT.events);
    this.latest = null;
    this.now = -Infinity;
  }

  get view() {
    return this.views.items.at(-1);
  }

  get tracking() {
    return this.quality?.state === "tracking";
  }

  addView(message) {
    const view = new View(message);
    this.views.dropAfter(view.t);
    this.views.add(view);
  }

  addQuality(quality) {
    this.quality = quality;
    if (!this.latest) this.now = quality.t ?? this.now;
  }

  addGaze({ t, x, y }) {
    if (t < this.now - CLOCK_RESET_S) this.forgetGaze();
    this.now = t;
    this.latest = { t, x, y };
    if (!(t - this.gaze.items.at(-1)?.t < GAZE_STEP_S)) this.gaze.add(this.latest);
  }

  /** A `fixation` replaces its `fixation_start`, whose onset it need not share. */
  addFixation({ id, onset, offset = Infinity, x, y }) {
    const last = this.fixations.items.at(-1);
    if (last?.id === id) this.fixations.items.pop();
    // Like the server, count one that was under way when the stimulus appeared.
    const view = [onset, offset].map((t) => this.views.at(t)).find((candidate) => candidate?.stimulus);
    if (view) this.fixations.add({ id, t: onset, offset, stimulus: view.stimulus, ...view.onStimulus({ x, y }) });
  }

  addSaccade(saccade) {
    this.saccades.add({ ...saccade, t: saccade.offset });
  }

  /** When, on their own clock, they last saw this moment of the stimulus. Null if they have not. */
  clockAt({ stimulus, time, framed }) {
    let until = this.now;
    for (let place = this.views.items.length - 1; place >= 0; place--) {
      const view = this.views.items[place];
      if (view.stimulus === stimulus) {
        if (!framed) return until;
        if (!view.playing && Math.abs(view.position - time) < SAME_PLACE_S) return until;
        const t = view.t + time - view.position;
        // A player's reports jitter, which leaves small holes between its views.
        if (view.playing && t >= view.t - 0.02 && t <= until + (until === this.now ? FRESH_S : 0.02)) return t;
      }
      until = view.t;
    }
    return null;
  }

  /** Where they looked at `t`, in stimulus pixels, or null. */
  pointAt(t, stimulus) {
    const sample = t >= this.now ? this.latest : this.gaze.at(t);
    if (sample) return t - sample.t < FRESH_S ? this.#placed(sample, stimulus) : null;
    const fixation = this.fixations.at(t); // a cohort comes without samples
    return fixation?.offset >= t && fixation.stimulus === stimulus ? fixation : null;
  }

  fixationsBetween(from, to, stimulus) {
    const begun = this.fixations.between(this.fixations.at(from)?.t - 1e-6 || from, to);
    return begun.filter((fixation) => fixation.offset > from && fixation.stimulus === stimulus);
  }

  saccadesBetween(from, to, stimulus) {
    return this.saccades.between(from, to).filter((saccade) => saccade.stimulus === stimulus);
  }

  /** Calls `visit(point, seconds)` for their gaze. Fixations stand in for the time before the first sample. */
  eachDwell(from, to, stimulus, visit) {
    let before = Math.max(from, Math.min(to, this.gaze.items[0]?.t ?? to));
    for (const fixation of this.fixationsBetween(from, before, stimulus)) {
      visit(fixation, Math.min(fixation.offset, before) - Math.max(fixation.t, from));
    }
    for (const sample of this.gaze.between(from, to)) {
      const point = this.#placed(sample, stimulus);
      if (point) visit(point, Math.min(sample.t - before, FRESH_S));
      before = sample.t;
    }
  }

  #placed(sample, stimulus) {
    const view = this.views.at(sample.t);
    return sample.x !== null && view?.stimulus === stimulus ? view.onStimulus(sample) : null;
  }
}
