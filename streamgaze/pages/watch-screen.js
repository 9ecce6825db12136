// From the page's pixels to shares of the screen.

/** A point of the page, as shares of the screen's width and height. */
export function onScreen(x, y) {
  const { left, top, zoom } = pagePlace();
  return [(left + x * zoom) / screen.width, (top + y * zoom) / screen.height];
}

/** An element's x, y, width and height, as shares of the screen. */
export function boxOnScreen(element) {
  const box = element.getBoundingClientRect();
  const [left, top] = onScreen(box.left, box.top);
  const [right, bottom] = onScreen(box.right, box.bottom);
  return [left, top, right - left, bottom - top];
}

function pagePlace() {
  const zoom = screen.width / innerWidth;
  const spare = screen.height - innerHeight * zoom; // in full screen, the strip beside a camera notch
  const whole = Math.abs(spare) <= zoom && outerWidth >= screen.width;
  if (document.fullscreenElement || whole) return { left: 0, top: whole ? 0 : spare, zoom };
  // Browsers do not tell where the page lies in a window. Assume equal borders, toolbars on top and no zoom.
  const border = Math.max(outerWidth - innerWidth, 0) / 2;
  return {
    left: screenX - monitorStart(screen.left, screen.availLeft, screen.width) + border,
    top: screenY - monitorStart(screen.top, screen.availTop, screen.height) + outerHeight - innerHeight - border,
    zoom: 1,
  };
}

/** Where this monitor starts on the desktop. A small offset of the free area is only a task bar. */
function monitorStart(stated, free = 0, length) {
  return stated ?? (free > 0 && free < length / 4 ? 0 : free);
}
