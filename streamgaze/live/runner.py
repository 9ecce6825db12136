"""Drive the pipeline from the sources, and publish what comes out."""

import asyncio
import math
from collections.abc import Callable, Sequence

from streamgaze.errors import StreamgazeError
from streamgaze.feed.server import Feed
from streamgaze.inputs import Chunk, Input
from streamgaze.live.player import Player
from streamgaze.messages import End, Gaze, Message, Notice
from streamgaze.pipeline.core import Pipeline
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
        self._tell = tell
        self._live = [source for source in sources if isinstance(source, LiveSource)]
        stored = [source for source in sources if isinstance(source, StoredSource)]
        self.player = Player(stored, speed) if stored else None
        self._reclusterer = Reclusterer()
        self._clustering: asyncio.Task[None] | None = None
        self._publish(pipeline.process([item for source in stored for item in source.opening()]))

    async def run(self, wait_for_client: bool = False) -> End:
        """Run until the sources end or this is cancelled. Either way, open events are closed and sent."""
        end = End("error", "The session stopped on an internal error.")
        try:
            if wait_for_client:
                await self.feed.first_client.wait()
            async with asyncio.TaskGroup() as tasks:
                if self.player:
                    tasks.create_task(self.player.play(self.emit, self.feed.keep_pace))
                for source in self._live:
                    tasks.create_task(source.run(self.emit))
            end = End("finished", "All sources have ended.")
        except asyncio.CancelledError:
            end = End("stopped", "The session was stopped.")
        except ExceptionGroup as failures:
            if not isinstance(failure := failures.exceptions[0], StreamgazeError):
                raise
            end = End("error", str(failure))
            raise failure from None
        finally:
            self._publish(self.pipeline.finish())
            if self._clustering:
                await asyncio.wait([self._clustering])
            await self._cluster(self.pipeline.windows_due(now=True))
            await self.feed.close(end)
        return end

    def emit(self, inputs: list[Input]) -> None:
        # Gaze goes out before any work is done on it.
        if gaze := _newest_gaze(inputs):
            self.feed.publish(gaze)
        self._publish(self.pipeline.process(inputs))
        if (self._clustering is None or self._clustering.done()) and (
            snapshots := self.pipeline.windows_due()
        ):
            self._clustering = asyncio.create_task(self._cluster(snapshots))

    def _publish(self, messages: list[Message]) -> None:
        if messages:
            self.feed.publish(messages)
            if notices := [message for message in messages if type(message) is Notice]:
                self._tell(notices)

    async def _cluster(self, snapshots: list[Snapshot]) -> None:
        for snapshot in snapshots:
            try:
                self._publish([await asyncio.to_thread(self._reclusterer.run, snapshot)])
            except StreamgazeError as error:
                self._publish([Notice(str(error))])


def _newest_gaze(inputs: list[Input]) -> list[Message]:
    newest: dict[str, Message] = {}
    for chunk in inputs:
        if type(chunk) is Chunk and len(chunk.t):
            t, x, y = chunk.t.item(-1), chunk.x.item(-1), chunk.y.item(-1)
            seen = math.isfinite(x + y)
            newest[chunk.viewer] = Gaze(chunk.viewer, t, x if seen else None, y if seen else None)
    return list(newest.values())
