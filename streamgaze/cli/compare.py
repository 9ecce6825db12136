"""`compare`: detectors against the coders' labels in a lab's own files."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from streamgaze.cli.terminal import printable, progress_bar, tell, tell_notices
from streamgaze.detect.detector import Detector
from streamgaze.detect.options import DETECTORS, AnyDetectorOptions
from streamgaze.devices.files.labels import LabelledRecording
from streamgaze.devices.files.reading import read_paths
from streamgaze.errors import OutputError, SourceError
from streamgaze.kernels import Floats
from streamgaze.messages import Notice
from streamgaze.pipeline.admission import place
from streamgaze.results.folder import distinct_names, refuse_to_overwrite, staged
from streamgaze.results.tables import write_table
from streamgaze.scoring.codes import EMPTY, Codebook
from streamgaze.scoring.measures import CLASSES, Coded, Labels, Score, classes_used, score, score_coders
from streamgaze.screen import Screen
from streamgaze.settings import Settings, detector_options

SCORES = "scores.csv"
CODERS = "coder vs coder"

Row = tuple[str, str, Score]  # the class, and who is scored


class _Viewer(NamedTuple):
    name: str
    coded: Coded
    x: Floats
    y: Floats
    screen: Screen


def compare_files(
    paths: Sequence[Path],
    settings: Settings,
    detectors: Sequence[str],
    columns: Sequence[str],
    codes: Sequence[str],
    out: Path | None,
    overwrite: bool,
) -> None:
    chosen = {name.lower(): _options(name, settings) for name in detectors or DETECTORS}
    codebook = Codebook(codes)
    viewers = _read(paths, settings, columns, codebook)
    plots = _plot_names(viewers)
    if out and any(out.resolve() == path.resolve() for path in paths):
        raise OutputError(f"In {out} the results would later be read as viewers: choose another --out.")
    if out and not overwrite:
        refuse_to_overwrite(out, [SCORES, *plots])
    coded = [viewer.coded for viewer in viewers]
    if not (classes := classes_used(coded)):
        raise SourceError("No sample is labelled as an eye movement: check --labels and --codes.")
    found: dict[str, list[Labels]] = {name: [] for name in chosen}
    with progress_bar("Detecting") as progress:
        for done, (_, (t, _), x, y, screen) in enumerate(viewers, 1):
            for name, options in chosen.items():
                found[name].append(Detector(screen, options).label_all(t, x, y))
            progress(done / len(viewers))
    rows: list[Row] = []
    for label in classes:
        rows += [(CLASSES[label], name, score(coded, labels, label)) for name, labels in found.items()]
        if any(len(recording.coders) > 1 for recording in coded):
            rows.append((CLASSES[label], CODERS, score_coders(coded, label)))
    _print_scores(coded, codebook, rows)
    if out:
        with staged(out, overwrite) as folder:
            table = [(kind, name, *figures) for kind, name, figures in rows]
            frame = pl.DataFrame(table, ["class", "detector", *Score._fields], orient="row")
            write_table(folder / SCORES, [frame.fill_nan(None)])
            _plot([folder / name for name in plots], viewers, found)
        print(f"\nThe scores and plots are in {out}")


def _options(name: str, settings: Settings) -> AnyDetectorOptions:
    """The detector that the settings file describes keeps those values."""
    usual = detector_options(name, {})
    return settings.detector if type(settings.detector) is type(usual) else usual


def _read(
    paths: Sequence[Path], settings: Settings, columns: Sequence[str], codebook: Codebook
) -> list[_Viewer]:
    with progress_bar("Reading") as progress:
        recordings, skipped = read_paths(paths, settings.table, progress, labels=columns)
    viewers, notices = [], [Notice(note) for note in skipped]
    for recording in recordings:
        assert isinstance(recording, LabelledRecording)
        name, device = recording.name, recording.device
        screen, _, remarks = place(name, str(recording.path), device, settings)
        notices += [Notice(text, name) for text in (*recording.notes, *(note.text for note in remarks))]
        coders = {cells.name: codebook.labels(cells, recording.path) for cells in recording.labels}
        x, y = device.to_pixels(recording.x, recording.y, screen)
        viewers.append(_Viewer(name, Coded(recording.t, coders), x, y, screen))
    present = {coder.casefold() for viewer in viewers for coder in viewer.coded.coders}
    if absent := [name for name in columns if name.casefold() not in present]:
        raise SourceError(f"No file has a label column {absent[0]!r}: correct --labels.")
    if codebook.seen.get(EMPTY) == "skip":
        notices.append(
            Notice("Samples without a label are not scored. To count them, add --codes empty=other.")
        )
    tell_notices(notices)
    return viewers


def _plot_names(viewers: list[_Viewer]) -> list[str]:
    """Viewers' names as file names that are safe and distinct, on Windows too."""
    stems = ("labels-" + re.sub(r"[^\w-]", "_", viewer.name)[:50] for viewer in viewers)
    return [f"{stem}.png" for stem in distinct_names(stems, "-")]


def _plot(paths: list[Path], viewers: list[_Viewer], found: dict[str, list[Labels]]) -> None:
    from streamgaze.scoring.plot import plot_labels

    partial = 0
    with progress_bar("Plotting") as progress:
        for number, (name, (t, coders), x, y, screen) in enumerate(viewers):
            detected = {detector: labels[number] for detector, labels in found.items()}
            partial += not plot_labels(paths[number], printable(name), t, x, y, screen, coders, detected)
            progress((number + 1) / len(viewers))
    if partial:
        tell(
            f"Note: {partial} of the plots show only stretches of a long recording. The scores use all of it."
        )


def _print_scores(coded: list[Coded], codebook: Codebook, rows: list[Row]) -> None:
    coders = dict.fromkeys(name for recording in coded for name in recording.coders)
    samples = sum(len(recording.t) for recording in coded)
    print(f"{len(coded)} recording{'s' * (len(coded) != 1)}, {samples:,} samples")
    print(printable(f"Coders: {', '.join(coders)}"))
    print(printable("Codes: " + ", ".join(f"{code}={kind}" for code, kind in sorted(codebook.seen.items()))))
    line = "{:<16}{:>7}{:>10}{:>8}{:>9}{:>11}{:>9}".format
    for kind in dict.fromkeys(kind for kind, _, _ in rows):
        print("\n" + line(kind, "kappa", "event F1", "events", "coders'", "median ms", "coders'"))
        for name, own in (row[1:] for row in rows if row[0] == kind):
            counts = (own.events, own.coder_events, 1000 * own.median_s, 1000 * own.coder_median_s)
            cells = [_figure(own.kappa, 3), _figure(own.event_f1, 3), *(_figure(n, 0) for n in counts)]
            print(line(f"  {name}", *cells))


def _figure(value: float, digits: int) -> str:
    return "-" if math.isnan(value) else f"{value:z.{digits}f}"
