"""The dashboard in a real browser, on the real product."""

import json
import re
import subprocess
import time
from urllib.parse import urlsplit

import av
import numpy as np
import pytest
from playwright.sync_api import expect
from product import COMMAND, GEOMETRY, Running, scanpath, write_audience
from websockets.sync.client import connect

pytestmark = pytest.mark.chromium
expect.set_options(timeout=60_000)

FRAMES = [*GEOMETRY, "--fps", 25, "--video-start", 0]
MARKUP = "<img src=x onerror=alert(1)><b>bold"
FIRST_COLOUR = [0x56, 0xB4, 0xE9]

# The centre of the pixels of one colour in the overlay or the video, as shares of its place on the page.
CENTRE = """([id, colour, slack]) => {
  const source = document.getElementById(id);
  const [width, height] = [source.clientWidth, source.clientHeight];
  const pen = new OffscreenCanvas(width || 1, height || 1).getContext("2d");
  pen.drawImage(source, 0, 0, width, height);
  const { data } = pen.getImageData(0, 0, width || 1, height || 1);
  let [x, y, count] = [0, 0, 0];
  for (let k = 0; k < width * height; k++) {
    if (data[4 * k + 3] < 250 || colour.some((value, c) => Math.abs(data[4 * k + c] - value) > slack)) continue;
    [x, y, count] = [x + (k % width) + 0.5, y + Math.floor(k / width) + 0.5, count + 1];
  }
  return count ? [x / count / width, y / count / height] : null;
}"""


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def address(product):
    return f"http://{urlsplit(product.url).netloc}/"


def dot(page, colour=FIRST_COLOUR):
    return page.evaluate(CENTRE, ["overlay", colour, 2])


def next_message(feed, kind, wanted=lambda message: True):
    while True:
        for message in json.loads(feed.recv(60)):
            if message["type"] == kind and wanted(message):
                return message


def steady(x, y, seconds=120):
    t = np.arange(seconds * 50) / 50
    return np.column_stack([t, np.full_like(t, x), np.full_like(t, y)])


def square_at(frame):
    """In a 320x240 video. It jumps at every frame, so a neighbouring frame's gaze is far from it."""
    return 20 + frame * 70 % 280, 20 + frame * 30 % 200


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("stimulus") / "square.avi"
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 5, width=320, height=240)
        for frame in range(300):
            (x, y), picture = square_at(frame), np.zeros((240, 320, 3), np.uint8)
            picture[y - 8 : y + 8, x - 8 : x + 8] = 255
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())
    return path


def test_gaze_is_drawn_on_what_was_looked_at_in_the_frame_shown(new_page, tmp_path, video):
    t = np.arange(6000) / 100
    x, y = square_at(np.arange(6000) // 20)
    write_audience(tmp_path, anna=np.column_stack([t + 1000, 500 + 2 * x, 100 + 2 * y]))
    stimulus = ["--video", video, "--stimulus-rect", "500,100,640,480", "--video-start", 1000]
    with Running("run", tmp_path, *GEOMETRY, *stimulus, "--wait-for-client") as product:
        page = new_page(address(product))
        for position in (0, 31, 12):
            page.get_by_label("Position in the replay").fill(str(position))
            until(lambda start=position: start + 0.5 < page.evaluate("video.currentTime") < start + 10)
            page.get_by_role("button", name="Pause").click()
            expect(page.locator("#status")).to_have_text("Replay, paused")

            def settled():
                before = page.inner_text("#caption")
                page.wait_for_timeout(250)
                seen = dot(page), page.evaluate(CENTRE, ["video", [255, 255, 255], 60])
                still = page.evaluate("video.paused && !video.seeking") and before == page.inner_text(
                    "#caption"
                )
                # On a busy machine, the layers can be drawn well after the video has stopped.
                drawn = None not in seen and np.abs(np.subtract(*seen)).max() < 1 / 320
                return still and drawn and (seen, before)

            (gaze, _), caption = until(settled)
            if frame := re.search(r"frame (\d+)", caption):
                assert np.multiply(gaze, (320, 240)) == pytest.approx(square_at(int(frame[1])), abs=0.5)
            assert page.locator("#video").bounding_box() == page.locator("#overlay").bounding_box()
            page.get_by_role("button", name="Play").click()


def test_controls_change_the_feed_and_markup_stays_text(new_page, tmp_path):
    rows = "".join(f"{MARKUP},{t},{x},{y}\n" for t, x, y in scanpath(120, rate_hz=100))
    (tmp_path / "gaze.csv").write_text(f"viewer,t,x,y\n{rows}")
    with (
        Running("run", tmp_path / "gaze.csv", "--viewer-column", "viewer", *FRAMES) as product,
        connect(f"{product.url}?types=settings,clusters,marker,replay,reset", max_queue=None) as feed,
    ):
        page = new_page(address(product))
        expect(page.locator("#recording")).to_have_text("Not recording")
        window = page.get_by_label("Window, s")
        expect(window).to_have_value("30")
        window.fill("7")
        window.press("Enter")
        assert next_message(feed, "settings")["settings"]["clusters"]["window_s"] == 7
        next_message(feed, "clusters", lambda clusters: clusters["window_s"] == 7)
        page.get_by_label("Directed").uncheck()
        assert next_message(feed, "settings")["settings"]["clusters"]["directed"] is False

        window.fill("-1")
        feed.send(json.dumps({"type": "configure", "clusters": {"min_size": 2}}))
        expect(page.get_by_label("Least size")).to_have_value("2")
        expect(window).to_have_value("-1")  # another's change leaves what is being typed
        window.press("Enter")
        expect(page.locator("#refusal")).to_contain_text("window_s")
        expect(window).to_have_value("7")

        page.get_by_label("Marker text").fill(MARKUP)
        page.keyboard.press("Enter")
        assert next_message(feed, "marker")["text"] == MARKUP
        page.locator("#viewers button").click()
        for place in ("#log", "#viewers", "#caption"):
            expect(page.locator(place)).to_contain_text(MARKUP)
        assert page.locator("b, img:not(#image)").count() == 0

        page.get_by_label("Speed").select_option("2")
        next_message(feed, "replay", lambda replay: replay["speed"] == 2)
        page.get_by_role("button", name="Pause").click()
        next_message(feed, "replay", lambda replay: not replay["playing"])
        page.get_by_label("Position in the replay").fill("100")
        next_message(feed, "replay", lambda replay: replay["position"] == 100)
        expect(page.locator("#advice")).to_contain_text("Press Play")
        until(lambda: dot(page) is None)  # the overlay is redrawn after the panels


def test_the_page_recovers_from_a_restart_and_says_when_the_session_has_ended(new_page, tmp_path):
    before = write_audience(tmp_path / "before", anna=steady(320, 540))
    after = write_audience(tmp_path / "after", ben=steady(960, 180))
    with Running("run", before, *GEOMETRY) as product:
        page = new_page(address(product))
        assert np.multiply(until(lambda: dot(page)), (1280, 720)) == pytest.approx((320, 540), abs=1)
    expect(page.locator("#advice")).to_contain_text("No connection")
    expect(page.get_by_role("button", name="Add marker")).to_be_disabled()

    with subprocess.Popen(
        [*COMMAND, "run", after, *GEOMETRY, "--port", str(urlsplit(product.url).port)]
    ) as again:
        try:
            expect(page.locator("#viewers .name")).to_have_text(["ben"])
            assert np.multiply(until(lambda: dot(page)), (1280, 720)) == pytest.approx((960, 180), abs=1)
            expect(page.locator("#advice")).to_be_hidden()
            page.get_by_label("Position in the replay").fill("119.5")
            expect(page.locator("#status")).to_contain_text("Ended")
        finally:
            again.kill()


def test_among_100_viewers_trouble_stands_out_and_one_can_be_isolated(new_page, tmp_path):
    viewers = {f"v{k:03}": steady(100 + 10 * k, 360, 60) for k in range(100)}
    viewers["v041"] = np.delete(viewers["v041"], np.s_[25:2900], axis=0)
    viewers["v098"][25:, 1:] = np.nan
    with Running("run", write_audience(tmp_path, **viewers), *FRAMES, "--wait-for-client") as product:
        page = new_page(address(product), height=660)
        expect(page.locator("#trouble")).to_have_text("⚠ 2 viewers · v041: silent · v098: eyes lost")
        expect(page.locator("#viewers .bad .name")).to_have_text(["v041", "v098"])
        assert page.evaluate("viewers.scrollHeight <= viewers.clientHeight")

        page.locator("#viewers button").first.focus()
        for key in ["ArrowDown"] * 7 + ["Enter"]:
            page.keyboard.press(key)
        expect(page.locator("#caption")).to_contain_text("Only v007")
        assert np.multiply(dot(page), (1280, 720)) == pytest.approx((170, 360), abs=1)
        page.keyboard.press("1")
        assert dot(page) is None
        page.keyboard.press("Escape")
        expect(page.locator("#caption")).not_to_contain_text("Only")


def test_a_live_session_steers_the_players_and_follows_each_viewers_stimulus(new_page, tmp_path, video):
    options = ["--video", video, "--stimulus-rect", "fit", "--record", tmp_path / "session.mcap"]
    with (
        Running("run", "pointer://", *GEOMETRY, *options) as product,
        connect(f"{product.url}?types=programme", max_queue=None) as feed,
        connect(f"{product.url}/watch?viewer=anna", max_queue=None) as player,
    ):
        page = new_page(address(product))
        expect(page.locator("#advice")).to_contain_text("No gaze yet")
        expect(page.locator("#recording")).to_have_text(f"● Recording to {tmp_path / 'session.mcap'}")
        page.get_by_label("Participant's name").fill("anna")
        page.keyboard.press("Enter")
        expect(page.get_by_label("Participant's link")).to_have_value(f"{address(product)}watch?viewer=anna")
        page.get_by_label("Position in the participants' video").fill("20")
        assert next_message(feed, "programme")["position"] == 20
        page.get_by_role("button", name="Play").click()
        assert next_message(feed, "programme")["playing"]

        def looks_at(x, y):
            player.send(json.dumps({"type": "ping"}))
            sample = [next_message(player, "reply")["t"], 0.25, 0.25]
            player.send(json.dumps({"type": "pointer", "screen": [1280, 720], "samples": [sample]}))
            return dot(page) == pytest.approx([x, y], abs=0.003)

        until(lambda: looks_at((320 - 160) / 960, 0.25))
        start = {"action": "start", "stimulus": "poster", "size": [100, 100], "rect": [0, 0, 400, 400]}
        feed.send(json.dumps({"type": "playback", **start}))
        until(lambda: looks_at(320 / 400, 180 / 400))
        expect(page.locator("#caption")).to_contain_text("poster")
        expect(page.locator("#video")).to_be_hidden()
