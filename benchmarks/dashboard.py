"""The dashboard's drawing time and memory, in headless Chromium, with 50 real viewers and every layer on."""

import sys
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from common import Row

sys.path += [str(Path(__file__).resolve().parent.parent / folder) for folder in ("tests", "scripts")]

from browser import chromium
from product import GEOMETRY, Running

TARGET_MS = 8
MARK_S = 19  # just before the video's end, when the page holds the most
REPEATS = 10

# Reading a pixel back makes the browser finish painting, which it would otherwise do after the timing.
TIME_DRAWING = """async (until) => {
  const { drawStage, drawPanels } = await import("/pages/dashboard.js");
  const timed = (draw, ...canvases) => {
    const start = performance.now();
    draw();
    for (const id of canvases) document.getElementById(id).getContext("2d").getImageData(0, 0, 1, 1);
    return performance.now() - start;
  };
  const [stage, all] = [[], []];
  for (let k = 0; document.getElementById("replay-seek").valueAsNumber < until; k++) {
    await new Promise(requestAnimationFrame);
    if (k % 12) stage.push(timed(drawStage, "overlay"));
    else all.push(timed(drawStage, "overlay") + timed(drawPanels, "timeline", "anglestar"));
  }
  return [stage, all];
}"""
PASS = """async (mark) => {
  const position = () => document.getElementById("replay-seek").valueAsNumber;
  while (position() >= mark) await new Promise(requestAnimationFrame);
  while (position() < mark) await new Promise(requestAnimationFrame);
}"""


def measure(data: Path) -> list[Row]:
    options = [*GEOMETRY, "--fps", 29.97, "--video-start", 0, "--loop", "--wait-for-client"]
    with chromium() as browser, Running("run", data / "gazecom" / "street", *options) as product:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"http://{urlsplit(product.url).netloc}/")
        for switch in page.locator("#layers input").all():
            switch.check()
        page.get_by_text("50 viewers", exact=True).wait_for()
        stage, with_charts = page.evaluate(TIME_DRAWING, MARK_S)

        tools, heaps = page.context.new_cdp_session(page), []
        page.get_by_label("Speed").select_option("4")
        for _ in range(REPEATS):
            page.evaluate(PASS, MARK_S)
            tools.send("HeapProfiler.collectGarbage")
            heaps.append(tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6)

    times = stage + with_charts
    slow, half = np.percentile(times, 95), REPEATS // 2
    early, late = np.median(heaps[:half]), np.median(heaps[half:])
    return [
        (
            "Dashboard frame, 50 real viewers, all layers, no GPU",
            f"{np.median(times):.1f} ms, 95th percentile {slow:.1f} ms",
            f"target {TARGET_MS} ms",
            f"{slow / TARGET_MS:.2f} of the target",
            slow < TARGET_MS,
        ),
        (
            f"Dashboard's JavaScript heap over {REPEATS} repeats of that replay",
            f"{late:.1f} MB in the last {half}",
            f"{early:.1f} MB in the first {half}",
            f"{late / early:.2f}x (target at most 1.1x)",
            late / early <= 1.1,
        ),
    ]
