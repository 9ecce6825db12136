"""One table, spelt the many ways that people save it, always gives the same samples or a clear refusal."""

import contextlib
import gzip
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamgaze.devices.files import text
from streamgaze.devices.files.reading import read
from streamgaze.errors import SettingsError, SourceError

T = np.arange(60) / 250
X = 900.25 + 7 * np.arange(60)
Y = 300.25 + 3 * np.arange(60)
X[7] = Y[7] = np.nan


def table(header="t,x,y", stamp=lambda t: f"{t:.3f}", number=lambda v: f"{v:.2f}", lost="", more=""):
    cells = [
        [stamp(t), *(lost if np.isnan(v) else number(v) for v in xy)] for t, *xy in zip(T, X, Y, strict=True)
    ]
    return "".join(f"{line}\n" for line in [header, *(",".join(row) + more for row in cells)])


PLAIN = table()
GERMAN = PLAIN.replace(",", ";").replace(".", ",")


def with_line(number, line, source=PLAIN):
    lines = source.split("\n")
    lines[number - 1] = line
    return "\n".join(lines)


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "p1.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        recordings = read(path, **options)
        return recordings[0] if len(recordings) == 1 else recordings

    return load


SPELLINGS = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas between tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', GERMAN).replace(";", ","),
    "thousands commas": table(number=lambda v: f'"{v:,.2f}"'),
    "thousands points": re.sub(r";1(\d{3})", r";1.\1", GERMAN),
    "thousands spaces": re.sub(r";1(\d{3})", ";1\u202f\\1", GERMAN),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', PLAIN),
    "spaces": PLAIN.replace(",", " , "),
    "titles": 'Study 4, 24" screen\n\n# columns: time, x, y\n' + PLAIN,
    "numpy header": "# " + PLAIN,
    "empty rows": PLAIN.replace("\n0.1", "\n\n,,\n \n0.1") + "\n\n",
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "trailing separators": table(more=","),
    "bom": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "utf-16 without a bom": PLAIN.encode("utf-16-be"),
    "windows": table("t,x,y,état", more=",fixé").encode("cp1252"),
    "microseconds": table("Time [µs],x,y", lambda t: f"{t * 1e6:.0f}"),
    "gzip": gzip.compress(PLAIN.encode()),
    "names": table(" TIME_MS ,Gaze X [px],gazeY", lambda t: f"{t * 1e3:.0f}"),
    "units row": table("time,x,y\nms,px,px", lambda t: f"{t * 1e3:.0f}"),
    "text over two lines": table("t,x,y,remark", more=',"one,\ntwo"'),
    **{
        f"lost as {word}": table(lost=word) for word in ["NaN", "NA", "n/a", "null", ".", "-", "#N/A", "-inf"]
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_samples_and_needs_no_note(load, spelling):
    recording = load(SPELLINGS[spelling])
    assert_array_equal([recording.t, recording.x, recording.y], [T, X, Y])
    assert (recording.name, recording.samples, recording.lost, recording.notes) == ("p1", 60, 1, [])


@pytest.mark.parametrize("spelling", ["plain", "crlf", "utf-16", "decimal commas", "text over two lines"])
@pytest.mark.parametrize("block_bytes", [128, 202])
def test_block_borders_change_nothing(load, monkeypatch, spelling, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    recording = load(SPELLINGS[spelling])
    assert_array_equal([recording.t, recording.x, recording.y], [T, X, Y])


def test_a_line_number_is_right_in_a_later_block(load, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 128)
    with pytest.raises(SourceError, match="line 52 has 'oops' in column 'y'"):
        load("Title\r\n\r\n" + with_line(50, "0.192,500,oops").replace("\n", "\r\n"))


def stamped(start, pattern):
    return table("timestamp,x,y", lambda t: (start + timedelta(seconds=t)).strftime(pattern))


@pytest.mark.parametrize(
    ("pattern", "shift_s"),
    [
        ("%Y-%m-%d %H:%M:%S.%f", 0),
        ("%Y-%m-%dT%H:%M:%S.%fZ", 0),
        ("%Y-%m-%dT%H:%M:%S.%f+02:00", -7200),
        ("%Y-%m-%d %H:%M:%S.%f UTC+2", -7200),
        ('"%d.%m.%Y %H:%M:%S,%f"', 0),
        ("%d/%m/%Y %H:%M:%S.%f", 0),
        ("%m/%d/%Y %I:%M:%S.%f %p", 0),
        ("%d %b %Y %H:%M:%S.%f", 0),
    ],
)
def test_date_times_are_seconds_since_1970_across_midnight(load, pattern, shift_s):
    start = datetime(2024, 3, 31, 23, 59, 59, 900_000, UTC)
    assert_allclose(load(stamped(start, pattern)).t, start.timestamp() + shift_s + T, rtol=0, atol=1e-6)


@pytest.mark.parametrize("date", ["", "%d/%m/%Y ", "%m/%d/%Y ", "%y-%m-%d "])
def test_without_a_clear_date_time_counts_from_the_first_midnight(load, date):
    recording = load(stamped(datetime(2024, 3, 4, 23, 59, 59, 900_000), date + "%H:%M:%S.%f"))
    assert_allclose(recording.t, 86_399.9 + T, rtol=0, atol=1e-6)
    assert len(recording.notes) == bool(date)


@pytest.mark.parametrize(
    ("name", "scale", "word"),
    [("time", 1, "seconds"), ("t", 10**3, "milliseconds"), ("timestamp", 10**9, "nanoseconds")],
)
def test_the_only_plausible_time_unit_is_taken_and_noted(load, name, scale, word):
    start = 1_711_000_000
    stamp = (lambda t: str(start * scale + round(t * scale))) if scale > 1 else (lambda t: f"{start + t:.3f}")
    recording = load(table(f"{name},x,y", stamp))
    assert_allclose(recording.t - start, T, rtol=0, atol=5e-7)
    assert f"as {word}," in recording.notes[0]


def test_fractions_are_recognised_and_noted(load):
    recording = load(table(number=lambda v: f"{v / 2000:.4f}"))
    assert recording.unit == "fraction"
    assert "--unit" in recording.notes[0]


DEGREES = table(number=lambda v: f"{v / 100 - 10:.3f}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("t,x,y", "a header but no samples"),
        ("t,x,y\n0,500,400\n", "only one sample"),
        ("t,x,why\n0,500,400\n", "no y column.*--y-column"),
        ("t,x,y,X\n0,500,400,1\n", "both 'x' and 'X'"),
        (DEGREES, "--unit px, fraction or deg"),
        (table("t,x_mm,y_mm"), "not both in pixels"),
        (table("time,x,y", lambda t: f"{t / 86_400:.12f}"), "--time-unit"),
        (table(stamp=lambda t: "5"), "do not advance"),
        (stamped(datetime(2024, 3, 14, 1, 2, 3, 900_000), "%H:%M:%S"), "rounded to 1 s"),
        (with_line(5, "0.012,blink,400"), "line 5 has 'blink' in column 'x'"),
        (with_line(5, "0,012,500,4,400,2"), "line 5 has 6 cells"),
        (with_line(5, "0.012,500"), "line 5 has 2 cells"),
        (with_line(5, '0.012,500,400,"open', table("t,x,y,a", more=",b")), "line 5 has a quotation mark"),
        (with_line(5, "0.012,500,400,", table("t,x,y,viewer", more=",a")), "line 5 .* fill in every row"),
        (table("t,x,y,viewer", more=",a") + "9,500,400,Total\n", "'Total' has only one sample"),
        ("ms\tx\ty\n4\t998\t400\n8\t1,002\t400\n", "line 3 has '1,002'.*decimals or thousands"),
        ("ms\tx\ty\n998\t500,5\t400\n1,002\t500,5\t400\n", "line 3 has '1,002'.*decimals or thousands"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-20], "gzip data is damaged"),
        (PLAIN + "1" * (2 << 20), "line of over 1 MB"),
        ("t,x,y" + ",a" * 2000 + "\n", "the limit is 2,000"),
        ("t,x,y,viewer\n" + "".join(f"0,500,400,{n}\n" for n in range(1001)), "over 1,000 viewers"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_refusal_names_the_file_and_the_cause(load, content, message):
    with pytest.raises(SourceError, match=f"p1.csv: .*{message}"):
        load(content)


def test_options_settle_what_the_file_does_not(load):
    content = DEGREES.replace("t,x,y", "Tick,Hor,Ver")
    recording = load(content, time_column="tick", x_column="Hor", y_column="ver", time_unit="ms", unit="deg")
    assert_allclose([recording.t, recording.x], [T / 1000, X / 100 - 10], atol=1e-3 / 2 + 1e-9)
    assert recording.last_t == pytest.approx(T[-1] / 1000)
    assert recording.unit == "deg"
    with pytest.raises(SettingsError, match="time_colum`"):
        load(content, time_colum="tick")


@pytest.mark.parametrize("missing", range(2, 20))
def test_a_cut_off_last_line_loses_only_that_line(load, missing):
    recording = load(PLAIN[:-missing])
    assert_array_equal(recording.y, Y[:-1])
    assert recording.notes == ["Left out the last line, which is cut off (line 61)."]


def test_skipped_rows_are_noted(load):
    recording = load(PLAIN + "# second trial\nt,x,y\n,500,400\n1.0,500,400\n")
    assert recording.samples == 61
    assert [re.search(r"line (\d+)", note)[1] for note in recording.notes] == ["62", "63", "64"]


def test_a_row_of_totals_is_not_a_sample(load):
    recording = load("n," + PLAIN.replace("\n0", "\n1,0") + "Total,7.08,60000,20000\n")
    assert (recording.samples, recording.notes) == (60, ["Skipped a row of totals (line 62)."])


def test_a_viewer_column_splits_interleaved_rows(load):
    names = ["Maë Nîlé", "007", "Maë\u00a0Nîlé ", "007"]
    rows = [f"{names[n % 4]},{n // 2 * 4},{500 + n},400\n" for n in range(80)]
    first, second = load("Participant ID,time,x,y\n" + "".join(rows))
    assert (first.name, second.name, first.rate_hz) == ("Maë Nîlé", "007", pytest.approx(250))
    assert_array_equal(second.x, np.arange(501, 580, 2))


def test_damage_ends_in_a_result_or_a_clear_error(load):
    random = np.random.default_rng(1)
    dated = stamped(datetime(2024, 3, 14), "%d/%m/%Y %H:%M:%S.%f")
    sources, accepted = [PLAIN, GERMAN, dated, table("t,x,y,viewer", more=",a")], 0
    for trial in range(400):
        content = bytearray(sources[trial % 4].encode()[: random.integers(1, 900)])
        for _ in range(random.integers(4)):
            content[random.integers(len(content))] = random.choice(list(b'",;\t\n\r\0#:-.e9 \xff'))
        with contextlib.suppress(SourceError):
            accepted += all(np.isfinite(r.t).all() for r in np.ravel([load(bytes(content))]))
    assert 50 < accepted < 400
