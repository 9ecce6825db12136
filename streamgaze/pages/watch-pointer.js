// The pointer as gaze, at a steady rate however it moves.

import { onScreen } from "./watch-screen.js";

const STEP_MS = 1000 / 60;
const LONGEST_FILL_MS = 100; // a longer hold-up is left as a gap
const PER_COMMAND = 2; // leaves room for reports within the feed's limit on commands

export class PointerGaze {
  #place = null;
  #due = 0;
  #samples = [];
  // Read once, as another size would make another viewer.
  #screen = [screen.width, screen.height].map((side) => Math.round(side * devicePixelRatio));

  constructor() {
    for (const kind of ["pointermove", "pointerdown"]) {
      addEventListener(kind, (event) => (this.#place = [event.clientX, event.clientY]));
    }
    document.documentElement.addEventListener("pointerleave", () => (this.#place = null));
  }

  sendDue(connection, clock) {
    const now = performance.now();
    if (now - this.#due > LONGEST_FILL_MS) [this.#due, this.#samples] = [now, []];
    for (; this.#due <= now; this.#due += STEP_MS) {
      const place = this.#place && !document.hidden ? onScreen(...this.#place) : [null, null];
      this.#samples.push([clock.at(this.#due), ...place]);
    }
    if (this.#samples.length < PER_COMMAND) return;
    connection.send({ type: "pointer", screen: this.#screen, samples: this.#samples.splice(0) });
  }
}
