"""What `run` and `analyze` both do first."""

from collections.abc import Sequence
from pathlib import Path

from streamgaze.cli.terminal import NO_FRAMES, progress_bar, tell
from streamgaze.pipeline.core import Pipeline
from streamgaze.pipeline.warm_up import warm_up
from streamgaze.record.reader import first_header
from streamgaze.settings import Settings
from streamgaze.sources import Context, Source, open_sources
from streamgaze.stimulus import Stimulus, load_stimulus


def prepare(
    addresses: Sequence[str], settings: Settings, as_live: bool = False
) -> tuple[Pipeline, list[Source]]:
    """Find every mistake in the files and settings, then compile. Live sources connect only when run."""
    with progress_bar("Reading") as progress:
        context = Context(settings, _stimulus(addresses, settings), progress, as_live)
        sources = open_sources(addresses, context)
    if not context.stimulus.fps:
        tell(NO_FRAMES)
    warm_up(context.settings, tell)
    return Pipeline(context.settings, context.stimulus), sources


def _stimulus(addresses: Sequence[str], settings: Settings) -> Stimulus:
    """A recording knows its stimulus's size and frames, also where the file itself is gone."""
    file, header = settings.stimulus.video or settings.stimulus.image, first_header(addresses)
    if file and header and file in header.settings["stimulus"].values() and not Path(file).exists():
        return header.stimulus
    return load_stimulus(settings)
