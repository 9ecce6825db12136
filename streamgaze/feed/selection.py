"""A client's filter, from the query of its address."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from streamgaze import messages
from streamgaze.errors import SettingsError
from streamgaze.messages import Message

TYPES = frozenset(
    kind.type
    for kind in vars(messages).values()
    if isinstance(kind, type) and issubclass(kind, Message) and not kind.__subclasses__()
)


class Selection(NamedTuple):
    """None stands for all. A message about no one viewer passes any choice of viewers."""

    types: frozenset[str] | None = None
    viewers: frozenset[str] | None = None

    @classmethod
    def for_participant(cls, viewer: str) -> "Selection":
        return cls(frozenset({"programme"}), frozenset({viewer}))

    @classmethod
    def parse(cls, query: Mapping[str, Sequence[str]]) -> "Selection":
        if unknown := query.keys() - {"types", "viewers", "token"}:
            raise SettingsError(f"There is no filter '{min(unknown)}': use types or viewers.")
        types = _parts(query.get("types", ()))
        if unknown := set(types - TYPES):
            raise SettingsError(f"There is no type '{min(unknown)}': choose from {', '.join(sorted(TYPES))}.")
        # A name may itself hold a comma, so each whole value counts too.
        viewers = _parts(query.get("viewers", ())).union(query.get("viewers", ()))
        return cls(types or None, viewers or None)

    def of(self, batch: list[Message]) -> list[Message]:
        if self.types is not None:
            batch = [message for message in batch if message.type in self.types]
        if self.viewers is not None:
            wanted = {None, *self.viewers}
            batch = [message for message in batch if getattr(message, "viewer", None) in wanted]
        return batch


def _parts(values: Iterable[str]) -> frozenset[str]:
    return frozenset(part.strip() for value in values for part in value.split(",") if part.strip())
