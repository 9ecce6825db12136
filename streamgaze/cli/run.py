"""`run` and `demo`: serve the feed and show the status until the sources end."""

import asyncio
import gc
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

from streamgaze.cli.preparation import prepare
from streamgaze.cli.status import status_table
from streamgaze.cli.terminal import run_until_stopped, tell_notices
from streamgaze.errors import SettingsError
from streamgaze.feed.server import Feed
from streamgaze.live.runner import Runner
from streamgaze.messages import Notice
from streamgaze.pipeline.core import Pipeline
from streamgaze.record.writer import Recorder, new_path
from streamgaze.settings import Settings
from streamgaze.sources import LiveSource, Source


class RunOptions(NamedTuple):
    speed: float = 1.0
    host: str = "127.0.0.1"
    port: int = 8765
    origins: Sequence[str] = ()
    wait_for_client: bool = False
    record: Path | None = None
    no_record: bool = False
    as_live: bool = False
    publish: str | None = None


def run_session(addresses: Sequence[str], settings: Settings, options: RunOptions) -> None:
    if options.record and options.no_record:
        raise SettingsError("Give --record or --no-record, not both.")
    pipeline, sources = prepare(addresses, settings, options.as_live)
    gc.freeze()  # or each full collection would walk all of numba's objects, and stall the feed
    run_until_stopped(_serve(pipeline, sources, options))


async def _serve(pipeline: Pipeline, sources: list[Source], options: RunOptions) -> None:
    feed = Feed(pipeline.settings, options.host, options.port, options.origins)
    runner = Runner(pipeline, sources, feed, options.speed, tell_notices)
    loop = asyncio.get_running_loop()

    def tell(notice: Notice) -> None:
        loop.call_soon_threadsafe(lambda: runner.publish([notice]))

    await feed.start()
    async with AsyncExitStack() as stack:
        if options.publish:
            from streamgaze.devices.mqtt.results import publishing

            runner.outlets.append(await stack.enter_async_context(publishing(options.publish, tell)))
        if options.record or (not options.no_record and any(isinstance(s, LiveSource) for s in sources)):
            runner.recorder = Recorder(
                options.record or new_path(), pipeline.settings, pipeline.stimulus, tell
            )
            stack.callback(runner.recorder.close)
            print(f"Recording to {runner.recorder.path}")
        print(f"Feed: {feed.url}")
        print("Waiting for a client. Ctrl-C stops." if options.wait_for_client else "Ctrl-C stops.")
        async with status_table(runner):
            end = await runner.run(options.wait_for_client)
    print(end.text)
