// The video, image or blank screen under the layers.

import { byId } from "./dom.js";
import { followFrames } from "./video-frames.js";

const JUMP_S = 0.5;
const RATES = [0.1, 8]; // outside these, step from frame to frame

export class Picture {
  #video = byId("video");
  #image = byId("image");
  #presented = null;
  failed = false;

  constructor(onFrame) {
    followFrames(this.#video, (time) => {
      this.#presented = time;
      onFrame();
    });
    this.#video.onerror = this.#image.onerror = () => (this.failed = true);
  }

  load({ kind }) {
    const query = new URLSearchParams(location.search);
    query.set("load", Date.now()); // a new session may have another stimulus at the same address
    this.#presented = null;
    this.failed = false;
    if (kind) (kind === "video" ? this.#video : this.#image).src = `/stimulus?${query}`;
  }

  /** Steers towards the aim, and gives the time of what is on the screen now. */
  follow(aim) {
    const [video, image] = [this.#video, this.#image];
    byId("picture").style.setProperty("--shape", aim.size[0] / aim.size[1]);
    video.hidden = aim.kind !== "video" || this.failed;
    image.hidden = aim.kind !== "image" || this.failed;
    if (video.hidden) video.pause();
    else if (video.readyState && !video.seeking) this.#steer(aim);
    return video.hidden || this.#presented === null ? aim.time : this.#presented + 0.5 / aim.fps;
  }

  /** Whether new frames are coming by themselves. */
  get playing() {
    return !this.#video.paused && !this.#video.seeking;
  }

  #steer({ time, rate, fps }) {
    const video = this.#video;
    const late = time - video.currentTime;
    const smooth = rate >= RATES[0] && rate <= RATES[1];
    if (!smooth) video.pause();
    if (Math.abs(late) > (smooth ? JUMP_S * Math.max(rate, 1) : 0.5 / fps)) {
      video.currentTime = time;
    } else if (smooth) {
      const wanted = rate * (Math.abs(late) < 0.05 ? 1 : late > 0 ? 1.2 : 0.8);
      if (video.playbackRate !== wanted) video.playbackRate = wanted;
      // A pause may overtake the start, which rejects it. Playing an ended video would rewind it.
      if (video.paused && !video.ended) video.play().catch(() => {});
    }
  }
}
