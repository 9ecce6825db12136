// Players follow a programme, and say what is really on the screen: `seen` is { t, position, playing }.

import { followFrames } from "./video-frames.js";

const INTO_FRAME_S = 1e-4; // or rounding could name the frame before
const JUMP_ABOVE_S = 0.25; // a smaller error is made up by playing a little faster or slower
const NUDGE_ABOVE_S = 0.012;
const NUDGE_UNTIL_S = 0.003;
const MOST_NUDGE = 0.1;
const FIRST_LEAD_S = 0.3;
const LONGEST_LEAD_S = 5;

export function positionAt({ t, position, playing }, time) {
  return position + (playing ? Math.max(time - t, 0) : 0);
}

export class ImagePlayer {
  element = new Image();
  seen = null;

  /** The image is up only while the programme plays. */
  follow(programme, now) {
    const loaded = this.element.complete && this.element.naturalWidth > 0;
    this.visible = Boolean(programme?.playing) && now >= programme.t && loaded;
    const position = programme ? positionAt(programme, now) : 0;
    this.seen = { t: now, position, playing: this.visible && !document.hidden };
  }
}

export class VideoPlayer {
  element = document.createElement("video");
  seen = null;
  #clock;
  #frame = null; // the newest on the screen
  #startedAt = null; // since when it has been running
  #cued = null; // where it was last sent, while it waits there
  #lead = FIRST_LEAD_S;

  constructor(clock) {
    this.#clock = clock;
    Object.assign(this.element, { preload: "auto", playsInline: true, disablePictureInPicture: true });
    followFrames(this.element, (time, ms) => (this.#frame = { ms, position: time + INTO_FRAME_S }));
  }

  follow(programme, now) {
    const video = this.element;
    this.visible = Boolean(programme);
    if (!programme || document.hidden || !video.readyState) video.pause();
    else if (!programme.playing || now < programme.t) this.#cue(programme.position);
    else this.#keepUp(positionAt(programme, now));
    this.#look(now);
  }

  #cue(position) {
    const video = this.element;
    video.pause();
    if (position !== this.#cued) video.currentTime = Math.min(position + INTO_FRAME_S, video.duration);
    this.#cued = position;
  }

  #keepUp(target) {
    const video = this.element;
    const ahead = video.currentTime - target;
    if (target > video.duration + JUMP_ABOVE_S) {
      if (!video.ended) this.#cue(video.duration);
    } else if (video.seeking || video.readyState < video.HAVE_FUTURE_DATA) {
      // It is still fetching.
    } else if (video.ended) {
      if (ahead > JUMP_ABOVE_S + this.#lead) this.#cue(target + this.#lead);
    } else if (ahead < -JUMP_ABOVE_S || ahead > JUMP_ABOVE_S + (video.paused ? this.#lead : 0)) {
      // Wait further on for the programme to come by. A seek that took too long needs a longer lead.
      this.#lead = video.paused && this.#cued !== null ? Math.min(2 * this.#lead, LONGEST_LEAD_S) : FIRST_LEAD_S;
      this.#cue(target + this.#lead);
    } else if (!video.paused) {
      this.#nudge(ahead);
    } else if (ahead < NUDGE_UNTIL_S) {
      this.#cued = null;
      video.play().catch(() => {}); // a pause may overtake it, and `seen` tells the outcome
    }
  }

  #nudge(ahead) {
    const video = this.element;
    const bound = video.playbackRate === 1 ? NUDGE_ABOVE_S : NUDGE_UNTIL_S;
    const change = Math.sign(ahead) * Math.min(Math.ceil(Math.abs(ahead) * 100) * 0.03, MOST_NUDGE);
    const rate = Math.abs(ahead) > bound ? 1 - change : 1;
    if (rate !== video.playbackRate) video.playbackRate = rate;
  }

  #look(now) {
    const video = this.element;
    const stalled = video.seeking || video.readyState < video.HAVE_FUTURE_DATA;
    const playing = !(video.paused || video.ended || video.error || stalled);
    this.#startedAt = playing ? (this.#startedAt ?? now) : null;
    const t = this.#frame && this.#clock.at(this.#frame.ms);
    if (!playing) this.seen = { t: now, position: this.#frame?.position ?? 0, playing };
    else if (t > this.#startedAt) this.seen = { t, position: this.#frame.position, playing };
    else this.seen = { t: now, position: video.currentTime, playing }; // still on the frame that it waited at
  }
}
