"""What `run` and `analyze` both do first."""

from collections.abc import Sequence

from streamgaze.cli.terminal import NO_FRAMES, progress_bar, tell
from streamgaze.pipeline.core import Pipeline
from streamgaze.pipeline.warm_up import warm_up
from streamgaze.settings import Settings
from streamgaze.sources import Context, Source, open_sources
from streamgaze.stimulus import load_stimulus


def prepare(addresses: Sequence[str], settings: Settings) -> tuple[Pipeline, list[Source]]:
    """Find every mistake in the files and settings, then compile. Live sources connect only when run."""
    with progress_bar("Reading") as progress:
        context = Context(settings, load_stimulus(settings), progress)
        sources = open_sources(addresses, context)
    if not context.stimulus.fps:
        tell(NO_FRAMES)
    warm_up(context.settings, tell)
    return Pipeline(context.settings, context.stimulus), sources
