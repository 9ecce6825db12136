"""Drawing areas on the real dashboard, and analysing the recording."""

from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from product import GEOMETRY, Running, scanpath, streamgaze, table, write_audience

pytestmark = pytest.mark.chromium
expect.set_options(timeout=60_000)

MARKUP = "<img src=x onerror=alert(1)>"
SPY = """() => {
  const write = CanvasRenderingContext2D.prototype.fillText;
  window.written = new Set();
  CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
    written.add(text);
    write.call(this, text, ...rest);
  };
}"""


def test_areas_are_drawn_moved_removed_and_recorded(new_page, tmp_path):
    files = write_audience(tmp_path / "files", a=scanpath(200, rate_hz=100))
    path = tmp_path / "r.mcap"
    with Running("run", files, *GEOMETRY, "--fps", 25, "--record", path) as product:
        page = new_page(f"http://{urlsplit(product.url).netloc}/")
        page.evaluate(SPY)
        page.wait_for_function("() => written.has('a')")
        rows = page.locator("#area-list li")

        def move(x, y):
            box = page.locator("#overlay").bounding_box()
            page.mouse.move(box["x"] + x / 1280 * box["width"], box["y"] + y / 720 * box["height"])

        def drag(start, end):
            move(*start)
            page.mouse.down()
            move(*end)
            page.mouse.up()

        page.get_by_label("Area name").fill(MARKUP)
        page.get_by_role("button", name="Draw", exact=True).click()
        drag((600, 500), (100, 100))
        expect(rows.locator(".name")).to_have_text([MARKUP])
        page.wait_for_function("text => written.has(text)", arg=f"{MARKUP} · 100%")
        page.wait_for_function("text => written.has(text)", arg=f"{MARKUP} · 0%")
        rows.locator(".name").click()
        drag((700, 200), (1200, 600))
        expect(rows).to_contain_text("2 keys")

        page.get_by_label("Area shape").select_option("polygon")
        for corner in [(100, 600), (300, 400), (500, 600), (100, 600)]:
            drag(corner, corner)
        expect(rows).to_have_count(2)
        page.get_by_label("Area shape").select_option("ellipse")
        drag((50, 50), (200, 200))
        page.get_by_label("Remove area 2").press("Enter")
        expect(rows).to_have_count(2)

        page.get_by_label("Area name").fill("area 1")
        page.get_by_role("button", name="Draw", exact=True).click()
        drag((50, 50), (200, 200))  # the ellipse that is still chosen cannot be a polygon's key frame
        expect(page.locator("#refusal")).to_contain_text("needs box")
        assert page.locator("#areas img").count() == 0
        product.interrupt()
        product.wait()

    streamgaze("analyze", path, "--out", tmp_path / "out")
    shapes = table(tmp_path / "out", "area_shapes")
    assert [row["area"] for row in shapes] == [MARKUP, MARKUP, "area 1"]
    drawn = [
        [(100, 100), (600, 100), (600, 500), (100, 500)],
        [(700, 200), (1200, 200), (1200, 600), (700, 600)],
        [(100, 600), (300, 400), (500, 600)],
    ]
    for row, corners in zip(shapes, drawn, strict=True):
        points = np.array([point.split() for point in row["points"].split(";")], float)
        assert points == pytest.approx(np.array(corners), abs=3)
