"""`simulate eyetribe`, `devices` and `run` as processes."""

import socket
import subprocess
import threading
from contextlib import ExitStack

import numpy as np
import pytest
from product import COMMAND, TEXT, Running, streamgaze

import streamgaze as sg


def simulator(stack, *arguments):
    command = [*COMMAND, "simulate", "eyetribe", *map(str, arguments)]
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, **TEXT))
    stack.callback(process.kill)
    return process, process.stdout.readline().split()[-1]


def test_a_killed_server_costs_its_viewer_only_counted_samples_and_the_other_nothing(tmp_path):
    with ExitStack() as stack:
        _, steady = simulator(stack, "--port", 0, "--clock-offset", 7200)
        victim, shaky = simulator(stack, "--port", 0)
        port = shaky.rpartition(":")[2]
        name, seen = f"eyetribe-127.0.0.1-{port}", []
        restart = threading.Thread(target=simulator, args=(stack, "--port", port))
        assert "at 60 Hz" in streamgaze("devices", steady).stdout

        def step(message):
            if message.type == "notice" and "silent" in message.text and message.viewer == name:
                if victim.poll() is not None and restart.ident is None:
                    restart.start()
                return False
            if message.type == "gaze" and message.viewer == name:
                seen.append(message.t)
                if victim.poll() is None and seen[-1] > seen[0] + 1:
                    victim.kill()
                    victim.wait()
                return any(np.diff(seen[:-40]) > 0.5) and restart.ident and not restart.is_alive()

        with Running("run", steady, shaky, "--distance", 60, "--record", tmp_path / "r.mcap") as product:
            messages = product.messages(stop_when=step)
            assert product.wait() == 0
    recordings = {recording.name: recording for recording in sg.read(tmp_path / "r.mcap")}
    broken, [whole] = recordings.pop(name), recordings.values()
    expected = 60 * (broken.t[-1] - broken.t[0]) + 1
    assert broken.missing > 25 and len(broken.t) + broken.missing == pytest.approx(expected, abs=2, rel=0.005)
    assert whole.missing == 0 and np.diff(whole.t).max() < 0.03
    gap = np.diff(broken.t).argmax()
    during = [m for m in messages if m.type == "gaze" and broken.t[gap] < m.t < broken.t[gap + 1]]
    assert len(during) > broken.missing / 2
    assert "closed the connection" in product.output and "is back" in product.output


def test_mistakes_get_one_sentence():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in streamgaze("simulate", "eyetribe", "--port", port, status=1).stderr
        done = streamgaze("run", f"eyetribe://127.0.0.1:{port}", "--no-record", "--port", 0, status=1)
    assert "values for --distance" in done.stderr
