"""Words and progress for the person at the terminal."""

import asyncio
import sys
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from streamgaze.messages import Notice

NO_FRAMES = "There are no frames, and so no Gini or BVCEA, as neither --fps nor --video was given."
_NAMED_VIEWERS = 3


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
    """Ctrl-C cancels the work. MQTT needs the selector loop, which is not the default on Windows."""
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:
        loop.run(work)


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
