"""`run` and `demo`: serve the feed and the pages, and show the status until the sources end."""

import asyncio
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

from streamgaze.cli.preparation import prepare
from streamgaze.cli.status import status_table
from streamgaze.cli.terminal import notice_printer, progress_bar, run_until_stopped
from streamgaze.errors import SettingsError
from streamgaze.feed.server import Feed
from streamgaze.live.cohort import cohort_inputs
from streamgaze.live.runner import Runner
from streamgaze.messages import Media, Message, Notice, Recording
from streamgaze.pipeline.core import Pipeline
from streamgaze.record.writer import Recorder, new_path
from streamgaze.settings import Settings
from streamgaze.sources import Context, LiveSource, Source, StoredSource, open_sources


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
    cohort: Sequence[Path] = ()
    loop: bool = False
    open_browser: bool = False


def run_session(addresses: Sequence[str], settings: Settings, options: RunOptions) -> None:
    if options.record and options.no_record:
        raise SettingsError("Give --record or --no-record, not both.")
    serve_session(*prepare(addresses, settings, options.as_live), options)


def serve_session(pipeline: Pipeline, sources: list[Source], options: RunOptions) -> None:
    settings = pipeline.settings
    live = [isinstance(source, LiveSource) for source in sources]
    if options.loop and (any(live) or options.record or options.as_live):
        raise SettingsError("--loop is for replaying files, without --record or --as-live.")
    if options.cohort and not all(live):
        raise SettingsError(
            "--cohort is for live viewers. To replay files together, name them all as sources."
        )
    earlier = (
        open_sources(list(map(str, options.cohort)), Context(settings, pipeline.stimulus))
        if options.cohort
        else []
    )
    feed = Feed(settings, options.host, options.port, options.origins)
    _offer_stimulus(feed, pipeline)
    recording = bool(options.record) or (any(live) and not options.no_record)
    with notice_printer() as tell:
        runner = Runner(pipeline, sources, feed, options.speed, tell)
        run_until_stopped(_serve(runner, earlier, recording, options))


def _offer_stimulus(feed: Feed, pipeline: Pipeline) -> None:
    stimulus, chosen = pipeline.stimulus, pipeline.settings.stimulus
    feed.media = Media(
        stimulus.name, None, stimulus.size, stimulus.fps, stimulus.edges[-1] if stimulus.edges else None
    )
    if (file := chosen.video or chosen.image) and Path(file).exists():
        from streamgaze.media.convert import for_browsers

        with progress_bar("Converting for the browser") as progress:
            feed.media_file = for_browsers(Path(file), stimulus, progress)
        feed.media.kind = "video" if chosen.video else "image"


async def _serve(runner: Runner, cohort: list[Source], recording: bool, options: RunOptions) -> None:
    feed, pipeline, loop = runner.feed, runner.pipeline, asyncio.get_running_loop()

    def tell(notice: Notice) -> None:
        news: list[Message] = [notice]
        if runner.recorder:
            news.append(Recording(str(runner.recorder.path), runner.recorder.problem))
        loop.call_soon_threadsafe(runner.publish, news)

    await feed.start()
    async with AsyncExitStack() as stack:
        if options.publish:
            from streamgaze.devices.mqtt.results import publishing

            runner.outlets.append(await stack.enter_async_context(publishing(options.publish, tell)))
        if recording:
            runner.recorder = Recorder(
                options.record or new_path(), pipeline.settings, pipeline.stimulus, tell
            )
            stack.callback(runner.recorder.close)
            runner.publish([Recording(str(runner.recorder.path), None)])
            print(f"Recording to {runner.recorder.path}")
        if stored := [source for source in cohort if isinstance(source, StoredSource)]:
            with progress_bar("Loading the cohort") as progress:
                runner.open(cohort_inputs(stored, progress))
        else:
            runner.open()
        print(f"Dashboard: {feed.dashboard_url}")
        if feed.offer.live and feed.media_file:
            print(f"Player for participants: {feed.watch_url()}")
        print(f"Feed: {feed.url}")
        print("Waiting for a client. Ctrl-C stops." if options.wait_for_client else "Ctrl-C stops.")
        if options.open_browser:
            threading.Thread(target=webbrowser.open, args=[feed.dashboard_url], daemon=True).start()
        async with status_table(runner):
            end = await runner.run(options.wait_for_client, options.loop)
    print(end.text)
