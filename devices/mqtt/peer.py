"""The hub's side of one run of one forwarder: its clock, and its records in order and once each."""

from collections import deque
from collections.abc import Callable

from streamgaze.clock import now
from streamgaze.device import Device
from streamgaze.errors import SourceError
from streamgaze.inputs import Announce, Chunk, Health, Mark, Note
from streamgaze.live.intake import Intake

from . import wire
from .seats import Seat

FIRST_PINGS = 10  # in quick succession, before any sample is asked for
KEPT_PINGS = 40
POLL_EVERY_S = 0.25
EARLY_S = 5.0
MAX_STAMP = 1e12


class Peer:
    def __init__(
        self, hello: wire.Hello, intake: Intake, seat: Callable[["Peer", str, Device], Seat]
    ) -> None:
        self.run, self.name = hello.run, hello.name
        self.met_at = self.heard_at = now()
        self.poll_at = 0.0
        self.ended = False
        self.attempt = 0
        self._intake, self._take_seat = intake, seat
        self._next: int | None = None
        self._confirmed = 0
        self._pings: deque[tuple[float, float]] = deque(maxlen=KEPT_PINGS)  # round trip, offset
        self._offset = 0.0
        self._seats: dict[str, Seat] = {}
        self._told: set[str] = set()

    @property
    def is_timed(self) -> bool:
        return len(self._pings) >= FIRST_PINGS

    def poll(self, hub: str) -> wire.Poll:
        self.poll_at, self._confirmed = now() + POLL_EVERY_S, self._next or 0
        return wire.Poll(hub, now(), self.attempt, self._next)

    def ask_again(self) -> None:
        self.attempt, self.poll_at = self.attempt + 1, 0.0

    def take_pong(self, pong: wire.Pong) -> None:
        if (trip := self.heard_at - pong.ping_t) >= 0:
            self._pings.append((trip, pong.ping_t + trip / 2 - pong.t))
            self._offset = min(self._pings)[1]
        if not self.is_timed:
            self.poll_at = 0.0
        elif pong.attempt == self.attempt > 0 and pong.sent > (self._next or 0):
            self.ask_again()

    def take_data(self, data: wire.Data) -> None:
        if not self.attempt:
            return
        if data.accounts is not None and (self._next is None or data.first > self._next):
            self._skip_to(data.first, data.accounts)
        if self._next is None or data.first > self._next:
            if data.attempt == self.attempt:  # otherwise we have asked already
                self.ask_again()
            return
        for record in data.records[self._next - data.first :]:
            self._next += 1
            try:
                self._take(wire.decode_record(record))
            except SourceError as error:
                self._tell_once(str(error))
            except (*wire.UNREADABLE, KeyError):
                self._tell_once("Some of what it sends cannot be read: install the same streamgaze on both.")
        if self._next - self._confirmed >= wire.WINDOW // 4:
            self.poll_at = 0.0

    def note(self, text: str, viewer: str | None = None, level: str = "warning") -> None:
        self._intake.note(f"Forwarder {self.name}: {text}", viewer, level)

    def _skip_to(self, number: int, accounts: dict[str, wire.Account]) -> None:
        began, self._next, dropped = self._next is not None, number, 0
        for viewer, account in accounts.items():
            try:
                seat = self._seat(viewer, account.device)
            except SourceError as error:
                self._tell_once(str(error))
                continue
            if began:
                dropped += seat.catch_up(account.samples, account.missing)
            else:
                seat.account = account  # what came before this session is not missing from it
        if began:
            self.note(
                f"Its buffer ran over: {dropped:,} samples, and any markers among them, are missing.",
                None,
                "error",
            )

    def _take(self, record: wire.Record) -> None:
        match record:
            case Chunk(viewer, t, x, y) if len(t) == len(x) == len(y):
                if len(t):
                    if t.item(0) + self._offset < self._intake.origin - EARLY_S:
                        self._tell_once(
                            "It also sends samples and markers from before this session, which no hub had.",
                            "warning",
                        )
                    self._held_seat(viewer).push(record, self._offset)
            case Announce(viewer, device):
                self._seat(viewer, device)
            case Health(viewer, missing=missing) if missing < MAX_STAMP:
                self._held_seat(viewer).catch_up(0, missing)
            case Mark(t, text, viewer) if abs(t) < MAX_STAMP:
                self._intake.mark(t + self._offset, text, self._name_of(viewer))
            case Note(text, viewer, "info" | "warning" | "error" as level):
                self.note(text, self._name_of(viewer), level)
            case _:
                raise ValueError("a malformed record")

    def _seat(self, viewer: str, device: Device) -> Seat:
        if viewer not in self._seats:
            self._seats[viewer] = self._take_seat(self, viewer, device)
        return self._held_seat(viewer)

    def _held_seat(self, viewer: str) -> Seat:
        seat = self._seats[viewer]
        if seat.run != self.run:
            self._tell_once("While it was away, another of its name took its viewers: give each a --name.")
            seat = self._seats[viewer] = self._take_seat(self, viewer, seat.account.device)
        return seat

    def _name_of(self, viewer: str | None) -> str | None:
        if viewer is None:
            return None
        return self._seats[viewer].link.name if viewer in self._seats else f"{viewer[:200]}@{self.name}"

    def _tell_once(self, text: str, level: str = "error") -> None:
        if text not in self._told:
            self._told.add(text)
            self.note(text, None, level)
