"""Stands in for PsychoPy: no window, 60 flips a second, and someone who presses keys."""

import time
from types import SimpleNamespace

_presses = iter([key for press in ("space", "space", "home", "n", "n") for key in [*[[]] * 20, [press]]])


class Window:
    def __init__(self, **options):
        self._calls = []

    def callOnFlip(self, function, *arguments):
        self._calls.append((function, arguments))

    def flip(self):
        time.sleep(1 / 60)
        for function, arguments in self._calls:
            function(*arguments)
        self._calls.clear()

    def close(self):
        pass


class MovieStim:
    videoSize, frameRate, isFinished = (640, 360), 25.0, False
    __init__ = play = pause = seek = stop = draw = lambda *_, **__: None


visual = SimpleNamespace(Window=Window, MovieStim=MovieStim)
event = SimpleNamespace(getKeys=lambda: next(_presses))
core = SimpleNamespace(wait=time.sleep)
