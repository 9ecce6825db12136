"""`lsl://`: find gaze and marker streams for as long as the session lasts, and follow each."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from streamgaze.clock import now
from streamgaze.errors import SourceError
from streamgaze.live.intake import Intake, Link
from streamgaze.live.supervision import keep_trying
from streamgaze.settings import Settings
from streamgaze.sources import Context, LiveSource

from .description import Description, is_gaze, is_markers
from .inlet import EndedError, Inlet, Outlet, UnreachableError
from .layout import Layout
from .library import pylsl
from .naming import handles, layout_for, viewer_names
from .pumping import Pump, Take
from .receivers import GazeReceiver, MarkerReceiver

LOOK_EVERY_S = 0.1
SURVEY_S = 2.0
NOTHING_FOUND_S = 4.0
FORGET_S = 3.0
GONE_S = 30.0  # a stream that is neither listed nor heard for this long is let go, until it is listed again
MAX_STREAMS = 500
_ADVICE = "Start the tracker's LSL app, and check that the network and firewall let LSL through."


def open_lsl(addresses: Sequence[str], context: Context) -> list[LiveSource]:
    """One source for all the addresses, so that no stream is read twice."""
    return [LslSource(addresses, context.settings)]


class LslSource(LiveSource):
    def __init__(self, addresses: Sequence[str], settings: Settings) -> None:
        self.name, self.settings = ", ".join(addresses), settings
        self.wanted = [address.partition("://")[2] for address in addresses]  # "" is every gaze stream

    def asks_for(self, outlet: Outlet) -> list[str]:
        """The addresses that this stream answers to."""
        known = {*handles(outlet), outlet.source_id or outlet.name}
        if is_gaze(outlet.name, outlet.type):
            known.add("")
        return [name for name in self.wanted if name in known or unquote(name) in known]

    async def run(self, intake: Intake) -> None:
        await _Session(self, intake).run()

    async def survey(self) -> list[str]:
        outlets = [Outlet.of(info) for info in await asyncio.to_thread(pylsl.resolve_streams, SURVEY_S)]
        outlets.sort(key=lambda outlet: outlet.identity)
        lines = await asyncio.gather(*(asyncio.to_thread(self._reading, one, outlets) for one in outlets))
        return lines or [f"No stream was found. {_ADVICE}"]

    def _reading(self, outlet: Outlet, listed: list[Outlet]) -> str:
        title = f"{handles(outlet)[-1]} on {outlet.host} (type {outlet.type or 'not given'})"
        if is_markers(outlet.type):
            return f"{title}: read as markers."
        if not self.asks_for(outlet):
            return f"{title}: not read, unless you give lsl://{outlet.name}."
        try:
            layout = layout_for(outlet, Inlet(outlet).describe(), self.settings)
        except SourceError as error:
            return f"{title}: cannot be read. {error}"
        name = viewer_names(outlet, listed, self.settings)[0]
        rate = f"{layout.rate_hz:g} Hz" if layout.rate_hz else "no rate"
        reading = (
            f"viewer {self.settings.viewer(name).name or name}, {rate} stated. {layout.device.description}."
        )
        return " ".join([f"{title}: {reading}", *layout.remarks])


class _Seat(NamedTuple):
    """A viewer, and the stream that last fed them."""

    inlet: Inlet
    link: Link


class _Session:
    def __init__(self, source: LslSource, intake: Intake) -> None:
        self._source, self._intake = source, intake
        self._pump = Pump()
        self._listed: dict[str, Outlet] = {}  # these three are by uid
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._inlets: dict[str, Inlet] = {}
        self._seats: dict[tuple[tuple[str, str, str], int], _Seat] = {}
        self._seating: defaultdict[tuple[str, str, str], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._told: set[tuple[str, str | None]] = set()

    async def run(self) -> None:
        resolver = await asyncio.to_thread(pylsl.ContinuousResolver, forget_after=FORGET_S)
        missing, deadline = set(self._source.wanted), now() + NOTHING_FOUND_S
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._pump.poll())
            while True:
                self._listed = await asyncio.to_thread(self._look, resolver)
                for uid in self._listed.keys() - self._tasks.keys():
                    outlet = self._listed[uid]
                    if not (names := self._source.asks_for(outlet)) and not is_markers(outlet.type):
                        continue
                    missing -= set(names)
                    if len(self._tasks) < MAX_STREAMS:
                        self._tasks[uid] = tasks.create_task(self._keep_following(outlet))
                    else:
                        self._tell(f"Only {MAX_STREAMS} LSL streams are read: name the ones you need.")
                for uid in self._tasks.keys() - self._listed.keys():
                    if uid not in self._inlets or now() - self._inlets[uid].heard_at > GONE_S:
                        self._tasks.pop(uid).cancel()
                while missing and now() > deadline:
                    what = f"stream named '{name}'" if (name := missing.pop()) else "gaze stream"
                    self._tell(f"No LSL {what} has been found yet. {_ADVICE}", level="warning")
                await asyncio.sleep(LOOK_EVERY_S if len(self._listed) < 20 else 5 * LOOK_EVERY_S)

    def _look(self, resolver: Any) -> dict[str, Outlet]:
        return {outlet.uid: outlet for outlet in map(Outlet.of, resolver.results())}

    async def _keep_following(self, outlet: Outlet) -> None:
        title = f"LSL stream '{outlet.name}' on {outlet.host}"

        async def attempt() -> None:
            # If only the connection broke, the stream stays listed. The intake tells of the silence.
            while True:
                with suppress(EndedError):
                    return await self._follow(outlet, title)
                await asyncio.sleep(5 * LOOK_EVERY_S)

        await keep_trying(title, attempt, self._tell)

    async def _follow(self, outlet: Outlet, title: str) -> None:
        loop, worker, inlet = asyncio.get_running_loop(), ThreadPoolExecutor(1, "lsl"), Inlet(outlet)
        try:
            try:
                stream = await loop.run_in_executor(worker, inlet.describe)
                markers = is_markers(outlet.type)
                layout = None if markers else layout_for(outlet, stream, self._source.settings)
            except (UnreachableError, EndedError):
                raise
            except SourceError as error:
                return self._tell(f"{title} is not read. {error}")
            await loop.run_in_executor(worker, inlet.open)
            self._inlets[outlet.uid] = inlet
            take = await self._gaze(inlet, layout) if layout else self._markers(inlet, stream, title)
            await self._pump.carry(inlet, take, worker, sparse=markers)
        finally:
            inlet.stopping.set()
            if self._inlets.get(outlet.uid) is inlet:
                del self._inlets[outlet.uid]
            worker.submit(inlet.close)
            worker.shutdown(wait=False)

    async def _gaze(self, inlet: Inlet, layout: Layout) -> Take:
        outlet = inlet.outlet
        number = next((key[1] for key, seat in self._seats.items() if seat.inlet.outlet.uid == outlet.uid), 0)
        async with self._seating[outlet.identity]:
            while (seat := self._seats.get((outlet.identity, number))) and not await self._vacate(
                seat, outlet
            ):
                number += 1
            names = viewer_names(outlet, self._listed.values(), self._source.settings)
            link = self._intake.link(("lsl", outlet.identity, number), names, layout.device)
            self._seats[outlet.identity, number] = _Seat(inlet, link)
        self._tell(f"Reading {layout.device.description}.", link.name, "info")
        for remark in layout.remarks:
            self._tell(remark, link.name, "warning")
        if number:
            self._tell(
                "Another stream has the same name, computer and source id. If both restart at once, their "
                "viewers may be swapped: give each its own source id.",
                link.name,
                "warning",
            )
        return GazeReceiver(inlet, layout, link)

    async def _vacate(self, seat: _Seat, newcomer: Outlet) -> bool:
        """End the seat's stream if its sender has gone. Otherwise the newcomer is a namesake."""
        old, asked_at = seat.inlet.outlet, now()
        if old.uid == newcomer.uid:
            return True
        if await asyncio.to_thread(old.answers) or seat.inlet.heard_at > asked_at + LOOK_EVERY_S:
            return False
        if task := self._tasks.get(old.uid):
            task.cancel()
            await asyncio.wait([task])  # its last samples go first
        return True

    def _markers(self, inlet: Inlet, stream: Description, title: str) -> Take:
        def neighbours() -> list[float | None]:
            seats = self._seats.values()
            return [s.link.clock_offset_s for s in seats if s.inlet.outlet.host == inlet.outlet.host]

        self._tell(f"Reading markers from the {title}.", level="info")
        return MarkerReceiver(inlet, stream.rate_hz, self._intake, neighbours)

    def _tell(self, text: str, viewer: str | None = None, level: str = "error") -> None:
        if (text, viewer) not in self._told:
            self._told.add((text, viewer))
            self._intake.note(text, viewer, level)
