"""What `run` and `analyze` both do first."""

import gc
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from streamgaze.cli.terminal import NO_FRAMES, progress_bar, tell
from streamgaze.pipeline.core import Pipeline
from streamgaze.pipeline.warm_up import warm_up
from streamgaze.record.reader import first_header
from streamgaze.settings import Settings
from streamgaze.sources import Context, Source, open_sources
from streamgaze.stimulus import Stimulus, load_stimulus

_BLAS = "scipy.linalg.cython_blas"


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
            with _without_blas():
                warm_up(settings, before_compiling)
            sources = reading.result()
        finally:
            abandoned.set()
    if not context.stimulus.fps:
        tell(NO_FRAMES)
    gc.freeze()  # or each full collection would walk all of numba's objects, and stall the feed
    sys.setswitchinterval(0.001)  # after each kernel, a busy thread can keep the feed waiting for this long
    return Pipeline(context.settings, context.stimulus), sources


@contextmanager
def _without_blas() -> Iterator[None]:
    """numba looks for BLAS when it loads its first kernel, by importing much of SciPy. No kernel here uses it."""
    hidden = sys.modules.setdefault(_BLAS, None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if hidden:
            del sys.modules[_BLAS]


def _stimulus(addresses: Sequence[str], settings: Settings) -> Stimulus:
    """A recording knows its stimulus's size and frames, also where the file itself is gone."""
    file = settings.stimulus.video or settings.stimulus.image
    header = first_header(addresses) if file and not Path(file).exists() else None
    if header and file in header.settings["stimulus"].values():
        return header.stimulus
    return load_stimulus(settings)
