"""`run` and `demo`: serve the feed and show the status until the sources end."""

import asyncio
import gc
from collections.abc import Sequence
from typing import NamedTuple

from streamgaze.cli.preparation import prepare
from streamgaze.cli.status import status_table
from streamgaze.cli.terminal import tell_notices
from streamgaze.feed.server import Feed
from streamgaze.live.runner import Runner
from streamgaze.pipeline.core import Pipeline
from streamgaze.settings import Settings
from streamgaze.sources import Source


class RunOptions(NamedTuple):
    speed: float = 1.0
    host: str = "127.0.0.1"
    port: int = 8765
    origins: Sequence[str] = ()
    wait_for_client: bool = False


def run_session(addresses: Sequence[str], settings: Settings, options: RunOptions) -> None:
    pipeline, sources = prepare(addresses, settings)
    gc.freeze()  # or each full collection would walk all of numba's objects, and stall the feed
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:
        loop.run(_serve(pipeline, sources, options))


async def _serve(pipeline: Pipeline, sources: list[Source], options: RunOptions) -> None:
    feed = Feed(pipeline.settings, options.host, options.port, options.origins)
    runner = Runner(pipeline, sources, feed, options.speed, tell_notices)
    await feed.start()
    print(f"Feed: {feed.url}")
    print("Waiting for a client. Ctrl-C stops." if options.wait_for_client else "Ctrl-C stops.")
    async with status_table(runner):
        end = await runner.run(options.wait_for_client)
    print(end.text)
