// A heat map: weights summed on a coarse grid, blurred and coloured.

const COLUMNS = 96;
const BLUR = [1, 6, 15, 20, 15, 6, 1];

export class Heat {
  #canvas = document.createElement("canvas");
  #colours = new Uint32Array(256);
  #rows = 0;
  #cells;
  #spare;
  #pixels;
  #scale;

  /** `stops` are RGBA colours from cold to hot. */
  constructor(stops) {
    const bytes = new Uint8ClampedArray(this.#colours.buffer);
    for (let k = 0; k < bytes.length; k++) {
      const place = ((k >> 2) / 256) * (stops.length - 1);
      const [low, high] = [0, 1].map((step) => stops[Math.floor(place) + step][k % 4]);
      bytes[k] = low + (high - low) * (place % 1);
    }
  }

  clear([width, height]) {
    const rows = Math.min(Math.max(Math.round((COLUMNS * height) / width), 1), 4 * COLUMNS);
    if (rows !== this.#rows) {
      [this.#canvas.width, this.#canvas.height, this.#rows] = [COLUMNS, rows, rows];
      [this.#cells, this.#spare] = [0, 1].map(() => new Float32Array(COLUMNS * rows));
      this.#pixels = new ImageData(COLUMNS, rows);
    }
    this.#cells.fill(0);
    this.#scale = [COLUMNS / width, rows / height];
  }

  add(x, y, weight) {
    const column = Math.floor(x * this.#scale[0]);
    const row = Math.floor(y * this.#scale[1]);
    if (column >= 0 && column < COLUMNS && row >= 0 && row < this.#rows) this.#cells[row * COLUMNS + column] += weight;
  }

  addLine({ x0, y0, x1, y1 }) {
    const steps = Math.min(Math.ceil(Math.hypot(x1 - x0, y1 - y0) * this.#scale[0]), 4 * COLUMNS);
    for (let k = 0.5; k < steps; k++) this.add(x0 + ((x1 - x0) * k) / steps, y0 + ((y1 - y0) * k) / steps, 1);
  }

  /** The hottest cell gets the last colour. `contrast` below 1 brings out the cooler ones. */
  draw({ pen, width, height }, contrast) {
    const cells = this.#cells;
    blur(cells, this.#spare, COLUMNS, this.#rows);
    blur(this.#spare, cells, this.#rows, COLUMNS);
    let peak = 0;
    for (let k = 0; k < cells.length; k++) peak = Math.max(peak, cells[k]);
    if (!peak) return;
    const pixels = new Uint32Array(this.#pixels.data.buffer);
    for (let k = 0; k < cells.length; k++) {
      pixels[k] = cells[k] ? this.#colours[Math.floor(255 * (cells[k] / peak) ** contrast)] : 0;
    }
    this.#canvas.getContext("2d").putImageData(this.#pixels, 0, 0);
    pen.drawImage(this.#canvas, 0, 0, width, height);
  }
}

/** Blurs along the rows, and transposes. */
function blur(from, to, columns, rows) {
  to.fill(0);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const value = from[row * columns + column];
      if (!value) continue;
      const last = Math.min(column + 3, columns - 1);
      for (let k = Math.max(column - 3, 0); k <= last; k++) to[k * rows + row] += value * BLUR[k - column + 3];
    }
  }
}
