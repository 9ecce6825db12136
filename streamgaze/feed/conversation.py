"""One client's commands: limit their rate, check them, have them carried out, and answer."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from websockets.exceptions import ConnectionClosed

from streamgaze.clock import now
from streamgaze.errors import SettingsError, StreamgazeError
from streamgaze.feed import commands
from streamgaze.feed.outbox import Outbox
from streamgaze.messages import Reply

if TYPE_CHECKING:
    from streamgaze.feed.server import Feed

COMMANDS_PER_S = 100.0
BURST = 200.0
COSTLY = 20.0  # what a seek or a request for history counts as
SILENT_PAGE_S = 5.0  # /watch pings every second
_PAGE = 500


class Conversation:
    def __init__(self, feed: "Feed", outbox: Outbox, participant: str | None) -> None:
        self._feed, self._outbox, self._participant = feed, outbox, participant
        self._credit, self._credited_at = BURST, now()

    async def listen(self) -> None:
        try:
            await self._answer_all()
        finally:
            for command, viewer in self._feed.watchers.leave(self):
                if self._feed.obey:
                    with suppress(StreamgazeError):
                        self._feed.obey(command, viewer)

    async def _answer_all(self) -> None:
        with suppress(ConnectionClosed, TimeoutError):
            while True:
                async with asyncio.timeout(SILENT_PAGE_S if self._feed.watchers.is_playing(self) else None):
                    data = await self._outbox.connection.recv()
                number: int | str | None = None
                try:
                    self._spend(1)
                    fields = commands.decode(data)
                    number = fields["id"] if type(fields.get("id")) in (int, str) else None
                    command = commands.parse(fields, self._participant is not None)
                    text = await self._carry_out(command)
                    if number is not None or type(command) in (commands.Ping, commands.Link):
                        self._outbox.send([Reply(number, True, now(), text)])
                except StreamgazeError as error:
                    self._outbox.send([Reply(number, False, now(), str(error))])
                # A client that floods is read no faster than the limit, and takes no time from the others.
                await asyncio.sleep(0 if self._credit >= 1 else 0.2 / COMMANDS_PER_S)

    def _spend(self, cost: float) -> None:
        before, self._credited_at = self._credited_at, now()
        self._credit = min(self._credit + (self._credited_at - before) * COMMANDS_PER_S, BURST)
        if self._credit < cost:
            raise SettingsError(f"Too many commands: send at most {COMMANDS_PER_S:g} a second.")
        self._credit -= cost

    async def _carry_out(self, command: commands.Command) -> str:
        match command:
            case commands.Ping():
                pass
            case commands.Link():
                return self._feed.watch_url(command.viewer)
            case commands.History():
                self._spend(COSTLY)
                past = self._outbox.selection.of(self._feed.state.past())
                for start in range(0, len(past), _PAGE):
                    self._outbox.send(past[start : start + _PAGE])
                    await asyncio.sleep(0)
            case _ if not self._feed.obey:
                raise SettingsError("The session is not running.")
            case _:
                if type(command) is commands.Replay and command.position is not None:
                    self._spend(COSTLY)
                viewer = self._participant or None
                self._feed.obey(command, viewer)
                if type(command) is commands.Shown and (
                    news := self._feed.watchers.note(self, viewer, command)
                ):
                    self._feed.publish(news)
        return ""
