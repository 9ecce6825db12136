"""A folder that `analyze` wrote, read back as tables."""

from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from streamgaze.errors import SettingsError, SourceError
from streamgaze.media.reading import Rgb, read_stills
from streamgaze.settings import Settings, checked

_TEXT = {"type", "viewer", "stimulus", "text", "level", "kind", "file", "shape", "points"}
_TEXT |= {"area", "from_area", "to_area"}
_FLAGS = {"accepted", "automatic"}
_LONGEST_SIDE_PX = 2000  # of a picture behind a plot


def load_results(folder: str | Path) -> "ResultsFolder":
    """The results in a folder: `results["events"]` is a Polars table, and the plot functions take it whole."""
    return ResultsFolder(Path(folder))


class ResultsFolder:
    def __init__(self, folder: Path) -> None:
        found = [path for kind in ("csv", "parquet") if (path := folder / f"stimuli.{kind}").is_file()]
        if not found:
            raise SourceError(f"{folder} holds no results: give the --out folder of `streamgaze analyze`.")
        self.folder, self.suffix = folder, max(found, key=lambda path: path.stat().st_mtime_ns).suffix
        self._tables: dict[str, pl.DataFrame] = {}
        self._views: dict[str, StimulusResults] = {}

    def __contains__(self, name: str) -> bool:
        return (self.folder / f"{name}{self.suffix}").is_file()

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self._tables:
            path = self.folder / f"{name}{self.suffix}"
            try:
                self._tables[name] = (
                    _read_csv(path) if self.suffix == ".csv" else pl.read_parquet(path, glob=False)
                )
            except (OSError, pl.exceptions.PolarsError) as error:
                cause = str(error).partition("\n")[0] if path.exists() else "there is no such table"
                raise SourceError(f"Cannot read {path} ({cause}): run `streamgaze analyze` again.") from None
        return self._tables[name]

    @cached_property
    def settings_text(self) -> str:
        try:
            return (self.folder / "settings.toml").read_text("utf-8-sig")
        except OSError as error:
            raise SourceError(f"Cannot read {error.filename}: run `streamgaze analyze` again.") from None

    @cached_property
    def settings(self) -> Settings:
        return checked(msgspec.toml.decode(self.settings_text), Settings)

    @cached_property
    def stimuli(self) -> list[str]:
        """Those with a fixation, a pursuit or a frame, in the order shown. If none has, then all."""
        names: list[str] = self["stimuli"]["stimulus"].to_list()
        seen = {*self["events"]["stimulus"].unique(), *self["frames"]["stimulus"].unique()}
        return [name for name in names if name in seen] or names

    def on(self, stimulus: str | None = None) -> "StimulusResults":
        """The part that is about one stimulus, which needs no name if it is the only one."""
        if stimulus is None and len(self.stimuli) == 1:
            stimulus = self.stimuli[0]
        if not self.stimuli:
            raise SourceError("No viewer was shown a stimulus: check --video-start and --stimulus-rect.")
        if stimulus is None or stimulus not in self.stimuli:
            raise SettingsError(f"Name one of the stimuli, such as {', '.join(map(repr, self.stimuli[:5]))}.")
        if stimulus not in self._views:
            self._views = {stimulus: StimulusResults(self, stimulus)}  # only one, as it holds pictures
        return self._views[stimulus]


class StimulusResults:
    def __init__(self, results: ResultsFolder, name: str) -> None:
        self.results, self.name = results, name
        self.facts: dict[str, Any] = self["stimuli"].row(0, named=True)
        self.size: tuple[float, float] = (self.facts["width_px"], self.facts["height_px"])
        self.px_per_deg: tuple[float, float] = (self.facts["px_per_deg_x"], self.facts["px_per_deg_y"])
        self.picture_problem = "" if self.facts["file"] else "No image or video was given for this stimulus."

    def __getitem__(self, table: str) -> pl.DataFrame:
        return self.results[table].filter(pl.col("stimulus") == self.name)

    @cached_property
    def looks(self) -> pl.DataFrame:
        """Fixations and pursuits by viewer and time, with x0, y0, x1, y1 in the stimulus's pixels."""
        ends = {}
        for axis in "xy":
            placed, measured = pl.col(f"stimulus_{axis}"), pl.col(axis)
            # The table places only the centre. Two centres give the scale from screen to stimulus.
            ratios = placed.diff() / measured.diff()
            scale = ratios.filter(ratios.is_finite()).median().over("viewer").fill_null(1)
            for end in (f"{axis}0", f"{axis}1"):
                ends[end] = placed + (pl.col(end) - measured).fill_null(0) * scale
        return self["events"].filter(pl.col("type").is_in(["fixation", "pursuit"])).with_columns(**ends)

    @cached_property
    def backdrop_frame(self) -> int:
        """Of a video, the frame of the longest key moment, or else the middle one."""
        if self.facts["kind"] != "video":
            return 0
        moments, frames = self["key_moments"].sort("duration_s"), self["frames"]["frame"]
        return int(moments["frame"][-1] if len(moments) else frames[len(frames) // 2] if len(frames) else 0)

    @cached_property
    def backdrop(self) -> Rgb | None:
        return self.stills([self.backdrop_frame]).get(self.backdrop_frame)

    def stills(self, frames: list[int]) -> dict[int, Rgb]:
        """None of them, if the file cannot be read: `picture_problem` then says why."""
        if self.picture_problem:
            return {}
        width, height = np.ceil(np.array(self.size) * min(1, _LONGEST_SIDE_PX / max(self.size))).astype(int)
        numbers = {frame: frame if self.facts["kind"] == "video" else 0 for frame in frames}
        try:
            found = read_stills(Path(self.facts["file"]), numbers.values(), (int(width), int(height)))
        except SourceError as error:
            self.picture_problem = str(error)
            return {}
        return {frame: found[number] for frame, number in numbers.items()}


def _read_csv(path: Path) -> pl.DataFrame:
    """Types go by the column's name, so that a viewer called 007 stays text and an empty column a number."""
    table = pl.read_csv(path, infer_schema=False, glob=False)
    text = _TEXT | {"viewers"} if path.stem == "clusters" else _TEXT
    return pl.DataFrame([_typed(column, column.name in text) for column in table])


def _typed(cells: pl.Series, text: bool) -> pl.Series:
    if cells.name in _FLAGS:
        return cells.str.to_lowercase() == "true"
    for kind in () if text else (pl.Int64, pl.Float64) if cells.count() else (pl.Float64,):
        if (numbers := cells.cast(kind, strict=False)).count() == cells.count():
            return numbers
    return cells.str.replace(r"^'([=+\-@\t\r])", "$1")  # as `write_table` guarded it
