"""`forward`: send this computer's trackers, or files in real time, to a hub."""

import asyncio
import math
import socket
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from msgspec.structs import asdict, replace

from streamgaze.cli.terminal import notice_printer, run_until_stopped
from streamgaze.clock import now
from streamgaze.device import Device
from streamgaze.devices.mqtt.address import parse_address
from streamgaze.devices.mqtt.forwarder import Forwarder
from streamgaze.errors import SettingsError
from streamgaze.inputs import Announce, Chunk, Input, Join, Mark, Note
from streamgaze.live.intake import MAX_NAME, Intake
from streamgaze.live.player import TICK_S
from streamgaze.live.supervision import run_live
from streamgaze.messages import Notice
from streamgaze.record.writer import Recorder, new_path
from streamgaze.screen import ScreenSettings
from streamgaze.settings import Settings
from streamgaze.sources import Context, Emit, LiveSource, Source, StoredSource, open_sources
from streamgaze.stimulus import Stimulus


def forward_sources(
    addresses: Sequence[str],
    settings: Settings,
    to: str,
    name: str | None,
    record: Path | None,
    no_record: bool,
) -> None:
    if record and no_record:
        raise SettingsError("Give --record or --no-record, not both.")
    name = name or socket.gethostname()
    if len(name) > MAX_NAME or not name.isprintable():
        raise SettingsError(f"Give a --name of up to {MAX_NAME} ordinary letters.")
    broker = parse_address(to)
    sources = open_sources(addresses, Context(settings, Stimulus(), needs_geometry=False))
    live = [source for source in sources if isinstance(source, LiveSource)]
    if any(source.name == broker.name for source in live):
        raise SettingsError("That would forward a prefix to itself: give --to another one.")

    async def forward(tell: Callable[[list[Notice]], None]) -> None:
        def tell_one(notice: Notice) -> None:
            tell([notice])

        async with AsyncExitStack() as stack:
            forwarder = await stack.enter_async_context(Forwarder(broker, name, tell_one))
            recorder = None
            if record or (live and not no_record):
                recorder = Recorder(record or new_path(), settings, Stimulus(), tell_one)
                stack.callback(recorder.close)
                print(f"Recording to {recorder.path}")

            def emit(inputs: list[Input]) -> None:
                if recorder:
                    recorder.add(inputs)
                forwarder.send([_with_geometry(i, settings) if type(i) is Announce else i for i in inputs])
                tell(_notices(inputs))

            print(f"Forwarding to {broker.name} as {name}. Ctrl-C stops.")
            await _read(sources, settings, emit)
        print("All sources have ended.")

    with suppress(KeyboardInterrupt), notice_printer() as tell:
        run_until_stopped(forward(tell))


async def _read(sources: Sequence[Source], settings: Settings, emit: Emit) -> None:
    live = [source for source in sources if isinstance(source, LiveSource)]
    stored = [source for source in sources if isinstance(source, StoredSource)]
    opening = [item for source in stored for item in source.opening()]
    intake = Intake(settings, emit, [item.viewer for item in opening if type(item) is Join])
    async with asyncio.TaskGroup() as tasks:
        if stored:
            tasks.create_task(_play(stored, opening, emit))
        if live:
            tasks.create_task(run_live(live, intake))


async def _play(sources: Sequence[StoredSource], opening: list[Input], emit: Emit) -> None:
    """As if the files were being recorded now: their stamps move onto our clock."""
    origin = now() - min(source.start for source in sources)
    shifts: dict[str | None, float] = {
        item.viewer: origin - item.origin for item in opening if type(item) is Join
    }
    shifts[None] = next(iter(shifts.values()))  # viewers who share markers share a clock

    def as_live(item: Input) -> Input:
        if type(item) is Join:
            device = Device("File", scene=not item.on_stimulus, given=ScreenSettings(**asdict(item.screen)))
            return Announce(item.viewer, device, origin, 0.0, shifts[item.viewer])
        return replace(item, t=item.t + shifts[item.viewer]) if isinstance(item, Chunk | Mark) else item

    emit([as_live(item) for item in opening])
    while min(source.next_time() for source in sources) < math.inf:
        await asyncio.sleep(TICK_S)
        emit([as_live(item) for source in sources for item in source.read_until(now() - origin)])


def _with_geometry(news: Announce, settings: Settings) -> Announce:
    """What this computer was told about its screen overrules the hub's settings."""
    given = settings.screen.under(news.device.given, settings.viewer(news.viewer))
    return replace(news, device=replace(news.device, given=given))


def _notices(inputs: list[Input]) -> list[Notice]:
    arrivals = [Notice("Samples are coming in.", i.viewer, "info") for i in inputs if type(i) is Announce]
    return arrivals + [Notice(i.text, i.viewer, i.level) for i in inputs if type(i) is Note]
