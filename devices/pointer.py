"""pointer://, for rehearsal: the pointer on each /watch page is that viewer's gaze."""

import asyncio
from collections.abc import Sequence

from streamgaze.live.intake import Intake
from streamgaze.screen import ScreenSettings
from streamgaze.sources import Context, LiveSource


class Pointers(LiveSource):
    name = "pointer://"

    async def run(self, intake: Intake) -> None:
        """The samples come as feed commands, so this only keeps the session open."""
        await asyncio.Event().wait()


def open_pointer(addresses: Sequence[str], context: Context) -> list[LiveSource]:
    if context.needs_geometry:
        context.settings.require_geometry(Pointers.name, ScreenSettings(1, 1))  # each page has its resolution
    return [Pointers()]
