"""What goes wrong at a researcher's terminal."""

import asyncio
import signal
import threading

import pytest
from product import streamgaze

from streamgaze.cli import terminal
from streamgaze.cli.doubts import geometry_doubts
from streamgaze.cli.status import most_urgent_first
from streamgaze.errors import SettingsError
from streamgaze.messages import Notice, Quality
from streamgaze.settings import load_settings


@pytest.mark.parametrize(
    ("width", "distance", "doubted"),
    [(53, 60, 0), (7, 40, 0), (800, 1000, 0), (None, 60, 0), (530, 60, 1), (53, 600, 1), (None, 0.6, 1)],
)
def test_geometry_in_other_units_is_doubted(width, distance, doubted):
    own = {"width_cm": width, "distance_cm": distance}
    assert len(geometry_doubts(load_settings(screen=own))) == doubted
    assert len(geometry_doubts(load_settings(viewers={"a": own, "b": own}))) == doubted


def test_the_doubt_is_printed(audience):
    done = streamgaze("inspect", audience, "--screen-size", "40x22.5", "--distance", "0.6")
    assert "spans 177 degrees" in done.stderr


@pytest.mark.parametrize("path", [r"C:\Users\me\a.mp4", r"C:\data\a.mp4", r"films\trailer.mp4"])
def test_a_windows_path_in_double_quotes_gets_the_remedy(tmp_path, path):
    file = tmp_path / "lab.toml"
    file.write_text(f'[stimulus]\nvideo = "{path}"')
    with pytest.raises(SettingsError, match="single quotes"):
        load_settings(file)
    file.write_text(f"[stimulus]\nvideo = '{path}'")
    assert load_settings(file).stimulus.video.endswith(path)


def test_a_blocked_terminal_holds_up_no_session_and_gets_its_notices_later(monkeypatch):
    released, printed = threading.Event(), []
    monkeypatch.setattr(terminal, "tell", lambda text: printed.append((released.wait(10), text)))
    with terminal.notice_printer() as tell:
        tell([Notice("one")])
        tell([Notice("two")])
        released.set()
    assert printed == [(True, "Note: one"), (True, "Note: two")]


def test_an_idle_loop_sees_a_ctrl_c_that_does_not_interrupt_its_wait():
    """Raised in another thread, the signal leaves select() waiting, as on Windows."""
    waited = []

    async def idle():
        clock = asyncio.get_running_loop().time
        began = clock()
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        try:
            await asyncio.sleep(20)
        finally:
            waited.append(clock() - began)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            terminal.run_until_stopped(idle())
    finally:
        signal.signal(signal.SIGINT, before)
    assert waited[0] < 10


def test_a_cohort_does_not_push_live_viewers_off_the_status_table():
    states = ["ended", "tracking", "silent"]
    viewers = [Quality(state, 0, state, 60, 0, 0, 0, 1, 0, 0, 0, 0) for state in states]
    assert [quality.state for quality in most_urgent_first(viewers)] == states[::-1]
