"""Where live adapters hand in what they receive. It names viewers, maps their clocks and notices silence."""

import asyncio
import math
from collections.abc import Callable, Hashable, Iterable

import msgspec
import numpy as np

from streamgaze.clock import now
from streamgaze.device import Device, Floats
from streamgaze.errors import SourceError
from streamgaze.inputs import Announce, Chunk, Health, Input, Leave, Mark, Note, Playback, Silence
from streamgaze.live.clock_map import ClockMap, Piece
from streamgaze.playback_markers import playback_in
from streamgaze.screen import ScreenSettings
from streamgaze.settings import Settings

SILENT_AFTER_S = 0.5
WATCH_EVERY_S = 0.05
HEALTH_EVERY_S = 1.0
BEHIND_S = 1.0
UNMATCHED_S = 1.0  # a player may report just before its viewer's first sample
GAP_S = 0.05  # a longer step between stamps means missing samples; shorter ones may be jitter or bursts
MAX_TEXT = 4096
MAX_NAME = 200
MAX_LINKS = 2000
MAX_TEXTS_PER_S = 2000


class Intake:
    """Use it on the event loop only. All that is handed in during one turn of the loop goes out together."""

    def __init__(self, settings: Settings, emit: Callable[[list[Input]], None], taken: Iterable[str] = ()):
        self.origin = now()
        self.links: dict[Hashable, Link] = {}
        self._settings, self._emit = settings, emit
        self._names = set(taken)
        self._batch: list[Input] = []
        self._texts = 0
        self._unmatched: dict[str, float] = {}  # names that only a player has used, and when to say so
        self._loop = asyncio.get_running_loop()

    def link(self, identity: Hashable, names: Iterable[str], device: Device, counted: bool = False) -> "Link":
        """The link of this identity: the same one after a reconnection, unless the device has changed.

        A new one takes the first of `names` that is free, unless the settings know it by another.
        An adapter that counts its own missing samples passes `counted`; otherwise gaps in the stamps do.
        """
        old = self.links.get(identity)
        if old and old.device == device:
            return old
        if old:
            old.close()
            if old.announced:
                self.add(Leave(old.name, replaced=True))
            self.note("The device's set-up changed, so it goes on as a new viewer.", old.name)
        elif len(self.links) >= MAX_LINKS:
            raise SourceError(f"There are over {MAX_LINKS:,} live viewers: divide them between runs.")
        choices = [name[:MAX_NAME] for name in names if name] or ["viewer"]
        own = self._settings.viewers
        aliases = [own[name].name or name for name in reversed(choices) if name in own]
        numbered = (f"{(aliases or choices)[0]}-{n}" for n in range(2, len(self._names) + 3))
        name = next(n for group in (aliases, choices, numbered) for n in group if n not in self._names)
        self._names.add(name)
        # The core looks geometry up by name, and would not find it under the successor's.
        inherited = old.inherited.under(self._settings.viewer(old.name)) if old else ScreenSettings()
        self.links[identity] = Link(self, name, device, counted, inherited)
        return self.links[identity]

    def mark(self, t: float, text: str, viewer: str | None = None) -> None:
        """A marker, stamped on our clock."""
        self._add_text(Mark(t, text[:MAX_TEXT], viewer))
        for request in playback_in(text[:MAX_TEXT], t, self.origin, viewer):
            self._add_text(request)

    def note(self, text: str, viewer: str | None = None, level: str = "warning") -> None:
        """Tell the experimenter. The level is info, warning or error."""
        self._add_text(Note(text[:MAX_TEXT], viewer, level))

    def add(self, item: Input) -> None:
        if type(item) is Playback and item.viewer and len(self._unmatched) < MAX_LINKS:
            self._unmatched.setdefault(item.viewer, now() + UNMATCHED_S)
        if not self._batch:
            self._loop.call_soon(self.flush)
        self._batch.append(item)

    def flush(self) -> None:
        if self._batch:
            batch, self._batch = self._batch, []
            self._emit(batch)

    def close(self) -> None:
        for link in self.links.values():
            link.close()
        self.flush()

    async def watch(self) -> None:
        """Runs for the whole session."""
        reported = checked = now()
        while True:
            await asyncio.sleep(WATCH_EVERY_S)
            before, checked = checked, now()
            if checked - before < SILENT_AFTER_S / 2:  # or it was we who paused, not the trackers
                for link in self.links.values():
                    link.check(checked)
            if checked - reported >= HEALTH_EVERY_S:
                reported, self._texts = checked, 0
                for link in self.links.values():
                    link.report()
                self._tell_unmatched(checked)

    def _tell_unmatched(self, time: float) -> None:
        for name, due in self._unmatched.items():
            if due <= time and name not in self._names:
                self._unmatched[name] = math.inf
                self.note(
                    f"A player reports for '{name}', but no tracker has that name, so no gaze is matched to its "
                    "video. Start that tracker, or use the name that the dashboard shows."
                )

    def _add_text(self, item: Input) -> None:
        self._texts += 1
        if self._texts <= MAX_TEXTS_PER_S:
            self.add(item)
        elif self._texts == MAX_TEXTS_PER_S + 1:
            self.add(
                Note(f"Markers beyond {MAX_TEXTS_PER_S:,} a second are dropped: send fewer.", None, "error")
            )


class Link:
    """One live viewer, through all their reconnections."""

    def __init__(
        self, intake: Intake, name: str, device: Device, counted: bool, inherited: ScreenSettings
    ) -> None:
        self.name, self.device = name, device
        self.missing = 0  # samples that the device made and we never got
        self.gap_s = GAP_S  # 0 for a device whose stamps are steady, so that single missing samples count
        self.announced = False
        self._intake, self._counted, self.inherited = intake, counted, inherited
        self._clock = ClockMap()
        self._silent = self._behind = self._foreign = False
        self._heard_at = now()
        self._last_t = -math.inf
        self._interval = self._lag = self._longest_wait = 0.0

    @property
    def clock_offset_s(self) -> float | None:
        return self._clock.offset

    def push(
        self,
        t: Floats,
        x: Floats,
        y: Floats,
        offset: float | None = None,
        arrived: float | None = None,
        trusted: bool = False,
    ) -> None:
        """Samples in the device's own time and units: contiguous float64, NaN when lost, and ours to keep.

        `offset`, if the adapter measured one, is what to add to get `clock.now` time. It is checked against
        `arrived`, unless `trusted`, which suits a sender that may deliver a long backlog.
        """
        if len(t) and not math.isfinite(t.item(0) + t.item(-1)):
            usable = np.isfinite(t)
            self.missing += self._counted * int((~usable).sum())
            t, x, y = t[usable], x[usable], y[usable]
        if len(t):
            self._pass_on(self._clock.add(Piece(t, x, y, arrived or now()), offset, trusted))

    def check(self, time: float) -> None:
        self._pass_on(self._clock.release(time))
        if self.announced and not self._silent and time - self._heard_at > SILENT_AFTER_S:
            self._silent = True
            self._intake.add(Silence(self.name))
            self._intake.note("The tracker has gone silent.", self.name, "error")

    def report(self) -> None:
        if not self.announced:
            return
        self._intake.add(Health(self.name, self._lag, self._clock.offset or 0.0, self.missing))
        behind, self._longest_wait = self._longest_wait > BEHIND_S, 0.0
        if behind and not self._behind:
            self._intake.note(
                "Samples were over a second old when they were processed. The computer or the network is behind; "
                "nothing is skipped while it catches up.",
                self.name,
            )
        self._behind = behind

    def close(self) -> None:
        self._pass_on(self._clock.release(math.inf))
        self.report()

    def _pass_on(self, pieces: list[tuple[Piece, float]]) -> None:
        for (t, x, y, _), offset in pieces:
            t, time = t + offset if offset else t, now()
            if not self.announced:
                self.announced, origin = True, self._intake.origin
                device = msgspec.structs.replace(self.device, given=self.device.given.under(self.inherited))
                self._intake.add(Announce(self.name, device, origin, t.item(0) - origin, offset))
            if self._clock.foreign and not self._foreign:
                self._foreign = True
                self._intake.note(
                    "Its stamps are on a clock of their own, so they are placed by when they arrive.",
                    self.name,
                )
            last_t = t.item(-1)
            if last_t != self._last_t:  # a frozen clock counts as silence, or it would hold up every frame
                self._heard_at = time
                if self._silent:
                    self._intake.note("The tracker is back.", self.name, "info")
            if not self._counted:
                self._count_gaps(t, last_t - self._last_t)
            self._silent, self._last_t, self._lag = False, last_t, time - last_t
            self._longest_wait = max(self._longest_wait, time - t.item(0))
            self._intake.add(Chunk(self.name, t, x, y, offset))

    def _count_gaps(self, t: Floats, elapsed: float) -> None:
        longest = max(self.gap_s, 1.6 * self._interval)
        if not self._interval:
            if len(t) > 1 or elapsed < math.inf:
                self._interval = max((t.item(-1) - t.item(0)) / (len(t) - 1) if len(t) > 1 else elapsed, 0.0)
        elif elapsed - (len(t) - 1) * self._interval > longest:
            steps = np.diff(t, prepend=self._last_t)
            self.missing += int(np.round(steps[steps > longest] / self._interval - 1).sum())
            if (steps > longest).all():  # perhaps this is the rate now
                self._interval *= 1.02
        elif elapsed > 0:
            self._interval += (elapsed / len(t) - self._interval) * min(len(t) / 50, 0.5)
