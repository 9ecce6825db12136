"""Words and progress for the person at the terminal."""

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from streamgaze.messages import Notice

NO_FRAMES = "There are no frames, and so no Gini or BVCEA, as neither --fps nor --video was given."
_NAMED_VIEWERS = 3
_WAKE_EVERY_S = 0.25
_MAX_WAITING = 10_000  # batches of notices for a blocked terminal; later ones are not printed


def printable(text: str) -> str:
    """Names and markers come from files and devices, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def tell_notices(notices: Iterable[Notice]) -> None:
    """Each text once, with the viewers that it is about."""
    about: dict[tuple[str, str], dict[str, None]] = {}
    for notice in notices:
        viewers = about.setdefault((notice.level, notice.text), {})
        if notice.viewer is not None:
            viewers[notice.viewer] = None
    for (level, text), viewers in about.items():
        names = ", ".join(list(viewers)[:_NAMED_VIEWERS])
        if len(viewers) > _NAMED_VIEWERS:
            names += f" and {len(viewers) - _NAMED_VIEWERS} more"
        tell(("ERROR" if level == "error" else "Note") + (f" ({names})" if names else "") + f": {text}")


def run_until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C cancels the work, and a second one its tidying up. Only a third raises where it strikes.

    An exception at any point of the loop can lose a task's wake-up, and closing the loop then waits for ever.
    """
    presses = 0

    def interrupt(*_: object) -> None:
        nonlocal presses
        presses += 1
        if presses > 2:
            raise KeyboardInterrupt
        loop.call_soon_threadsafe(task.cancel)

    # MQTT needs the selector loop, which is not the default on Windows.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        _keep_awake(loop := runner.get_loop())
        task = loop.create_task(work)
        before = signal.signal(signal.SIGINT, interrupt)
        try:
            loop.run_until_complete(task)
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None
        finally:
            signal.signal(signal.SIGINT, before)


def _keep_awake(loop: asyncio.AbstractEventLoop) -> None:
    """On Windows, Ctrl-C does not end a wait in select(), so an idle loop would never see it."""
    loop.call_later(_WAKE_EVERY_S, _keep_awake, loop)


@contextmanager
def notice_printer() -> Iterator[Callable[[list[Notice]], None]]:
    """`tell_notices` from a thread. A terminal can block, as on Windows while text is selected."""
    with ThreadPoolExecutor(1) as thread:
        room = threading.Semaphore(_MAX_WAITING)

        def tell_later(notices: list[Notice]) -> None:
            if notices and room.acquire(blocking=False):
                thread.submit(tell_notices, notices).add_done_callback(lambda _: room.release())

        yield tell_later


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done. Only a terminal shows the bar."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1.0)
        yield lambda share: bar.update(task, completed=share)
