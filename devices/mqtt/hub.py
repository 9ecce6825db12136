"""Receive from every forwarder under one prefix. What it knows outlasts its connections."""

import asyncio
import secrets
from itertools import count

import msgspec

from streamgaze.clock import now
from streamgaze.device import Device
from streamgaze.live.intake import Intake

from . import wire
from .address import Broker
from .connection import Publish, converse, woken
from .peer import POLL_EVERY_S, Peer
from .seats import Seat

MAX_FORWARDERS = 2000
COMPLAIN_EVERY_S = 60.0


class Hub:
    def __init__(self, broker: Broker, intake: Intake) -> None:
        self._broker, self._intake = broker, intake
        self._id = secrets.token_hex(8)
        self._peers: dict[str, Peer] = {}
        self._seats: dict[tuple[str, str, int], Seat] = {}
        self._wake = asyncio.Event()
        self._connected_at = 0.0
        self._complained_at: dict[str, float] = {}

    async def connect(self) -> None:
        prefix = self._broker.prefix
        topics = [wire.inbox_topic(prefix, self._id), wire.hello_topic(prefix)]
        await converse(self._broker, self._speak, topics, self._hear)

    async def _speak(self, publish: Publish) -> None:
        self._connected_at = now()
        self._intake.note(f"{self._broker.name}: Connected, and listening for forwarders.", level="info")
        while True:
            for peer in list(self._peers.values()):
                if not self._is_there(peer):
                    if not peer.attempt:
                        del self._peers[peer.run]
                    continue
                if not peer.attempt and peer.is_timed and not self._may_be_a_restart(peer):
                    peer.note("Connected.", level="info")
                    peer.ask_again()
                if peer.poll_at <= now():
                    topic = wire.inbox_topic(self._broker.prefix, peer.run)
                    await publish(topic, wire.encode(peer.poll(self._id)), 0)
            await woken(self._wake, POLL_EVERY_S / 5)

    def _hear(self, payload: bytes) -> None:
        time = now()
        try:
            message = wire.decode_for_hub(payload)
        except wire.UNREADABLE:
            return self._complain(
                "Messages that are not a forwarder's arrive under this prefix, and are ignored."
            )
        if not (peer := self._peers.get(message.run) or self._meet(message)):
            return
        peer.heard_at = time
        if type(message) is wire.Data:
            peer.take_data(message)
        elif type(message) is wire.Pong:
            peer.take_pong(message)
        elif message.ended and not peer.ended:
            peer.ended = True
            peer.note("It has stopped.", level="info")
        if not peer.poll_at:
            self._wake.set()

    def _meet(self, hello: object) -> Peer | None:
        if not isinstance(hello, wire.Hello) or hello.ended:
            return None
        if hello.version != wire.VERSION:
            self._complain("A forwarder of another version is ignored: install the same streamgaze on both.")
        elif len(self._peers) >= MAX_FORWARDERS:
            self._complain(f"Forwarders beyond {MAX_FORWARDERS:,} are ignored: divide them between prefixes.")
        else:
            self._peers[hello.run] = Peer(hello, self._intake, self._seat)
        return self._peers.get(hello.run)

    def _is_there(self, peer: Peer) -> bool:
        return not peer.ended and now() - max(peer.heard_at, self._connected_at) < wire.GONE_AFTER_S

    def _may_be_a_restart(self, new: Peer) -> bool:
        """Whether it is too early to tell if a namesake has died, or is another computer."""
        return any(
            old.name == new.name and old.attempt and old.heard_at < new.met_at and self._is_there(old)
            for old in self._peers.values()
        )

    def _seat(self, peer: Peer, viewer: str, device: Device) -> Seat:
        for number in count():
            key = (peer.name, viewer, number)
            seat = self._seats.get(key)
            if not seat or not self._is_there(self._peers[seat.run]):
                break
        description = f"{device.description[:1000] or viewer[:200]}, forwarded by {peer.name}"
        link = self._intake.link(
            (self._broker.name, *key),
            [viewer, f"{viewer}@{peer.name}"],
            msgspec.structs.replace(device, description=description),
            counted=True,
        )
        if seat and seat.link is link:
            seat.run, seat.account = peer.run, wire.Account(device)
        else:
            self._seats[key] = Seat(link, peer.run, wire.Account(device))
        return self._seats[key]

    def _complain(self, text: str) -> None:
        if now() - self._complained_at.get(text, -COMPLAIN_EVERY_S) >= COMPLAIN_EVERY_S:
            self._complained_at[text] = now()
            self._intake.note(f"{self._broker.name}: {text}")
