// What the canvases share. The hues are Okabe and Ito's, which most colour-blind people can tell apart.

export const SKY = "#56b4e9";
export const ORANGE = "#e69f00";
export const YELLOW = "#f0e442";
export const VIEWER_COLOURS = [SKY, ORANGE, "#009e73", YELLOW, "#cc79a7", "#d55e00", "#0072b2"];
export const INK = "#e4e7ec";
export const QUIET = "#a0a8b5";
export const LINE = "#39404b";
export const SHADOW = "#000000b0";
export const TURN = 2 * Math.PI;

const sizes = new WeakMap();
const observer = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) sizes.set(target, contentRect);
});

/** An emptied canvas, to be drawn on in CSS pixels. */
export function surface(canvas) {
  if (!sizes.get(canvas)?.width) {
    sizes.set(canvas, canvas.getBoundingClientRect());
    observer.observe(canvas);
  }
  const { width, height } = sizes.get(canvas);
  const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(across / width, down / height);
  pen.font = "11px system-ui, sans-serif";
  return { pen, width, height };
}

export function stroke(pen, colour, width = 1) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

export function fill(pen, colour) {
  pen.fillStyle = colour;
  pen.fill();
}

export function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, TURN);
}

export function line(pen, x0, y0, x1, y1, colour, width = 1) {
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  stroke(pen, colour, width);
}

export function label(pen, text, x, y, colour = QUIET, align = "left") {
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}
