"""Turn each viewer's looks into visits to areas."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from streamgaze.areas.geometry import Atlas, Region
from streamgaze.areas.looks import Look
from streamgaze.areas.options import Area
from streamgaze.messages import AreaEnter, AreaLeave, AreaShare, Message

MAX_GAP_S = 1.0  # between looks within a visit: room for a blink and its saccades


@dataclass
class _Visit:
    leave: AreaLeave  # as it would be if the visit ended now
    counted: int = -1  # the id of its latest event


@dataclass
class _Visitor:
    latest: Look | None = None
    visits: dict[Region, _Visit] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)  # the areas last left, until another is entered

    def add(self, look: Look, regions: list[Region]) -> list[Message]:
        messages: list[Message] = []
        if last := self.latest:
            if (last.stimulus, last.take) != (look.stimulus, look.take):
                messages += self.end(list(self.visits))
                self.left = []
            elif not -MAX_GAP_S <= look.onset - last.offset <= MAX_GAP_S:
                messages += self.end(list(self.visits))
        self.latest = look
        parts = [(region, *part) for region in regions for part in look.parts_in(region)]
        cuts = sorted({look.onset, look.offset, *(edge for part in parts for edge in part[1:])})
        for onset, offset in pairwise(cuts):
            inside = [region for region, start, stop in parts if start <= onset < stop]
            messages += self.end([region for region in self.visits if region not in inside])
            if entered := [region for region in inside if region not in self.visits]:
                messages += [self._enter(region, look, onset) for region in entered]
                self.left = []
            for visit in self.visits.values():
                leave, new = visit.leave, visit.counted != look.id
                leave.t, visit.counted = offset, look.id
                leave.dwell_s += offset - onset
                leave.fixations += new and not look.path
                leave.pursuits += new and bool(look.path)
        return messages

    def end(self, regions: list[Region]) -> list[Message]:
        if regions:
            self.left = [region.name for region in regions]
        return [self.visits.pop(region).leave for region in regions]

    def _enter(self, region: Region, look: Look, t: float) -> AreaEnter:
        about = (look.viewer, look.stimulus, region.name, t)
        self.visits[region] = _Visit(AreaLeave(*about, onset=t, dwell_s=0.0, fixations=0, pursuits=0))
        return AreaEnter(*about, look.video_time(t), [name for name in self.left if name != region.name])


class Visits:
    """A viewer's messages depend on their own looks alone."""

    def __init__(self, areas: Sequence[Area]) -> None:
        self.atlas = Atlas(areas)
        self.kept: list[Look] | None = None  # a list here collects every look
        self._visitors: defaultdict[str, _Visitor] = defaultdict(_Visitor)

    @property
    def wanted(self) -> bool:
        return bool(self.atlas.regions) or self.kept is not None

    def add(self, look: Look) -> list[Message]:
        """Frames carry the audience's share. Where there are none, it follows each change."""
        if self.kept is not None:
            self.kept.append(look)
        if not self.atlas.regions:
            return []
        messages = self._visitors[look.viewer].add(look, self.atlas.on(look.stimulus))
        if messages and not look.framed:
            messages.append(self._share(look.stimulus, look.t))
        return messages

    def end(self, viewers: Iterable[str]) -> list[Message]:
        messages: list[Message] = []
        for name in viewers:
            if (visitor := self._visitors.pop(name, None)) and (look := visitor.latest):
                messages += visitor.end(list(visitor.visits))
                if not look.framed and self.atlas.on(look.stimulus):
                    messages.append(self._share(look.stimulus, look.video_time(look.offset)))
        return messages

    def void(self, viewers: Collection[str]) -> list[Message]:
        if self.kept:
            self.kept = [look for look in self.kept if look.viewer not in viewers]
        return self.end(viewers)

    def change(self, areas: Sequence[Area]) -> list[Message]:
        """Visits to the areas that are altered or removed end here."""
        self.atlas = Atlas(areas, self.atlas)
        standing = set(self.atlas.regions)
        return [
            message
            for visitor in self._visitors.values()
            for message in visitor.end([region for region in visitor.visits if region not in standing])
        ]

    def _share(self, stimulus: str, t: float) -> AreaShare:
        present = [v for v in self._visitors.values() if v.latest and v.latest.stimulus == stimulus]
        counts = {region.name: 0 for region in self.atlas.on(stimulus)}
        for region in (region for visitor in present for region in visitor.visits):
            counts[region.name] += 1
        return AreaShare.of(stimulus, None, t, len(present), counts)
