"""Write a session to disk as it happens, from a thread, so that a slow or full disk holds up nothing."""

import os
import shutil
import tempfile
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import IO, Any, cast

import msgspec
import numpy as np
from mcap.writer import IndexType, Writer

from streamgaze import __version__
from streamgaze.clock import now
from streamgaze.errors import OutputError
from streamgaze.inputs import Chunk, Input
from streamgaze.messages import Notice
from streamgaze.record.format import FORMAT_VERSION, METADATA, TOPIC, Batch, array_to_bytes
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus

WRITE_EVERY_S = 0.25
MAX_UNSAVED_BYTES = 256 << 20
WARN_EVERY_S = 10.0

_encode = msgspec.msgpack.Encoder(enc_hook=array_to_bytes).encode


def new_path(folder: Path = Path()) -> Path:
    stem = f"streamgaze-{datetime.now():%Y%m%d-%H%M%S}"
    names = (f"{stem}-{number}.mcap" if number > 1 else f"{stem}.mcap" for number in count(1))
    return next(path for name in names if not os.path.lexists(path := folder / name))


class Recorder:
    """`add` inputs from one thread, and `close` at the end. `tell` is called from the writing thread."""

    def __init__(
        self, path: Path, settings: Settings, stimulus: Stimulus, tell: Callable[[Notice], None]
    ) -> None:
        self.path = path.resolve()
        self.problem: str | None = None
        self._disk = _Disk(path)
        self._tell = tell
        self._queue: deque[list[Input]] = deque()
        self._merger = _ChunkMerger()
        self._began, self._warned_at = now(), 0.0
        self._discarded = 0
        self._mcap = Writer(
            cast(IO[Any], self._disk), use_chunking=False, index_types=IndexType.NONE, enable_data_crcs=True
        )
        self._mcap.start(library=f"streamgaze {__version__}")
        self._mcap.add_metadata(
            METADATA,
            {
                "format_version": str(FORMAT_VERSION),
                "started": datetime.now().astimezone().isoformat(timespec="milliseconds"),
                "settings": settings.as_toml().decode(),
                "stimulus": msgspec.json.encode(stimulus).decode(),
            },
        )
        self._channel = self._mcap.register_channel(TOPIC, "msgpack", 0)
        self._save()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name="recorder", daemon=True)
        self._thread.start()

    def add(self, inputs: list[Input], wait: bool = False) -> None:
        """`wait` is for inputs that come faster than real time, and must not pile up."""
        self._queue.append(inputs)
        if wait:
            self._write_and_save()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._write()
        self._mcap.finish()  # type: ignore[no-untyped-call]
        self._disk.close()
        if self._discarded:
            raise OutputError(f"{self.path} lacks {self._discarded:,} samples from while the disk was full.")

    def _keep_writing(self) -> None:
        while not self._closing.wait(WRITE_EVERY_S):
            self._write_and_save()

    def _write_and_save(self) -> None:
        with self._lock:
            self._write()
            self._save()

    def _write(self) -> None:
        inputs = self._merger.merged([i for _ in range(len(self._queue)) for i in self._queue.popleft()])
        if len(self._disk.unsaved) > MAX_UNSAVED_BYTES:
            self._discarded += sum(len(item.t) for item in inputs if type(item) is Chunk)
            inputs = [item for item in inputs if type(item) is not Chunk]
        if inputs:
            elapsed = now() - self._began
            data = _encode(Batch(elapsed, cast(Any, inputs)))
            self._mcap.add_message(self._channel, int(elapsed * 1e9), data, int(elapsed * 1e9))

    def _save(self) -> None:
        try:
            self._disk.save()
        except OSError as error:
            fate = "being lost" if self._discarded else "kept in memory for a while"
            self.problem = (
                f"THE RECORDING IS NOT BEING SAVED ({error.strerror}): free some space for {self.path} now. "
                f"Samples are {fate}."
            )
            if now() - self._warned_at > WARN_EVERY_S:
                self._warned_at = now()
                self._tell(Notice(self.problem, level="error"))
        else:
            if self.problem:
                self.problem, self._warned_at = None, 0.0
                self._tell(Notice("The recording is being saved again.", level="info"))


class _ChunkMerger:
    """Joins each viewer's chunks, which the pipeline's results do not depend on.

    They do depend on where other inputs fall, and on when a viewer's samples resume, so those keep their place.
    """

    def __init__(self) -> None:
        self._flowing: set[str | None] = set()

    def merged(self, inputs: list[Input]) -> list[Input]:
        merged: list[Input] = []
        runs: defaultdict[str, list[list[Chunk]]] = defaultdict(list)
        for item in inputs:
            if type(item) is Chunk and item.viewer in self._flowing:
                own = runs[item.viewer]
                if not own or own[-1][0].clock_offset_s != item.clock_offset_s:
                    own.append([])
                own[-1].append(item)
                continue
            merged += [*(_joined(run) for own in runs.values() for run in own), item]
            runs.clear()
            if type(item) is Chunk and len(item.t):
                self._flowing.add(item.viewer)
            else:
                self._flowing.discard(getattr(item, "viewer", None))
        return [*merged, *(_joined(run) for own in runs.values() for run in own)]


def _joined(run: list[Chunk]) -> Chunk:
    t, x, y = (np.concatenate([getattr(chunk, name) for chunk in run]) for name in "txy")
    return Chunk(run[0].viewer, t, x, y, run[0].clock_offset_s)


class _Disk:
    """A new file whose writes wait in memory until the disk has taken them."""

    def __init__(self, path: Path) -> None:
        self.unsaved = bytearray()
        self._path, self._written = path, 0
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("xb", buffering=0)
        except OSError as error:
            cause = "a file of that name exists" if isinstance(error, FileExistsError) else error.strerror
            raise OutputError(
                f"Cannot record to {path} ({cause}): choose another file with --record."
            ) from None

    def write(self, data: bytes) -> None:
        self.unsaved += data
        self._written += len(data)

    def tell(self) -> int:
        return self._written

    def save(self) -> None:
        while self.unsaved:
            del self.unsaved[: self._file.write(self.unsaved)]
        os.fsync(self._file.fileno())

    def close(self) -> None:
        try:
            with self._file:
                self.save()
        except OSError as error:
            raise OutputError(
                f"The end of {self._path} is missing ({error.strerror}). {self._rescue()}"
            ) from None

    def _rescue(self) -> str:
        for folder in (Path.home(), Path(tempfile.gettempdir())):
            copy = new_path(folder)
            try:
                shutil.copyfile(self._path, copy)
                with copy.open("ab") as file:
                    file.write(self.unsaved)
                return f"The whole recording is in {copy}: move it somewhere safe."
            except OSError:
                with suppress(OSError):
                    copy.unlink()
        return "It opens, up to where the disk filled."
