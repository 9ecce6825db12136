"""Keep live sources running: whatever goes wrong with one is told, and tried again."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from streamgaze.clock import now
from streamgaze.errors import StreamgazeError
from streamgaze.live.intake import Intake
from streamgaze.sources import LiveSource

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.1, 2.0
RECOVERED_AFTER_S = 5.0


async def keep_trying(name: str, attempt: Callable[[], Awaitable[None]], tell: Callable[[str], None]) -> None:
    """Repeat `attempt` with back-off until it returns. A failure that repeats is told once."""
    pause, told = FIRST_PAUSE_S, ""
    while True:
        began = now()
        try:
            return await attempt()
        except Exception as error:
            if now() - began > RECOVERED_AFTER_S:
                pause, told = FIRST_PAUSE_S, ""
            if (cause := _in_words(error)) != told:
                told = cause
                tell(f"{name}: {cause} Trying again.")
        await asyncio.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_S)


async def run_live(sources: Sequence[LiveSource], intake: Intake) -> None:
    """Until all sources have ended, or this is cancelled."""
    tell = partial(intake.note, level="error")
    async with asyncio.TaskGroup() as tasks:
        watch = tasks.create_task(intake.watch())
        try:
            async with asyncio.TaskGroup() as running:
                for source in sources:
                    running.create_task(keep_trying(source.name, partial(source.run, intake), tell))
        finally:
            watch.cancel()
            intake.close()


def _in_words(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return (
        str(error) if isinstance(error, StreamgazeError) else f"It failed ({type(error).__name__}: {error})."
    )
