"""Drive the pipeline from the sources, and publish what comes out."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from streamgaze.errors import SettingsError, StreamgazeError
from streamgaze.feed.server import Feed
from streamgaze.inputs import Announce, Input, Join
from streamgaze.live.controls import Controls
from streamgaze.live.intake import Intake
from streamgaze.live.player import Player
from streamgaze.live.supervision import run_live
from streamgaze.messages import End, Message, Notice, Reset
from streamgaze.pipeline.core import Pipeline
from streamgaze.record.writer import Recorder
from streamgaze.saccades.window import Reclusterer, Snapshot
from streamgaze.sources import LiveSource, Source, StoredSource

JOINS_PER_TURN = 10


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
        self.intake: Intake | None = None
        self.outlets: list[Callable[[list[Message]], None]] = [feed.publish]  # none of them may wait
        self._tell = tell
        self._faulted = self._ended = False
        self._live = [source for source in sources if isinstance(source, LiveSource)]
        stored = [source for source in sources if isinstance(source, StoredSource)]
        self.player = Player(stored, speed) if stored else None
        self._reclusterer = Reclusterer()
        self._clustering: asyncio.Task[None] | None = None
        self._opening = [item for source in stored for item in source.opening()]
        feed.offer.live = bool(self._live)
        feed.offer.pointer = any(source.name == "pointer://" for source in self._live)

    @property
    def replay_stamp(self) -> float:
        """The replay's position, on the first viewer's clock."""
        origin = next((viewer.points.origin for viewer in self.pipeline.viewers.values()), 0.0)
        return origin + (self.player.position if self.player else 0.0)

    def open(self, cohort: Iterable[list[Input]] = ()) -> None:
        """Take in all that comes before the first sample. A mistake in it is raised here."""
        for inputs in cohort:
            messages = self.pipeline.process(inputs)
            self.feed.state.update(messages)
            self._tell([message for message in messages if type(message) is Notice])
            if self.recorder:
                self.recorder.add(inputs, wait=True)
        self.publish(self.pipeline.process(self._opening))
        if self.recorder:
            self.recorder.add(self._opening)

    async def run(self, wait_for_client: bool = False, loop: bool = False) -> End:
        """Run until the sources end or this is cancelled. Either way, open events are closed and sent."""
        end = End("error", "The session stopped on an internal error.")
        try:
            if wait_for_client:
                await self.feed.first_client.wait()
            if self._live:
                taken = [item.viewer for item in self._opening if type(item) is Join]
                self.intake = Intake(self.pipeline.settings, self._emit_live, taken)
            self.feed.obey = Controls(self).obey
            async with asyncio.TaskGroup() as tasks:
                if self.player:
                    tasks.create_task(self._replay(self.player, loop))
                if self.intake:
                    tasks.create_task(run_live(self._live, self.intake))
            end = End("finished", "All sources have ended.")
        except asyncio.CancelledError:
            end = End("stopped", "The session was stopped.")
        except ExceptionGroup as failures:
            if not isinstance(failure := failures.exceptions[0], StreamgazeError):
                raise
            end = End("error", str(failure))
            raise failure from None
        finally:
            self.feed.obey, self._ended = None, True
            self.publish(self.pipeline.finish())
            if self._clustering:
                await asyncio.wait([self._clustering])
            await self._cluster(self.pipeline.windows_due(now=True))
            for outlet in self.outlets[1:]:
                outlet([end])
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
        if (self._clustering is None or self._clustering.done()) and (due := self.pipeline.windows_due()):
            self._clustering = asyncio.create_task(self._cluster(due))

    def _emit_live(self, inputs: list[Input]) -> None:
        """A fault in the core must not end the recording, as a participant cannot be run twice."""
        try:
            self.emit(inputs)
        except Exception as error:
            if not self._faulted:
                self._faulted = True
                saved = "The recording goes on: analyse it afterwards" if self.recorder else "Start again"
                text = f"The live results are incomplete from here on ({error!r}). {saved}, and report this."
                self.publish([Notice(text, level="error")])

    def publish(self, messages: list[Message]) -> None:
        if messages:
            for outlet in self.outlets:
                outlet(messages)
            if notices := [message for message in messages if type(message) is Notice]:
                self._tell(notices)

    async def steer(self, playing: bool | None, speed: float | None, position: float | None) -> None:
        if not self.player or self._live:
            raise SettingsError("Only a replay without live sources can be paused, sped up or moved.")
        if position is not None:
            if self.recorder:
                raise SettingsError("A replay that is being recorded cannot be moved.")
            async with self.player.turn:
                await self._move(self.player, position)
        self.player.playing = self.player.playing if playing is None else playing
        self.player.speed = speed or self.player.speed
        self.publish([self.player.status()])

    async def _move(self, player: Player, position: float) -> None:
        await player.seek(position)
        if self._ended:
            return
        if self._clustering:
            self._clustering.cancel()
        self.pipeline = Pipeline(self.pipeline.settings, self.pipeline.stimulus, midway=True)
        self._reclusterer = Reclusterer()
        self.publish([Reset("seek", "The replay was moved.")])
        opening = [item for source in player.sources for item in source.opening()]
        for start in range(0, len(opening), JOINS_PER_TURN):
            if not self._ended:
                again = self.pipeline.process(opening[start : start + JOINS_PER_TURN])
                self.publish([message for message in again if type(message) is not Notice])
                await asyncio.sleep(0)

    async def _replay(self, player: Player, loop: bool) -> None:
        while True:
            await player.play(self.emit, self.feed.keep_pace, lambda status: self.publish([status]))
            if not loop:
                return
            self.publish(self.pipeline.finish())
            await asyncio.sleep(0.5)
            await self.steer(None, None, player.start)

    async def _cluster(self, snapshots: list[Snapshot]) -> None:
        while snapshots:
            for snapshot in snapshots:
                try:
                    self.publish([await asyncio.to_thread(self._reclusterer.run, snapshot)])
                except StreamgazeError as error:
                    self.publish([Notice(str(error))])
            # The settings may have changed meanwhile, and a paused replay brings no input to notice it.
            snapshots = self.pipeline.windows_due() if self.pipeline.reconfigured else []
