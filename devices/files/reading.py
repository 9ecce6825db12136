"""Files and folders as recordings: which files count, which reader takes each, and the viewers' names."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import msgspec

from streamgaze.errors import NotARecordingError, SettingsError, SourceError
from streamgaze.record.format import is_recording
from streamgaze.record.reader import read_recording
from streamgaze.recording import Recording, Spool, TableOptions
from streamgaze.settings import Settings

from . import bids_files
from .formats import is_xdf, text_reader
from .text import text_blocks

MAX_THREADS = 4
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".gz"}
# These may quote a table without being one.
_PROSE_SUFFIXES = {".md", ".rst", ".html", ".py", ".r", ".m", ".ipynb", ".toml"}


def read(path: str | os.PathLike[str], **options: str | None) -> list[Recording]:
    """Read a file, or a folder with one viewer per file. The options are the fields of `TableOptions`.

    Notes on the files that a folder's read skipped are added to the first recording's notes.
    """
    try:
        settled = msgspec.convert(options, TableOptions)
    except msgspec.ValidationError as error:
        known = ", ".join(TableOptions.__struct_fields__)
        raise SettingsError(f"{error}; the options for reading are {known}.") from None
    recordings, skipped = read_paths([Path(path)], settled)
    recordings[0].notes += skipped
    return recordings


def read_paths(
    paths: Sequence[Path],
    options: TableOptions,
    progress: Callable[[float], None] | None = None,
    labels: Sequence[str] | None = None,
    settings: Settings | None = None,
) -> tuple[list[Recording], list[str]]:
    """The recordings in files and folders, and notes on the files that were skipped.

    `progress` gets the share read so far, from reading threads but never from two at once.
    With `labels`, the coders' columns or an empty list to find them, each is a `LabelledRecording`.
    Of `settings`, those for LSL streams apply to XDF files.
    """
    files = [(file, path) for path in paths for file in _files_at(path)]
    total, done = sum(file.stat().st_size for file, _ in files) or 1, 0
    runs = bids_files.runs([file for file, _ in files])
    files = [(file, path) for file, path in files if file in runs or not bids_files.is_physio(file)]
    spool, lock, abandoned = Spool(), threading.Lock(), threading.Event()

    def advance(size: int) -> None:
        nonlocal done
        if abandoned.is_set():
            raise InterruptedError
        with lock:
            done += size
            if progress:
                progress(min(done / total, 1.0))

    recordings: list[Recording] = []
    skipped: dict[Path, list[str]] = {path: [] for path in paths}
    pool = ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1))
    try:
        jobs = [
            pool.submit(_read_file, file, file != path, options, spool, advance, labels, settings, runs)
            for file, path in files
        ]
        fruitful = set()
        for (file, path), job in zip(files, jobs, strict=True):
            try:
                recordings += job.result()
                fruitful.add(path)
            except SourceError as error:
                if file == path or not isinstance(error, NotARecordingError):
                    raise type(error)(f"Cannot read {file}: {error}") from None
                skipped[path].append(f"Skipped {file.name}: {error}")
    finally:
        abandoned.set()  # After an error or Ctrl-C, the other threads stop at their next block.
        pool.shutdown(cancel_futures=True)
    for path in paths:
        if skipped[path] and path not in fruitful:
            telling = max(skipped[path], key=lambda note: ("--labels" in note, "-column" in note))
            kind = "gaze" if labels is None else "labelled"
            raise SourceError(f"The folder {path} has no {kind} recordings. {telling}")
    _make_names_distinct(recordings)
    if progress:
        progress(1.0)
    return recordings, list(chain.from_iterable(skipped.values()))


def _files_at(path: Path) -> list[Path]:
    try:
        if path.is_file():
            return [path]
        if not path.is_dir():
            raise SourceError(f"There is no file or folder {path}; check the spelling.")
        entries = sorted(
            (entry for entry in path.iterdir() if not entry.name.startswith((".", "~$"))),
            key=lambda entry: entry.name,
        )
        files = [entry for entry in entries if entry.is_file()]
        if physio := bids_files.physio_files(path):
            if absent := [file for file in physio if not file.is_file()]:
                raise SourceError(f"{absent[0]} is only a link; fetch the data set's content first.")
            if (path / "dataset_description.json").exists():
                return physio
            return sorted({*physio, *(file for file in files if not bids_files.is_companion(file))})
        if files:
            return files
    except OSError as error:
        raise SourceError(f"Cannot open {path}: {error.strerror}.") from None
    if entries:
        raise SourceError(f"The folder {path} has no files of its own; name one like {entries[0]}.")
    raise SourceError(f"The folder {path} is empty; name a folder with one gaze file per viewer.")


def _read_file(
    path: Path,
    in_folder: bool,
    options: TableOptions,
    spool: Spool,
    advance: Callable[[int], None],
    labels: Sequence[str] | None,
    settings: Settings | None,
    runs: dict[Path, list[Path]],
) -> list[Recording]:
    """Choose the reader by the file's content. Errors are clauses, to follow the file's name."""
    from .sheets import is_sheet, read_sheets

    suffix = path.suffix.lower()
    if in_folder and (suffix in _PROSE_SUFFIXES or path.stem.lower() == "readme"):
        raise NotARecordingError("it is a document or a script, not a recording.")
    if is_recording(path):
        _refuse_labels(labels, "a recorded session")
        return read_recording(path, spool, advance)
    try:
        if bids_files.is_physio(path):
            from .bids import read_bids

            _refuse_labels(labels, "a BIDS recording")
            return read_bids(runs[path], options, spool, advance)
        if is_xdf(path):
            from .xdf import read_xdf

            _refuse_labels(labels, "an XDF file")
            recordings = read_xdf(path, options, settings or Settings(), spool, advance)
        elif is_sheet(path):
            recordings = read_sheets(path, options, spool, advance, labels)
        else:
            recordings = _read_text(path, options, spool, advance, labels)
    except OSError as error:
        raise SourceError(f"{error.strerror}; check that it can be opened and the disk has room.") from None
    if len(recordings) == 1 and (in_folder or not recordings[0].name):
        recordings[0].name = Path(path.stem).stem if suffix == ".gz" else path.stem
    return recordings


def _read_text(
    path: Path,
    options: TableOptions,
    spool: Spool,
    advance: Callable[[int], None],
    labels: Sequence[str] | None,
) -> list[Recording]:
    from .table import read_table

    blocks = text_blocks(path, advance)
    first = next(blocks, b"")
    if not first.lstrip(b" \t\n\0"):
        refusal = SourceError if path.suffix.lower() in _TABLE_SUFFIXES else NotARecordingError
        raise refusal("it is empty; export it again or remove it.")
    if reader := text_reader(first):
        _refuse_labels(labels, "a tracker's log")
        return reader(path, chain([first], blocks), options, spool)
    return read_table(path, chain([first], blocks), options, spool, labels)


def _refuse_labels(labels: Sequence[str] | None, kind: str) -> None:
    if labels is not None:
        raise NotARecordingError(f"it is {kind}, which has no label columns; name a table.")


def _make_names_distinct(recordings: list[Recording]) -> None:
    """Tell namesakes apart by their folder or else their file's name, and failing that by a number."""
    namesakes: dict[str, list[Recording]] = {}
    for recording in recordings:
        namesakes.setdefault(recording.name, []).append(recording)
    taken = Counter(name for name, group in namesakes.items() if len(group) == 1)
    for name, group in namesakes.items():
        if len(group) == 1:
            continue
        by_folder = len({recording.path.parent for recording in group}) == len(group)
        for recording in group:
            path = recording.path
            if by_folder:
                wanted = f"{path.resolve().parent.name}-{name}"
            else:
                wanted = path.name if path.name.startswith(f"{name}.") else f"{path.stem}-{name}"
            recording.name = wanted
            while taken[recording.name]:
                taken[wanted] += 1
                recording.name = f"{wanted}-{taken[wanted]}"
            taken[recording.name] += 1
            recording.notes.append(f"Named {recording.name!r}, because another viewer is also {name!r}.")
