"""An output folder that gets all of its files or none, and overwrites nothing unasked."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from streamgaze.errors import OutputError, StreamgazeError


def distinct_names(wanted: Iterable[str], joint: str) -> list[str]:
    """Namesakes get `joint` and a number, so that they differ even on a disk that ignores letter case."""
    names: dict[str, str] = {}
    for stem in wanted:
        name, copy = stem, 1
        while name.casefold() in names:
            copy += 1
            name = f"{stem}{joint}{copy}"
        names[name.casefold()] = name
    return list(names.values())


def refuse_to_overwrite(folder: Path, names: Iterable[str]) -> None:
    if clashes := [name for name in names if (folder / name).exists()]:
        raise OutputError(f"{folder / clashes[0]} already exists: choose another --out, or add --overwrite.")


def refuse_as_output(folder: Path, sources: Iterable[str]) -> None:
    if folder.is_dir() and any(os.path.realpath(source) == os.path.realpath(folder) for source in sources):
        raise OutputError(f"In {folder} the results would later be read as viewers: choose another --out.")


@contextmanager
def staged(folder: Path, overwrite: bool) -> Iterator[Path]:
    """A scratch folder to write in. Its contents move to `folder` if the block succeeds."""
    created = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            old.mkdir()
            yield new
            names = sorted(path.name for path in new.iterdir())
            if not overwrite:
                refuse_to_overwrite(folder, names)
            _swap(folder, new, old, names)
    except OSError as error:
        if isinstance(error, StreamgazeError):
            raise
        raise OutputError(
            f"Cannot write to {folder} ({error.strerror or error}): close any program that has its files open, "
            "or choose another --out."
        ) from None
    finally:
        for path in created:
            with suppress(OSError):  # fails, as it should, unless the folder is still empty
                path.rmdir()


def _swap(folder: Path, new: Path, old: Path, names: list[str]) -> None:
    # Windows refuses to move a file that a spreadsheet has open, so all old files go aside first.
    try:
        for name in names:
            if (folder / name).exists():
                (folder / name).rename(old / name)
    except OSError:
        for path in old.iterdir():
            shutil.move(path, folder)
        raise
    for name in names:
        (new / name).rename(folder / name)
