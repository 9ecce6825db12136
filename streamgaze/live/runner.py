"""Drive the pipeline from the sources, and publish what comes out."""

import asyncio
from collections.abc import Callable, Sequence

from streamgaze.errors import StreamgazeError
from streamgaze.feed.server import Feed
from streamgaze.inputs import Announce, Input, Join
from streamgaze.live.intake import Intake
from streamgaze.live.player import Player
from streamgaze.live.supervision import run_live
from streamgaze.messages import End, Message, Notice
from streamgaze.pipeline.core import Pipeline
from streamgaze.record.writer import Recorder
from streamgaze.saccades.window import Reclusterer, Snapshot
from streamgaze.sources import LiveSource, Source, StoredSource


class Runner:
    def __init__(
        self,
        pipeline: Pipeline,
        sources: Sequence[Source],
        feed: Feed,
        speed: float = 1.0,
        tell: Callable[[list[Notice]], None] = lambda notices: None,
    ) -> None:
        self.pipeline, self.feed = pipeline, feed
        self.recorder: Recorder | None = None
        self.outlets: list[Callable[[list[Message]], None]] = [feed.publish]  # none of them may wait
        self._tell = tell
        self._live = [source for source in sources if isinstance(source, LiveSource)]
        stored = [source for source in sources if isinstance(source, StoredSource)]
        self.player = Player(stored, speed) if stored else None
        self._reclusterer = Reclusterer()
        self._clustering: asyncio.Task[None] | None = None
        self._opening = [item for source in stored for item in source.opening()]
        self.publish(pipeline.process(self._opening))

    async def run(self, wait_for_client: bool = False) -> End:
        """Run until the sources end or this is cancelled. Either way, open events are closed and sent."""
        end = End("error", "The session stopped on an internal error.")
        if self.recorder:
            self.recorder.add(self._opening)
        try:
            if wait_for_client:
                await self.feed.first_client.wait()
            async with asyncio.TaskGroup() as tasks:
                if self.player:
                    tasks.create_task(self.player.play(self.emit, self.feed.keep_pace))
                if self._live:
                    taken = [item.viewer for item in self._opening if type(item) is Join]
                    tasks.create_task(run_live(self._live, Intake(self.pipeline.settings, self.emit, taken)))
            end = End("finished", "All sources have ended.")
        except asyncio.CancelledError:
            end = End("stopped", "The session was stopped.")
        except ExceptionGroup as failures:
            if not isinstance(failure := failures.exceptions[0], StreamgazeError):
                raise
            end = End("error", str(failure))
            raise failure from None
        finally:
            self.publish(self.pipeline.finish())
            if self._clustering:
                await asyncio.wait([self._clustering])
            await self._cluster(self.pipeline.windows_due(now=True))
            await self.feed.close(end)
        return end

    def emit(self, inputs: list[Input]) -> None:
        if self.recorder:
            self.recorder.add(inputs)
        newcomers = any(type(item) is Announce for item in inputs)
        admitted = self.pipeline.process(inputs) if newcomers else []
        # Gaze goes out before any work is done on it, once the viewer's units are known.
        if gaze := self.pipeline.newest_gaze(inputs):
            for outlet in self.outlets:
                outlet(gaze)
        self.publish(admitted if newcomers else self.pipeline.process(inputs))
        if (self._clustering is None or self._clustering.done()) and (
            snapshots := self.pipeline.windows_due()
        ):
            self._clustering = asyncio.create_task(self._cluster(snapshots))

    def publish(self, messages: list[Message]) -> None:
        if messages:
            for outlet in self.outlets:
                outlet(messages)
            if notices := [message for message in messages if type(message) is Notice]:
                self._tell(notices)

    async def _cluster(self, snapshots: list[Snapshot]) -> None:
        for snapshot in snapshots:
            try:
                self.publish([await asyncio.to_thread(self._reclusterer.run, snapshot)])
            except StreamgazeError as error:
                self.publish([Notice(str(error))])
