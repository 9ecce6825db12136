import socket

import numpy as np
import pytest
from product import GEOMETRY, Running, assert_feed_equals_tables, scanpath, stream, streamgaze, write_audience
from websockets.sync.client import connect


def test_every_speed_gives_the_tables_of_analyze_from_untidy_files(tmp_path):
    gap, stray, reset, lost = (scanpath(seed=seed) for seed in range(4))
    stray[100, 0], stray[300, 0], stray[350, 0] = 500, -500, stray[349, 0]
    reset[250:, 0] -= 40
    lost[200:240, 1:] = np.nan
    folder = write_audience(
        tmp_path / "in", gap=np.delete(gap, np.s_[100:330], 0), stray=stray, reset=reset, lost=lost
    )
    arguments = [folder, *GEOMETRY, "--fps", 30]
    streamgaze("analyze", *arguments, "--out", tmp_path / "out")
    for speed in (1, 7, "max"):
        messages = stream(*arguments, "--speed", speed)
        assert_feed_equals_tables(messages, tmp_path / "out")
        assert messages[0].viewers == ["gap", "lost", "reset", "stray"]
        assert messages[-1].reason == "finished"
        assert {"gaze", "fixation_start", "clusters", "quality", "blink"} <= {m.type for m in messages}


def test_ctrl_c_closes_the_open_fixation_and_exits_cleanly(tmp_path):
    stare = scanpath(120)
    stare[:, 1:] = 400
    with Running("run", write_audience(tmp_path, a=stare), *GEOMETRY, "--wait-for-client") as product:
        messages = product.messages(stop_when=lambda message: message.type == "fixation_start")
        assert product.wait() == 0
    [fixation] = [message for message in messages if message.type == "fixation"]
    assert fixation.offset == pytest.approx([m.t for m in messages if m.type == "gaze"][-1], abs=0.005)
    assert messages[-1].reason == "stopped"
    assert "no frames" in product.output


def test_ctrl_c_while_waiting_for_a_client(audience):
    with Running("run", audience, *GEOMETRY, "--wait-for-client") as product:
        product.line_with("Waiting for a client")
        product.interrupt()
        assert product.wait() == 0
    assert "stopped" in product.output


def test_a_second_ctrl_c_does_not_wait_for_a_stopped_client(tmp_path):
    with (
        Running("run", write_audience(tmp_path, a=scanpath(120)), *GEOMETRY, "--wait-for-client") as product,
        connect(product.url, max_queue=1, close_timeout=0, proxy=None),
    ):
        messages = product.messages(stop_when=lambda message: message.type == "gaze" and message.t > 0.3)
        assert messages[-1].reason == "stopped"
        product.interrupt()
        assert product.wait() == 130


def test_a_busy_port_gets_one_sentence(audience):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = streamgaze("run", audience, *GEOMETRY, "--fps", 30, "--port", port, status=1)
    assert done.stderr.splitlines()[-1].startswith(f"Port {port} is already in use")


def test_the_demo_plays_26_viewers_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Running("demo", "--speed", "max", "--wait-for-client") as product:
        messages = product.messages(types=["frame", "fixation"], viewers=["viewer02"])
        assert product.wait() == 0
    assert len(messages[0].viewers) == 26
    assert {m.viewer for m in messages if m.type == "fixation"} == {"viewer02"}
    assert any(m.type == "frame" and m.accepted for m in messages)
