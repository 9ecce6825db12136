"""Every file reader on simulated files of two sizes: is its time linear, and its memory bounded?"""

import gzip
import json
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from common import Row

import streamgaze as sg
from streamgaze.inputs import Chunk, Join
from streamgaze.record.writer import Recorder
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus

SMALL, LARGE = 1_000_000, 10_000_000
PIECE = 100_000
LINEAR = 1.3  # how much longer a sample may take in the large file
BOUNDED_MB = 100  # how much more memory the large file may need
_ASC_HEAD = (
    "** CONVERTED FROM simulated.edf\nMSG\t0 DISPLAY_COORDS 0 0 1919 1079\nMSG\t0 RECCFG CR 1000 2 1 L\n"
    "MSG\t0 GAZE_COORDS 0.00 0.00 1919.00 1079.00\nSTART\t0 \tLEFT\tSAMPLES\tEVENTS\n"
    "SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2\n"
)
_SMI_HEAD = "Time\tType\tTrial\tL POR X [px]\tL POR Y [px]\tR POR X [px]\tR POR Y [px]\n"
_EYETRIBE = (
    '{"category":"tracker","statuscode":200,"values":{"frame":{"raw":{"x":%x,"y":%y},"state":7,"time":%ms}}}'
)
Writer = Callable[[Path, int], None]


def _pieces(count: int) -> Iterator[pl.DataFrame]:
    """Fixations of 250 ms at 1,000 Hz."""
    rng = np.random.default_rng(1)
    x, y = np.repeat(rng.uniform(100, 900, (2, PIECE // 250)), 250, axis=1) + rng.normal(0, 1, (2, PIECE))
    for start in range(0, count, PIECE):
        ms = np.arange(start, start + PIECE)
        yield pl.DataFrame({"ms": ms, "t": ms / 1000, "x": x.round(1), "y": y.round(1)})


def _text(head: str, line: str, events: str = "", tail: str = "") -> Writer:
    """In `line`, % begins a column's name. `events` follows every 250th line."""

    def formatted(template: str) -> pl.Expr:
        parts = pl.Series([template]).str.extract_all("%(?:ms|[txy])|[^%]+")[0]
        return pl.concat_str(pl.col(part[1:]) if part[0] == "%" else pl.lit(part) for part in parts)

    def write(path: Path, count: int) -> None:
        lines = pl.when(pl.col("ms") % 250 == 249).then(formatted(line + events)).otherwise(formatted(line))
        with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
            file.write(head.encode())
            for piece in _pieces(count):
                text = piece.select(lines if events else formatted(line))
                file.write(text.write_csv(include_header=False, quote_style="never").encode())
            file.write(tail.format(count).encode())

    return write


def _parquet(path: Path, count: int) -> None:
    pl.concat(_pieces(count)).drop("ms").write_parquet(path)


def _bids(path: Path, count: int) -> None:
    units = {
        "timestamp": {"Units": "ms"},
        "x_coordinate": {"Units": "pixel"},
        "y_coordinate": {"Units": "pixel"},
    }
    path.with_name("sub-1_physio.json").write_text(json.dumps({"Columns": list(units), **units}))
    _text("", "%ms\t%x\t%y")(path, count)


def _xdf(path: Path, count: int) -> None:
    def chunk(tag: int, body: bytes) -> bytes:
        return struct.pack("<BIHI", 4, len(body) + 6, tag, 1) + body

    channels = "".join(f"<channel><label>{axis}</label><unit>pixels</unit></channel>" for axis in "xy")
    header = (
        "<info><name>simulated</name><type>Gaze</type><channel_count>2</channel_count><nominal_srate>1000"
        f"</nominal_srate><channel_format>float32</channel_format><desc><channels>{channels}</channels></desc></info>"
    )
    with path.open("wb") as file:
        file.write(b"XDF:" + chunk(2, header.encode()))
        for piece in _pieces(count):
            rows = np.rec.fromarrays(
                [np.full(PIECE, 8), piece["t"], piece["x"], piece["y"]], "u1,<f8,<f4,<f4"
            )
            file.writelines(
                chunk(3, struct.pack("<BI", 4, 500) + part.tobytes()) for part in rows.reshape(-1, 500)
            )


def _recording(path: Path, count: int) -> None:
    recorder = Recorder(path, Settings(), Stimulus(), print)
    recorder.add([Join("simulated", sg.Screen(1920, 1080, 53, 30, 60))])
    for piece in _pieces(count):
        for t, x, y in zip(*(piece[name].to_numpy().reshape(-1, 2500) for name in "txy"), strict=True):
            recorder.add([Chunk("simulated", t, x, y)], wait=True)
    recorder.close()


_FIXATION = "\nEFIX L   %ms\t%ms\t250\t  %x\t  %y\t    900\nSFIX L   %ms"
_asc = _text(
    _ASC_HEAD,
    "%ms\t  %x\t  %y\t  900.0\t...",
    _FIXATION,
    "END\t{} \tSAMPLES\tEVENTS\tRES\t  35.19\t  35.15\n",
)
# The file's name, its writer, and whether it is read in pieces.
FORMATS: dict[str, tuple[str, Writer, bool]] = {
    "CSV": ("a.csv", _text("t,x,y\n", "%t,%x,%y"), True),
    "Parquet": ("a.parquet", _parquet, False),
    "SMI IDF text": ("a.txt", _text(_SMI_HEAD, "%ms000\tSMP\t1\t%x\t%y\t%x\t%y"), True),
    "our recording": ("a.mcap", _recording, True),
    "EyeLink ASC": ("a.asc", _asc, True),
    "BIDS": ("sub-1_physio.tsv.gz", _bids, True),
    "XDF": ("a.xdf", _xdf, False),
    "TheEyeTribe log": ("a.txt", _text("", _EYETRIBE), True),
    "Open Gaze log": ("a.txt", _text("", '<REC TIME="%t" BPOGX="0.5" BPOGY="0.5" BPOGV="1" />'), True),
}


def _time_here(reader: str, first: str, timed: str) -> None:
    """Print the samples, seconds and peak megabytes of a read, after a small one has done the imports."""
    if reader == "pymovements":
        from pymovements.gaze import from_asc

    for path in (first, timed):
        began = time.perf_counter()
        samples = len(from_asc(path).samples) if reader == "pymovements" else sg.read(path)[0].samples
    # Unlike getrusage, this leaves out the memory of the process that started this one.
    peak_kb = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(samples, time.perf_counter() - began, int(peak_kb) / 1024)


def _timed(name: str, count: int, reader: str = "streamgaze") -> tuple[float, float]:
    file, write, _ = FORMATS[name]
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as two:
        write(first := Path(one, file), PIECE)
        write(timed := Path(two, file), count)
        printed = subprocess.check_output([sys.executable, "-Wignore", __file__, reader, first, timed])
    samples, seconds, megabytes = map(float, printed.split()[-3:])
    if samples != count:
        raise SystemExit(f"{reader} read {samples:,.0f} of {count:,} samples of {name}.")
    return seconds, megabytes


def measure(data: Path) -> list[Row]:
    rows = []
    for name, (_, _, streamed) in FORMATS.items():
        (small_s, small_mb), (large_s, large_mb) = _timed(name, SMALL), _timed(name, LARGE)
        most = LINEAR * LARGE / SMALL
        rows.append(
            (
                f"Reading {name}, {LARGE / 1e6:g} M simulated samples",
                f"{LARGE / 1e6 / large_s:.1f} M/s, {large_mb:.0f} MB",
                f"{SMALL / 1e6:g} M samples: {SMALL / 1e6 / small_s:.1f} M/s, {small_mb:.0f} MB",
                f"{large_s / small_s:.1f}x the time (at most {most:g}x{', bounded memory' * streamed})",
                large_s / small_s <= most and (not streamed or large_mb - small_mb <= BOUNDED_MB),
            )
        )
        if name == "EyeLink ASC":
            theirs, their_mb = _timed(name, SMALL, "pymovements")
            rows.append(
                (
                    f"Reading {name}, {SMALL / 1e6:g} M simulated samples",
                    f"{SMALL / 1e6 / small_s:.1f} M/s, {small_mb:.0f} MB",
                    f"pymovements, {SMALL / 1e6 / theirs:.2f} M/s, {their_mb:.0f} MB",
                    f"{theirs / small_s:.1f}x (target 3x)",
                    theirs / small_s >= 3,
                )
            )
    return rows


if __name__ == "__main__":
    _time_here(*sys.argv[1:])
