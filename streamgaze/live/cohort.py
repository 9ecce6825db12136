"""Earlier viewers, processed before a session starts, whose frames its live viewers then revise."""

from collections.abc import Callable, Iterator, Sequence

from streamgaze.inputs import Input, Join, Note
from streamgaze.sources import StoredSource, flat_out

PREFIX = "cohort:"


def cohort_inputs(
    sources: Sequence[StoredSource], progress: Callable[[float], None]
) -> Iterator[list[Input]]:
    """Their names get a prefix, as the same tracker usually has the same name in every session."""
    for inputs in flat_out(sources, progress):
        kept = [item for item in inputs if getattr(item, "viewer", None)]
        for item in kept:
            item.viewer = PREFIX + item.viewer  # type: ignore[attr-defined]
            if type(item) is Join:
                item.cohort, item.since = True, None
        yield [*(item for item in inputs if type(item) is Note and item.viewer is None), *kept]
