"""Run streamgaze as a user does: as a process, read through its feed and its tables."""

import asyncio
import csv
import os
import queue
import signal
import subprocess
import sys
import threading
from collections import defaultdict

import numpy as np

import streamgaze as sg

COMMAND = [sys.executable, "-m", "streamgaze"]
GEOMETRY = ["--screen", "1280x720", "--screen-size", "40x22.5", "--distance", "45"]
PATIENCE_S = 180  # the first start compiles
TEXT = {"encoding": "utf-8", "env": {**os.environ, "PYTHONUTF8": "1"}}
TABLE_OF = {
    "fixation": "events",
    "saccade": "events",
    "pursuit": "events",
    "blink": "events",
    "merged_saccade": "saccades",
    "frame": "frames",
}


def streamgaze(*arguments, status=0, cwd=None, report=False):
    """Run a command to its end. `analyze` writes its report only if asked to, as that takes seconds."""
    if arguments[:1] == ("analyze",) and not report:
        arguments = ("analyze", "--no-report", *arguments[1:])
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, timeout=PATIENCE_S, cwd=cwd, **TEXT
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


class Running:
    """`with Running("run", ...) as product:` serves a feed at `product.url`, on a free port."""

    def __init__(self, *arguments):
        self.output = ""  # what has been read of stdout and stderr
        self._lines = queue.Queue()
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments), "--port", "0"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            **TEXT,
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        try:
            self.url = self.line_with("Feed: ").split()[-1]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def line_with(self, text):
        while line := self._next_line():
            if text in line:
                return line
        raise AssertionError(f"It ended without saying {text!r}:\n{self.output}")

    def messages(self, stop_when=None, **filters):
        """All that a client gets. Presses Ctrl-C at the first message that `stop_when` accepts."""

        async def collect(stop_when):
            messages = []
            async for message in sg.connect(self.url, **filters):
                messages.append(message)
                if stop_when and stop_when(message):
                    stop_when = None
                    self.interrupt()
            return messages

        return asyncio.run(asyncio.wait_for(collect(stop_when), PATIENCE_S))

    def interrupt(self):
        self.process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))

    def wait(self):
        """The exit status, which must come without a traceback."""
        while self._next_line():
            pass
        assert "Traceback" not in self.output, self.output
        return self.process.wait(PATIENCE_S)

    def _next_line(self):
        line = self._lines.get(timeout=PATIENCE_S)
        if not line:
            self._lines.put(line)
        self.output += line
        return line

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put("")


def stream(*arguments, **filters):
    """Every message of a `run` from its start to its end."""
    with Running("run", *arguments, "--wait-for-client") as product:
        messages = product.messages(**filters)
        assert product.wait() == 0, product.output
    return messages


def table(folder, name):
    with (folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_feed_equals_tables(messages, folder):
    """Each viewer's final events, and the frames, are the tables' rows: in order, and to the last bit."""
    sent, written = defaultdict(list), defaultdict(list)
    for message in messages:
        if name := TABLE_OF.get(message["type"]):
            sent[name, message.get("viewer")].append(message)
    for name in set(TABLE_OF.values()):
        for row in table(folder, name):
            written[name, row.get("viewer")].append(row)
    assert sent and {k: len(v) for k, v in sent.items()} == {k: len(v) for k, v in written.items()}
    for key, group in sent.items():
        for message, row in zip(group, written[key], strict=True):
            row.setdefault("type", message["type"])
            assert message == {field: _as_type_of(value, row[field]) for field, value in message.items()}


def _as_type_of(value, cell):
    if isinstance(value, bool):
        return {"true": True, "false": False}[cell]
    return cell if isinstance(value, str) else float(cell) if cell else None


def scanpath(seconds=2.0, seed=0, start=0.0, rate_hz=250):
    """Rows of t, x, y: simulated fixations of about 0.3 s, joined by 40 ms saccades."""
    random = np.random.default_rng(seed)
    t = np.arange(round(seconds * rate_hz)) / rate_hz
    stops = int(seconds / 0.3) + 2
    times = (0.3 * np.arange(stops)[:, None] + [0, 0.26]).ravel()
    x, y = (np.interp(t, times, random.uniform(50, size - 50, stops).repeat(2)) for size in (1280, 720))
    return np.column_stack([start + t, *(axis + random.normal(0, 0.3, len(t)) for axis in (x, y))])


def write_audience(folder, **viewers):
    folder.mkdir(exist_ok=True)
    for name, rows in viewers.items():
        np.savetxt(folder / f"{name}.csv", rows, "%.4f", ",", header="t,x,y", comments="")
    return folder
