"""What a source of gaze is, and finding the one for an address among the installed adapters."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from streamgaze.errors import SettingsError, SourceError
from streamgaze.inputs import Chunk, Input
from streamgaze.recording import Recording
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus

if TYPE_CHECKING:
    from streamgaze.live.intake import Intake

ENTRY_POINTS = "streamgaze.sources"

BATCH_SAMPLES = 500_000

Emit = Callable[[list[Input]], None]


@dataclass
class Context:
    """What an adapter is opened with."""

    settings: Settings
    stimulus: Stimulus
    progress: Callable[[float], None] | None = None  # takes the share of slow opening work that is done
    as_live: bool = False  # play a recording's inputs as they arrived, not as they were stamped
    needs_geometry: bool = True  # False where samples are only listed or passed on


class StoredSource(ABC):
    """Data that is all there already, so the reader sets the pace. Times are session times."""

    start: float
    end: float
    recordings: Sequence[Recording] = ()  # each viewer's samples, if the source holds them so

    @abstractmethod
    def opening(self) -> list[Input]:
        """The inputs that come before any sample."""

    @abstractmethod
    def next_time(self) -> float:
        """When the next input is due, or infinity after the last."""

    @abstractmethod
    def read_until(self, time: float) -> list[Input]:
        """The inputs that are due by `time` and have not been read."""

    def seek(self, time: float) -> None:
        """Start afresh, with `opening` and then the inputs from `time` on."""
        raise SettingsError("This replay cannot be moved. Start it without --as-live.")


class LiveSource(ABC):
    """A device that sends data as it comes."""

    name: str  # for messages, so without any password

    @abstractmethod
    async def run(self, intake: "Intake") -> None:
        """Connect, and hand samples to the intake until cancelled. After an exception it is called again."""

    async def survey(self) -> list[str]:
        """For `streamgaze devices`: lines on what is there and how it would be read, within a few seconds."""
        return ["This kind of source cannot list its trackers."]


Source = StoredSource | LiveSource
Opener = Callable[[Sequence[str], Context], Sequence[Source]]


def flat_out(sources: Sequence[StoredSource], progress: Callable[[float], None]) -> Iterator[list[Input]]:
    """All their inputs in order, in batches large enough to be quick and small enough to be held."""
    yield [item for source in sources for item in source.opening()]
    start, end = min(source.start for source in sources), max(source.end for source in sources)
    step = 2.0
    while (upcoming := min(source.next_time() for source in sources)) < math.inf:
        inputs = [item for source in sources for item in source.read_until(upcoming + step)]
        yield inputs
        progress(min((upcoming + step - start) / max(end - start, 1e-9), 1.0))
        samples = sum(len(item.t) for item in inputs if type(item) is Chunk)
        step = min(step * min(BATCH_SAMPLES / max(samples, 1), 10), 120.0)


def open_sources(addresses: Sequence[str], context: Context) -> list[Source]:
    """Each adapter gets all the addresses of its scheme at once. One without a scheme is a file."""
    by_scheme: dict[str, list[str]] = {}
    for address in dict.fromkeys(addresses):
        scheme = re.match(r"(\w[\w+.-]+)://", address)
        by_scheme.setdefault(scheme[1].lower() if scheme else "file", []).append(address)
    adapters = {entry.name: entry for entry in entry_points(group=ENTRY_POINTS)}
    sources: list[Source] = []
    for name, group in by_scheme.items():
        if name not in adapters:
            known = ", ".join(["a file", "a folder", *(f"{n}://" for n in sorted(adapters) if n != "file")])
            raise SourceError(f"There is no source of the kind {name}://: give one of {known}.")
        opener: Opener = adapters[name].load()
        sources += opener(group, context)
    return sources
