import io
import json
import subprocess
import time
from contextlib import contextmanager
from fractions import Fraction
from urllib.parse import urlsplit

import av
import numpy as np
import pytest
from films import number_in, numbered, write_film
from PIL import Image
from product import COMMAND, TEXT, Running
from websockets.sync.client import connect

from streamgaze.media.writing import SOUND_HZ, write_video

pytestmark = pytest.mark.chromium

REHEARSAL = ("run", "pointer://", "--screen-size", "40x22.5", "--distance", "60", "--no-record")
FRAMES = 1000  # 40 s, for a page on a busy machine to catch up in. The stripes count to 255 and start again.

# The stripes of the frame that the video element holds, with the time, over a second or so.
SAMPLE_FRAMES = """async () => {
  const video = document.querySelector("video"), seen = [];
  const pen = new OffscreenCanvas(64, 1).getContext("2d", { willReadFrequently: true });
  while (seen.length < 25) {
    const shown = await new Promise((done) => video.requestVideoFrameCallback((_, frame) => done(frame)));
    pen.drawImage(video, 0, 0, 64, 1);
    const row = [...pen.getImageData(0, 0, 64, 1).data].filter((_, n) => n % 4 === 0);
    seen.push([(Date.now() - performance.now() + shown.expectedDisplayTime) / 1000, row]);
  }
  return seen;
}"""


class Experimenter:
    def __init__(self, socket):
        self.socket, self.latest, self.views = socket, {}, []

    def until(self, test):
        deadline = time.monotonic() + 30
        while not test():
            assert time.monotonic() < deadline, self.latest
            for message in json.loads(self.socket.recv(30)):
                self.latest[message["type"], message.get("viewer")] = message
                self.views += [message] * (message["type"] == "view")

    def ask(self, kind, **fields):
        self.latest.pop(("reply", None), None)
        self.socket.send(json.dumps({"type": kind, "id": 1, **fields}))
        self.until(lambda: ("reply", None) in self.latest)
        assert self.latest["reply", None]["ok"], self.latest["reply", None]
        return self.latest["reply", None]

    def sees(self, viewer, test):
        self.until(lambda: (view := self.latest.get(("view", viewer))) and test(view))
        return self.latest["view", viewer]

    def sees_frame(self, viewer, frame):
        return self.sees(viewer, lambda v: not v["playing"] and int(v["position"] * 25) == frame)

    def join(self, new_page, viewer, width=400, height=300):
        page = new_page(self.ask("link", viewer=viewer)["text"], width, height)
        page.click("#enter")
        self.sees(viewer, lambda view: view["stimulus"] and view["screen"] == [width, height])
        return page


@contextmanager
def session(*flags):
    with (
        Running(*REHEARSAL, *flags) as product,
        connect(product.url, proxy=None, max_queue=None, close_timeout=0) as socket,
    ):
        yield Experimenter(socket)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return write_film(tmp_path_factory.mktemp("film") / "film.mp4", range(FRAMES), "libx264", g="12")


@pytest.fixture(scope="module")
def shared_lab(film):
    # 127.1 is loopback to the system, but not by its spelling, so the rules for other addresses apply.
    with session("--video", film, "--host", "127.1") as experimenter:
        yield experimenter


@pytest.fixture
def lab(shared_lab):
    shared_lab.ask("watch", playing=False, position=0)
    return shared_lab


def on_screen(page, view):
    """The number in a screenshot, read where the page said that the picture lies."""
    left, top, width, height = map(round, view["rect"])
    pixels = np.array(Image.open(io.BytesIO(page.screenshot())).convert("L"))
    return number_in(pixels[top + height // 2, left : left + width])


def reported(views, viewer, t):
    view = [view for view in views if view["viewer"] == viewer and (view["t"] or 0) <= t][-1]
    return view["position"] + (t - view["t"]) * view["playing"]


def assert_in_step(lab, pages):
    """While playing, each page's frames are the programme's and those that it reported."""
    programme = lab.latest["programme", None]
    for viewer, page in pages.items():
        lab.sees(viewer, lambda view: view["playing"])
        while True:  # it may first have to catch up
            frames = page.evaluate(SAMPLE_FRAMES)
            offset = max(lab.ask("ping")["t"] - time.time() for _ in range(5))
            t, seen = np.array([(t + offset, number_in(row)) for t, row in frames]).T
            due = 25 * (programme["position"] + t - programme["t"])
            seen += 256 * np.round((due - seen) / 256)
            behind = np.median(due - seen)
            if abs(behind) < 0.5 or due[-1] > FRAMES - 150:
                break
        lab.until(lambda: lab.latest["gaze", viewer]["t"] > t[-1] + 0.1)  # noqa: B023
        errors = [25 * reported(lab.views, viewer, at + 0.002) for at in t] - seen
        assert abs(behind) < 0.5 and np.quantile(abs(errors), 0.8) < 0.75


def test_two_screens_show_the_same_frames_and_give_the_same_coordinates(lab, new_page):
    pages = {"wide": lab.join(new_page, "wide", 640, 300), "tall": lab.join(new_page, "tall", 320, 480)}
    places = {"wide": (120, 0, 400, 300), "tall": (0, 120, 320, 240)}
    for viewer, (left, top, width, height) in places.items():
        assert lab.latest["view", viewer]["rect"] == pytest.approx(places[viewer], abs=0.5)
        pages[viewer].mouse.move(left + width / 4, top + height * 3 / 4)
    lab.ask("watch", playing=True)
    assert_in_step(lab, pages)
    lab.until(lambda: lab.latest.get(("frame", None), {}).get("viewers") == 2)
    frame = lab.latest["frame", None]
    assert (frame["x"], frame["y"]) == pytest.approx((32, 72), abs=0.2)
    for viewer in pages:
        gaze, (left, top, width, height) = lab.latest["gaze", viewer], lab.latest["view", viewer]["rect"]
        assert ((gaze["x"] - left) / width, (gaze["y"] - top) / height) == pytest.approx(
            (0.25, 0.75), abs=0.002
        )
    lab.until(lambda: lab.latest["quality", "wide"]["rate_hz"] == pytest.approx(60, rel=0.25))
    for command in ({"playing": False}, {"position": 7.02}, {"position": 1.0}):
        lab.ask("watch", **command)
        lab.ask("ping")
        number = int(25 * (lab.latest["programme", None]["position"] + 1e-4))
        for viewer, page in pages.items():
            assert on_screen(page, lab.sees_frame(viewer, number)) == number % 256
    lab.ask("watch", playing=True, position=2)
    assert_in_step(lab, pages)


def test_a_late_page_catches_up_and_a_hidden_or_finished_one_is_not_playing(lab, new_page):
    lab.ask("watch", playing=True, position=1)
    page = lab.join(new_page, "late")
    assert_in_step(lab, {"late": page})
    for hidden in (True, False):  # a headless tab is never hidden
        page.evaluate(
            "value => Object.defineProperty(document, 'hidden', {value, configurable: true})", hidden
        )
        lab.sees("late", lambda view: view["playing"] != hidden)  # noqa: B023
    lab.ask("watch", position=FRAMES / 25 - 0.3)
    assert on_screen(page, lab.sees_frame("late", FRAMES - 1)) == (FRAMES - 1) % 256
    lab.ask("watch", position=0)
    lab.sees("late", lambda view: view["playing"] and view["position"] < 5)


def test_a_page_reports_again_after_a_break_and_gets_nothing_of_others(lab, browser):
    lab.ask("watch", position=4)
    page, heard = browser.new_page(viewport={"width": 400, "height": 300}), []
    page.on("websocket", lambda s: s.on("framereceived", lambda data: heard.extend(json.loads(data))))
    page.add_init_script(
        "WebSocket = class extends WebSocket { constructor(u) { super(u); window.line = this } }"
    )
    page.goto(link := lab.ask("link", viewer="anna")["text"])
    page.click("#enter")
    lab.sees_frame("anna", 100)
    broken_at = lab.ask("watch", viewer="ben", position=1)["t"]
    page.evaluate("line.close()")
    again = lab.sees("anna", lambda view: view["stimulus"] and view["t"] > broken_at + 0.4)
    assert int(again["position"] * 25) == 100
    fetch = """async path => {
      const answer = await fetch(path, { headers: { Range: "bytes=4-7" } });
      return [answer.status, await answer.text()];
    }"""
    query = urlsplit(link).query
    assert page.evaluate(fetch, f"/stimulus?{query}") == [206, "ftyp"]
    for path in ("/stimulus", f"/?{query}", f"/watch?{query.replace('anna', 'ben')}"):
        assert page.evaluate(fetch, path)[0] == 403
    page.close()
    assert {message["type"] for message in heard} == {"session", "reply"} and "ben" not in json.dumps(heard)


def test_a_paused_frame_is_reported_though_the_browser_gives_no_callback(lab, new_page):
    page = new_page("about:blank", 400, 300)
    page.add_init_script("HTMLVideoElement.prototype.requestVideoFrameCallback = () => {}")
    page.goto(lab.ask("link", viewer="untold")["text"])
    page.click("#enter")
    lab.ask("watch", position=3)
    assert lab.sees_frame("untold", 75)["position"] == pytest.approx(3, abs=0.001)


def test_a_video_with_sound_that_stalls_is_not_playing_and_then_catches_up(tmp_path, new_page):
    def noisy(number):  # or the browser would hold the whole video at once
        pixels = numbered(number).copy()
        pixels[:8] = np.random.default_rng(number).integers(100, 156, (8, 128, 1))
        return av.VideoFrame.from_ndarray(pixels)

    def silence(number):
        piece = av.AudioFrame.from_ndarray(np.zeros((2, SOUND_HZ // 25), np.float32), "fltp", "stereo")
        piece.sample_rate, piece.time_base, piece.pts = (
            SOUND_HZ,
            Fraction(1, SOUND_HZ),
            number * piece.samples,
        )
        return piece

    path, held = tmp_path / "a.mp4", []
    pictures, sound = map(noisy, range(FRAMES)), map(silence, range(FRAMES))
    write_video(path, pictures, np.arange(FRAMES + 1) / 25, (128, 96), sound, crf=1)
    data = path.read_bytes()
    with av.open(path) as container:
        cut = [packet.pos for packet in container.demux(video=0)][60]

    def serve(route, end):
        start = int(route.request.headers["range"].removeprefix("bytes=").partition("-")[0])
        if start >= end:
            return held.append(route)
        headers = {"Content-Range": f"bytes {start}-{end - 1}/{len(data)}", "Content-Type": "video/mp4"}
        route.fulfill(status=206, headers=headers, body=data[start:end])

    with session("--video", path) as lab:
        page = new_page("about:blank", 400, 300)
        page.route("**/stimulus*", lambda route: serve(route, cut))
        page.goto(lab.ask("link", viewer="anna")["text"])
        page.click("#enter")
        while not held:
            page.wait_for_timeout(20)
        lab.ask("watch", playing=True)
        lab.sees("anna", lambda view: view["playing"])
        # A page that is merely late also stops, so wait until the programme is beyond all that it was sent.
        lab.until(lambda: lab.latest["gaze", "anna"]["t"] > lab.latest["programme", None]["t"] + 3.5)
        view = lab.sees("anna", lambda view: not view["playing"])
        number = on_screen(page, view)
        assert 10 < number < 70 and lab.sees_frame("anna", number)
        for route in held:  # a seek asks anew
            serve(route, len(data))
        assert_in_step(lab, {"anna": page})


def test_after_a_restart_the_page_shows_the_new_sessions_video(tmp_path, new_page):
    path = write_film(tmp_path / "a.mp4", range(9), "libx264")
    with session("--video", path) as lab:
        page = lab.join(new_page, "anna")
        lab.ask("watch", position=0.2)
        assert on_screen(page, lab.sees_frame("anna", 5)) == 5
    write_film(path, range(9), "libx264", lambda number: numbered(100 + number))
    command = [*COMMAND, *REHEARSAL, "--video", path, "--port", str(urlsplit(page.url).port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **TEXT) as again:
        try:
            url = next(line for line in again.stdout if "Feed: " in line).split()[-1]
            with connect(url, proxy=None, max_queue=None, close_timeout=0) as socket:
                lab = Experimenter(socket)
                lab.until(lambda: ("gaze", "anna") in lab.latest)
                lab.ask("watch", position=0.2)
                assert on_screen(page, lab.sees_frame("anna", 5)) == 105
        finally:
            again.kill()


def test_an_image_is_up_only_while_it_plays(tmp_path, new_page):
    Image.fromarray(numbered(77)).save(tmp_path / "a.png")
    with session("--image", tmp_path / "a.png", "--fps", "10") as lab:
        page = lab.join(new_page, "anna", 640, 300)
        for playing, number in ((True, 77), (False, 0)):
            lab.ask("watch", playing=playing)
            assert on_screen(page, lab.sees("anna", lambda view: view["playing"] == playing)) == number  # noqa: B023
