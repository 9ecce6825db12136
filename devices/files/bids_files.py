"""Where things are in a BIDS data set: a run's eye files, and the sidecars that a file inherits."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from streamgaze.errors import SourceError

MAX_SIDECAR_BYTES = 4 << 20
_PHYSIO = re.compile(r"(.*)_physio\.tsv(\.gz)?")
_LEVELS_ABOVE = 3  # the modality's folder lies in the session's, the subject's and the root


def is_physio(path: Path) -> bool:
    return bool(_PHYSIO.fullmatch(path.name))


def is_companion(path: Path) -> bool:
    """A sidecar or a table of events, which is read with its physio file."""
    return bool(re.fullmatch(r".*_(physio\.json|(physio)?events\.(json|tsv|tsv\.gz))", path.name))


def physio_files(folder: Path) -> list[Path]:
    """Those of a data set, a subject, a session or a modality's folder. Derivatives are not entered."""
    levels = ("", "*/") if folder.resolve().name.startswith(("sub-", "ses-")) else ("",)
    patterns = [*levels, "ses-*/*/", "sub-*/", "sub-*/*/", "sub-*/ses-*/*/"]
    found = {file for level in patterns for file in folder.glob(f"{level}*_physio.tsv*")}
    return sorted(file for file in found if is_physio(file) and not file.name.startswith("."))


def run_name(path: Path) -> str:
    """What the files of a run's eyes have in common."""
    return re.sub(r"_recording-[^_]*", "", path.name.rpartition("_physio.")[0])


def runs(files: Sequence[Path]) -> dict[Path, list[Path]]:
    """The physio files of each run, under the first of them."""
    groups: dict[tuple[Path, str], list[Path]] = {}
    for file in dict.fromkeys(filter(is_physio, files)):
        groups.setdefault((file.parent, run_name(file)), []).append(file)
    return {group[0]: group for group in groups.values()}


def applicable(path: Path, ending: str) -> list[Path]:
    """The files with this ending, such as events.json, that apply to a data file. The nearest is last."""
    entities, found = set(path.name.split("_")[:-1]), []
    # Not resolved: in a DataLad data set, each file is a link into a store.
    for folder in Path(os.path.abspath(path)).parents[: _LEVELS_ABOVE + 1]:  # noqa: PTH100
        named = [(file.name.split("_"), file) for file in folder.glob(f"*{ending}")]
        fitting = [
            (len(parts), file) for parts, file in named if parts[-1] == ending and {*parts[:-1]} <= entities
        ]
        found += [file for _, file in sorted(fitting, reverse=True)]
        if (folder / "dataset_description.json").exists():
            break
    return found[::-1]


def sidecar(path: Path, suffix: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for file in applicable(path, f"{suffix}.json"):
        if file.stat().st_size > MAX_SIDECAR_BYTES:
            raise SourceError(
                f"its sidecar {file.name} is over {MAX_SIDECAR_BYTES >> 20} MB, which is the limit."
            )
        try:
            values |= msgspec.json.decode(file.read_text("utf-8-sig", "replace"), type=dict[str, Any])
        except (ValueError, RecursionError) as error:
            raise SourceError(
                f"its sidecar {file.name} is not a JSON object ({error}); correct it."
            ) from None
    return values
