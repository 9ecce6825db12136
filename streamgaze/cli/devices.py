"""`devices`: what can be seen, and how it would be read."""

import asyncio
from collections.abc import Sequence

from streamgaze.cli.terminal import printable, run_until_stopped
from streamgaze.errors import SourceError, StreamgazeError
from streamgaze.settings import Settings
from streamgaze.sources import Context, LiveSource, open_sources
from streamgaze.stimulus import Stimulus


def list_devices(addresses: Sequence[str], settings: Settings) -> None:
    if not all("://" in address for address in addresses):
        raise SourceError("devices looks for trackers, at addresses like lsl://. For a file, use inspect.")
    sources = open_sources(addresses, Context(settings, Stimulus(), needs_geometry=False))
    run_until_stopped(_list([source for source in sources if isinstance(source, LiveSource)]))


async def _list(sources: list[LiveSource]) -> None:
    for source, lines in zip(sources, await asyncio.gather(*map(_survey, sources)), strict=True):
        print("\n  ".join(map(printable, [source.name, *lines])))


async def _survey(source: LiveSource) -> list[str]:
    try:
        return await source.survey()
    except StreamgazeError as error:
        return [str(error)]
