import subprocess
import sys
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from uuid import uuid4

import pytest
from product import GEOMETRY, TEXT, Running

TESTS = Path(__file__).parents[1]
STARE = """
import time, pylsl
info = pylsl.StreamInfo("anna", "Gaze", 2, 100, "double64", "anna")
info.set_channel_labels(["x", "y"])
info.set_channel_units("pixels")
outlet = pylsl.StreamOutlet(info)
for _ in range(20_000):
    outlet.push_sample([480, 270])
    time.sleep(0.01)
"""


@contextmanager
def python(*arguments):
    environment = {**TEXT["env"], "PYTHONPATH": str(Path(__file__).with_name("stand_in"))}
    with subprocess.Popen([sys.executable, *map(str, arguments)], env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def drive(tmp_path, monkeypatch):
    """Runs an example beside a live viewer. Gives their views, as tuples, and the frames."""
    config = tmp_path / "lsl.cfg"
    config.write_text(
        (TESTS / "lsl_api.cfg").read_text().replace("[lab]", f"[lab]\nSessionID = {uuid4().hex}")
    )
    monkeypatch.setitem(TEXT["env"], "LSLAPICFG", str(config))

    def run(example, arguments, last):
        views, player = [], []

        def follow(message):
            if message.type == "gaze" and not player:
                player.append(
                    stack.enter_context(python(TESTS.parent / "examples" / example, *arguments(product)))
                )
            if message.type == "view" and (views or message.stimulus not in (None, "screen")):
                views.append((message.stimulus, message.playing, message.position))
            return [view[0] for view in views[-2:]] == [last, None]

        with ExitStack() as stack:
            stack.enter_context(python("-c", STARE))
            product = stack.enter_context(Running("run", "lsl://", *GEOMETRY, "--no-record"))
            messages = product.messages(stop_when=follow)
            assert player[0].wait(30) == product.wait() == 0
        return views, [message for message in messages if message.type == "frame" and message.viewers]

    return run


def test_the_psychopy_example_drives_the_timeline_by_markers(drive):
    views, frames = drive("psychopy_player.py", lambda _: ["films/one.mp4", "two.mp4"], "two")
    paused_at = views[1][2]
    assert paused_at > 0.3
    assert views[:4] == [
        ("one", True, 0),
        ("one", False, paused_at),
        ("one", True, paused_at),
        ("one", True, 0),
    ]
    assert [name for name, _ in groupby(frame.stimulus for frame in frames)] == ["one", "two"]
    assert {(frame.x, frame.y) for frame in frames} == {(160, 90)}


def test_the_feed_example_drives_the_timeline_by_commands(drive):
    views, frames = drive("feed_player.py", lambda product: [product.url, "anna"], "trailer")
    assert [playing for _, playing, _ in views] == [True, False, False, True, False]
    numbers = {frame.frame for frame in frames}
    assert {2, 314} <= numbers and not numbers & set(range(100, 312))
    assert {(frame.x, frame.y) for frame in frames} == {(240, 135)}
