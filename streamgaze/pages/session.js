// What the feed has said so far. Every collection is bounded.

import { VIEWER_COLOURS } from "./paint.js";
import { Series } from "./series.js";
import { Viewer } from "./viewer.js";

const KEPT = { frames: 20000, shares: 2000, stimuli: 20, markers: 500, log: 100 };

export class Session {
  viewers = new Map();
  stimuli = new Map();
  programmes = new Map();
  markers = [];
  log = [];
  replay = null;
  recording = null;
  end = null;

  /** From the `session` message. */
  constructor({ settings, stimulus, offer, viewers, state }) {
    Object.assign(this, { settings, media: stimulus, offer });
    for (const name of viewers) this.viewer(name);
    for (const message of state) this.take(message);
  }

  viewer(name) {
    if (!this.viewers.has(name)) {
      this.viewers.set(name, new Viewer(name, VIEWER_COLOURS[this.viewers.size % VIEWER_COLOURS.length]));
    }
    return this.viewers.get(name);
  }

  /** The results for one stimulus. Those of the one longest without news make room. */
  #results(name) {
    const results = this.stimuli.get(name) ?? {
      frames: new Series(KEPT.frames),
      shares: new Series(KEPT.shares),
      clusters: null,
      moments: new Map(),
    };
    this.stimuli.delete(name);
    this.stimuli.set(name, results);
    if (this.stimuli.size > KEPT.stimuli) this.stimuli.delete(this.stimuli.keys().next().value);
    return results;
  }

  take(message) {
    switch (message.type) {
      case "gaze":
        return this.viewer(message.viewer).addGaze(message);
      case "fixation_start":
      case "fixation":
      case "pursuit":
        return this.viewer(message.viewer).addFixation(message);
      case "merged_saccade":
        return this.viewer(message.viewer).addSaccade(message);
      case "view":
        return this.viewer(message.viewer).addView(message);
      case "quality":
        return this.viewer(message.viewer).addQuality(message);
      case "frame":
        return this.#results(message.stimulus).frames.add(message);
      case "area_share": {
        const { shares } = this.#results(message.stimulus);
        if (message.frame === null) shares.items.length = 0; // without frames, only the present is shown
        return shares.add(message);
      }
      case "key_moment":
      case "scatter_peak": {
        const { moments } = this.#results(message.stimulus);
        if (moments.set(message.id, message).size > KEPT.markers) moments.delete(moments.keys().next().value);
        return;
      }
      case "moments_reset":
        return this.#results(message.stimulus).moments.clear();
      case "clusters":
        this.#results(message.stimulus).clusters = message;
        return;
      case "marker":
        keep(this.markers, message, KEPT.markers);
        return keep(this.log, message, KEPT.log);
      case "notice":
        return keep(this.log, message, KEPT.log);
      case "programme":
        if (message.viewer === null) this.programmes.clear();
        return this.programmes.set(message.viewer, message);
      case "reset":
        return this.#reset(message);
      case "settings":
        this.settings = message.settings;
        return;
      case "replay":
      case "recording":
      case "end":
        this[message.type] = message;
    }
  }

  /** A marker's stimulus and video time, once a view tells them. They outlast that view. */
  placeOf(marker, lead) {
    // A replay stamps everyone's markers on its first viewer's clock.
    const shared = this.offer.live ? lead : this.viewers.values().next().value;
    const view = (this.viewers.get(marker.viewer) ?? shared)?.views.at(marker.t);
    if (view?.timed) marker.place = { stimulus: view.stimulus, time: view.videoTime(marker.t) };
    return marker.place;
  }

  #reset(message) {
    const sought = message.reason === "seek";
    this.stimuli.clear();
    for (const viewer of this.viewers.values()) {
      if (sought || viewer.quality?.state !== "ended") viewer.forgetGaze(); // a cohort's past stands
      if (sought) viewer.views.items.length = 0;
    }
    if (sought) this.markers = [];
    else keep(this.log, { ...message, level: "info" }, KEPT.log);
  }
}

function keep(list, item, limit) {
  if (list.push(item) > limit) list.shift();
}
