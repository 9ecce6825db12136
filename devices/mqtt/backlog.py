"""A forwarder's numbered records, kept so that any hub can ask for them again."""

from typing import NamedTuple, cast

import msgspec

from streamgaze.clock import now
from streamgaze.inputs import Announce, Chunk, Health

from .wire import MAX_RECORDS, Account, Record, decode_record, encode

KEEP_S = 600.0
KEEP_BYTES = 128 << 20
MESSAGE_BYTES = 64 << 10
_OVERHEAD_BYTES = 280  # what Python spends on keeping a record


class _Kept(NamedTuple):
    made: float
    data: bytes
    kind: type
    viewer: str
    amount: int  # a chunk's samples, or a health report's missing ones


class Position:
    """A sequence number, and what the records before it add up to."""

    def __init__(self) -> None:
        self.number = 0
        self.accounts: dict[str, Account] = {}

    def step_over(self, kept: _Kept) -> None:
        self.number += 1
        if kept.kind is Chunk:
            self.accounts[kept.viewer].samples += kept.amount
        elif kept.kind is Health:
            self.accounts[kept.viewer].missing = kept.amount
        elif kept.kind is Announce:
            self.accounts[kept.viewer] = Account(cast(Announce, decode_record(kept.data)).device)


class Backlog:
    def __init__(self, keep_s: float = KEEP_S, keep_bytes: int = KEEP_BYTES) -> None:
        self.oldest = Position()
        self.unclaimed = Position()  # no hub has confirmed the records from here on
        self.end = 0
        self.samples = 0
        self.dropped_samples = 0
        self._keep_s, self._keep_bytes = keep_s, keep_bytes
        self._kept: dict[int, _Kept] = {}
        self._bytes = 0

    @property
    def waiting_samples(self) -> int:
        return self.samples - sum(account.samples for account in self.unclaimed.accounts.values())

    def add(self, record: Record) -> None:
        samples = len(record.t) if type(record) is Chunk else 0
        count = record.missing if type(record) is Health else samples
        kept = self._kept[self.end] = _Kept(now(), encode(record), type(record), record.viewer or "", count)
        self.end += 1
        self.samples += samples
        self._bytes += len(kept.data) + _OVERHEAD_BYTES
        while self._kept and (
            self._bytes > self._keep_bytes or self._kept[self.oldest.number].made < kept.made - self._keep_s
        ):
            self._drop_oldest()

    def confirm(self, number: int) -> None:
        while self.unclaimed.number < min(number, self.end):
            self.unclaimed.step_over(self._kept[self.unclaimed.number])

    def read(self, first: int) -> list[msgspec.Raw]:
        """One message's worth."""
        records, size = [], 0
        for number in range(first, min(first + MAX_RECORDS, self.end)):
            data = self._kept[number].data
            records.append(msgspec.Raw(data))
            if (size := size + len(data)) >= MESSAGE_BYTES:
                break
        return records

    def _drop_oldest(self) -> None:
        kept = self._kept.pop(self.oldest.number)
        self._bytes -= len(kept.data) + _OVERHEAD_BYTES
        if self.unclaimed.number == self.oldest.number:
            self.unclaimed.step_over(kept)
            self.dropped_samples += kept.amount if kept.kind is Chunk else 0
        self.oldest.step_over(kept)
