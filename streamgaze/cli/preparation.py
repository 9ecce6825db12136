"""What `run` and `analyze` both do first."""

import gc
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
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
    """Read the files while the kernels load. Live sources connect only when run."""
    abandoned = threading.Event()
    with progress_bar("Reading") as show, ThreadPoolExecutor(1) as reader:

        def progress(share: float) -> None:
            if abandoned.is_set():
                raise InterruptedError
            show(share)

        context = Context(settings, _stimulus(addresses, settings), progress, as_live)
        reading = reader.submit(open_sources, addresses, context)

        def before_compiling(text: str) -> None:
            reading.result()  # a mistake in a file should not have to wait for the compiler
            tell(text)

        try:
            warm_up(settings, before_compiling)
            sources = reading.result()
        finally:
            abandoned.set()
    if not context.stimulus.fps:
        tell(NO_FRAMES)
    gc.freeze()  # or each full collection would walk all of numba's objects, and stall the feed
    return Pipeline(context.settings, context.stimulus), sources


def _stimulus(addresses: Sequence[str], settings: Settings) -> Stimulus:
    """A recording knows its stimulus's size and frames, also where the file itself is gone."""
    file, header = settings.stimulus.video or settings.stimulus.image, first_header(addresses)
    if file and header and file in header.settings["stimulus"].values() and not Path(file).exists():
        return header.stimulus
    return load_stimulus(settings)
