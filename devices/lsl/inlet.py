"""The connection to one LSL outlet."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from streamgaze.clock import now
from streamgaze.device import Floats
from streamgaze.errors import SourceError

from .decoding import Rows
from .description import Description, from_xml
from .library import lsl_to_ours, pylsl

CONNECT_S = 4.0
CLOCK_WAIT_S = 2.0
CLOCK_EVERY_S = 1.0
BUFFER_S = 60  # liblsl counts 100 samples a second for a stream that states no rate
MAX_ROWS = 1024
_RECOVERY_S = 0.9  # liblsl searches for a second before it recovers
_STEP_S = 0.1  # liblsl's calls cannot be cancelled, so none may wait longer
_MADE_UP_ID = re.compile(r"-?\d{16,19}")  # pylsl's default, which differs at every start


class UnreachableError(SourceError):
    pass


class EndedError(SourceError):
    def __init__(self) -> None:
        super().__init__("Its sender has gone.")


class Outlet(NamedTuple):
    """A stream as discovery lists it."""

    uid: str
    name: str
    type: str
    host: str
    source_id: str
    info: Any

    @classmethod
    def of(cls, info: Any) -> "Outlet":
        uid, name, kind, host, source_id = (
            _text(info, field) for field in ("uid", "name", "type", "hostname", "source_id")
        )
        return cls(uid, name, kind, host, "" if _MADE_UP_ID.fullmatch(source_id) else source_id, info)

    @property
    def identity(self) -> tuple[str, str, str]:
        """What stays the same when the sender restarts."""
        return self.name, self.host, self.source_id

    @property
    def recoverable(self) -> bool:
        return bool(_text(self.info, "source_id"))

    def answers(self) -> bool:
        """Whether this very outlet is still there. Blocks for up to a second."""
        try:
            return bool(pylsl.StreamInlet(self.info, 1, recover=False).info(1.0).uid() == self.uid)
        except (pylsl.util.LostError, pylsl.util.TimeoutError):
            return False


class Delivery(NamedTuple):
    rows: Rows
    stamps: Floats
    arrived: float


class Inlet:
    """For one thread at a time, except that any may set `stopping`."""

    def __init__(self, outlet: Outlet) -> None:
        self.outlet = outlet
        self.stopping = threading.Event()
        self.offset: float | None = None  # from the sender's LSL clock to ours
        self.heard_at = self._opened_at = self._clock_due = now()
        self._held: list[Delivery] = []
        self._inlet: Any = None
        self._ended = False
        self._local = lsl_to_ours()

    def describe(self) -> Description:
        buffer = BUFFER_S if self.outlet.info.nominal_srate() else 10 * BUFFER_S
        self._inlet = pylsl.StreamInlet(self.outlet.info, buffer, recover=True, as_numpy=True)
        info = self._patiently(self._inlet.info)
        if info.uid() != self.outlet.uid:
            raise EndedError
        return from_xml(_text(info, "xml"))

    def open(self) -> None:
        self._patiently(self._inlet.open_stream)
        self._opened_at = now()

    @property
    def settling(self) -> bool:
        """Whether samples are still held for the sender's clock to be measured. Reading may then block."""
        return self.offset is None and now() - self._opened_at < CLOCK_WAIT_S and not self.stopping.is_set()

    def read(self, wait_s: float = 0.0) -> list[Delivery]:
        """What has come. After the last of it, raises EndedError if it is known that no more will."""
        if self._ended:
            raise EndedError
        try:
            self._pull(wait_s)
        except pylsl.util.LostError:
            self._ended = True
        if self.settling and not self._ended:
            return []
        ready, self._held = self._held, []
        return ready

    def drain(self) -> list[Delivery]:
        """All that has come by now, without chasing a sender that goes on."""
        self.stopping.set()
        rest = []
        with suppress(EndedError):
            for _ in range(self._inlet.samples_available() // MAX_ROWS + 1):
                rest += self.read()
        return rest

    def _pull(self, wait_s: float) -> None:
        if wait_s:
            rows, stamps = self._inlet.pull_chunk(wait_s, MAX_ROWS, min_samples=1)
        elif count := self._inlet.samples_available():
            rows, stamps = self._inlet.pull_chunk(0.0, min(count, MAX_ROWS))
        else:
            stamps = ()
        time = now()
        clock_due = time >= self._clock_due
        if (len(stamps) or clock_due) and self._has_moved(time, bool(len(stamps))):
            self._ended = True
            return
        if len(stamps):
            self.heard_at = time
            self._held.append(Delivery(rows, stamps, time))
        if clock_due:
            with suppress(pylsl.util.TimeoutError):
                self.offset = self._inlet.time_correction(0.0) + self._local
            self._clock_due = time + (0.02 if self.offset is None else CLOCK_EVERY_S)

    def _has_moved(self, time: float, got_samples: bool) -> bool:
        """Whether liblsl has recovered onto another outlet, which may be another participant's.

        Recovery is on because without it liblsl discards the queued samples when a sender exits. It shows as
        a reset of the clock, or, before that has been measured, as a pause.
        """
        if self.settling and got_samples and time - self.heard_at > _RECOVERY_S:
            return not self.outlet.answers()
        return bool(self._inlet.was_clock_reset())

    def close(self) -> None:
        """Blocks while liblsl ends its threads."""
        self._inlet = None

    def _patiently(self, call: Callable[[float], Any]) -> Any:
        deadline = now() + CONNECT_S
        while now() < deadline and not self.stopping.is_set():
            try:
                return call(_STEP_S)
            except pylsl.util.TimeoutError:
                continue
            except pylsl.util.LostError:
                raise EndedError from None
        raise UnreachableError(
            "It is listed but does not answer: let the sending app through its computer's firewall."
        )


def _text(info: Any, field: str) -> str:
    """pylsl's own getters fail on text that is not UTF-8, such as a Windows computer's name can be."""
    return str(getattr(pylsl.lib.lib, f"lsl_get_{field}")(info.obj).decode("utf-8", "replace"))
