"""The /watch pages that report what they show. A timeline must not outlast its page."""

from collections.abc import Hashable

from msgspec.structs import replace

from streamgaze.clock import now
from streamgaze.feed.commands import Command, Playback, Shown
from streamgaze.messages import Message, Notice


class Watchers:
    def __init__(self) -> None:
        self._reports: dict[Hashable, tuple[str | None, Shown]] = {}  # each page's viewer and last report

    def is_playing(self, page: Hashable) -> bool:
        return page in self._reports and self._reports[page][1].playing

    def note(self, page: Hashable, viewer: str | None, report: Shown) -> list[Message]:
        shared = page not in self._reports and self._overlapping(viewer)
        self._reports[page] = (viewer, report)
        text = (
            "Two /watch pages report for the same viewer: close one, or give each participant their own link."
        )
        return [Notice(text, viewer)] if shared else []

    def leave(self, page: Hashable) -> list[tuple[Command, str | None]]:
        """The commands that end what it showed, and restate what other pages still show the same viewers."""
        if page not in self._reports:
            return []
        viewer, t = self._reports.pop(page)[0], now()
        commands: list[tuple[Command, str | None]] = [(Playback("stop", viewer, t), viewer)]
        for other, last in self._overlapping(viewer):
            position = last.position + (max(t - last.t, 0) if last.playing else 0)
            commands.append((replace(last, t=t, position=position, sought=False), other or viewer))
        return commands

    def _overlapping(self, viewer: str | None) -> list[tuple[str | None, Shown]]:
        return [entry for entry in self._reports.values() if viewer is None or entry[0] in (None, viewer)]
