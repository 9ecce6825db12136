// The canvas over the stimulus, and the switches of its layers.

import { byId, element } from "./dom.js";
import { LAYERS } from "./layers.js";
import { surface } from "./paint.js";

export class Stage {
  #canvas = byId("overlay");
  #switches = LAYERS.map(({ on }) => element("input", { type: "checkbox", checked: on }));

  constructor() {
    const labels = LAYERS.map(({ name }, place) => {
      const key = element("kbd", { ariaHidden: "true" }, String(LAYERS.length - place));
      return element("label", {}, this.#switches[place], name, key);
    });
    byId("layers").append(...labels.reverse());
  }

  /** Layers count from 1, at the top. */
  toggle(number) {
    this.#switches[LAYERS.length - number]?.click();
  }

  draw(scene) {
    const stage = surface(this.#canvas);
    stage.scale = stage.width / scene.size[0];
    LAYERS.forEach((layer, place) => {
      if (!this.#switches[place].checked) return;
      stage.pen.save();
      layer.draw(stage, scene);
      stage.pen.restore();
    });
  }
}
