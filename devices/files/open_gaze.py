"""Logs of Gazepoint's Open Gaze API: a <REC ... /> element for each sample, whatever stands around it."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from streamgaze.errors import SourceError
from streamgaze.recording import Recording, Spool, TableOptions
from streamgaze.screen import ScreenSettings

from ..eyes import EyeFusion
from .samples import both_eyes, finished, one_eye_only

_RECORD = r'<REC\s(?:[^<>"\n]|"[^"\n]*")*>'
_UNREADABLE = "Left out records that are cut off or lack a time or a position: {}."
_SOURCES = {
    "BPOG": "combined by the tracker",
    "LPOG": "left",
    "RPOG": "right",
    "FPOG": "combined by the tracker",
}
_FIXATIONS_ONLY = (
    "It has only Gazepoint's filtered fixation positions, so saccades cannot be measured. "
    "Record with ENABLE_SEND_POG_BEST."
)


def read_open_gaze(
    path: Path, blocks: Iterator[bytes], options: TableOptions, spool: Spool
) -> list[Recording]:
    recording = Recording("", path, spool, format="Gazepoint Open Gaze log", unit="fraction")
    tallies: Counter[str] = Counter()
    fusion, user = EyeFusion(options.eyes or "average", 60), ""
    sources: list[str] = []
    clock, per_second = "TIME", 1.0
    for block in blocks:
        text = block.decode(errors="replace")
        if not sources:
            sources = _choose_sources(text, options, recording)
            clock, per_second = _choose_clock(text)
            width, height = (_answer(text, "SCREEN_SIZE", name) for name in ("WIDTH", "HEIGHT"))
            if width and height and max(width, height) < 1e5:
                recording.stated = ScreenSettings(width, height)
        records = pl.DataFrame({"record": pl.Series([text]).str.extract_all(_RECORD)[0]})
        table = records.select(
            *(_number(source + part).alias(source + part) for source in sources for part in "XYV"),
            t=_number(clock),
            user=_attribute("USER") if "USER=" in text else pl.lit(None, pl.String),
        ).filter(pl.col("t").is_finite(), *(pl.col(s + axis).is_not_null() for s in sources for axis in "XY"))
        tallies[_UNREADABLE] += text.count("<REC") - len(table)
        seen = table.select(
            pl.when(pl.col(source + "V").ne_missing(0)).then(pl.col(source + axis))
            for source in sources
            for axis in "XY"
        )
        gaze = [column.to_numpy() for column in seen]
        x, y = fusion.push(*gaze) if len(sources) == 2 else gaze
        recording.append(table["t"].to_numpy() / per_second, x, y)
        # A marker stays on every later record until the next one is set.
        said = table.select("t", pl.col("user").fill_null(""))
        for t, value in said.filter(pl.col("user") != pl.col("user").shift(fill_value=pl.lit(user))).rows():
            user = value
            if value not in ("", "0"):
                recording.markers.append((t / per_second, html.unescape(value)))
    return [finished(recording, tallies, "record again with ENABLE_SEND_DATA")]


def _attribute(name: str) -> pl.Expr:
    return pl.col("record").str.extract(f' {name}="([^"]*)"')


def _number(name: str) -> pl.Expr:
    return _attribute(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _answer(text: str, question: str, name: str) -> float:
    found = re.search(rf'<ACK ID="{question}"[^<>]{{0,200}} {name}="(\d{{1,15}})"', text)
    return float(found[1]) if found else 0.0


def _choose_sources(text: str, options: TableOptions, recording: Recording) -> list[str]:
    present = [source for source in _SOURCES if f' {source}X="' in text]
    if not present:
        raise SourceError("its records have no gaze position; record again with ENABLE_SEND_POG_BEST.")
    if {"LPOG", "RPOG"} <= {*present} and (options.eyes or "BPOG" not in present):
        recording.eyes = both_eyes(options.eyes)
        return ["LPOG", "RPOG"]
    source = next((source for source in present if _SOURCES[source] == options.eyes), present[0])
    recording.eyes = _SOURCES[source]
    recording.notes += one_eye_only(recording.eyes, options.eyes) + [_FIXATIONS_ONLY] * (source == "FPOG")
    return [source]


def _choose_clock(text: str) -> tuple[str, float]:
    if ' TIME="' in text:
        return "TIME", 1.0
    if ' TIME_TICK="' in text and (frequency := _answer(text, "TIME_TICK_FREQUENCY", "FREQ")):
        return "TIME_TICK", frequency
    raise SourceError("its records have no TIME; record again with ENABLE_SEND_TIME.")
