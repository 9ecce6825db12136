"""`analyze`: tables and a report from recorded gaze."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from streamgaze.cli.preparation import prepare
from streamgaze.cli.terminal import progress_bar, tell_notices
from streamgaze.errors import OutputError, SettingsError, SourceError, StreamgazeError
from streamgaze.report.files import REPORT_FILES, remove_report
from streamgaze.results.analysis import TABLES, Results, replay_flat_out
from streamgaze.results.folder import refuse_as_output, refuse_to_overwrite, staged
from streamgaze.results.samples import labelled_samples
from streamgaze.results.tables import write_table
from streamgaze.settings import Settings
from streamgaze.sources import StoredSource

_COUNTED = ("fixation", "saccade", "pursuit", "blink", "merged_saccade", "cluster", "frame", "key_moment")


class AnalyzeOptions(NamedTuple):
    out: Path
    overwrite: bool
    as_live: bool
    suffix: str
    samples: bool
    report: bool


def analyze_sources(addresses: Sequence[str], settings: Settings, options: AnalyzeOptions) -> None:
    out, suffix = options.out, options.suffix
    if suffix not in ("csv", "parquet"):
        raise SettingsError(f"There is no format '{suffix}': choose csv or parquet.")
    if options.samples and options.as_live:
        raise SettingsError("The feed sends no labels per sample, so --samples does not go with --as-live.")
    refuse_as_output(out, addresses)
    if not options.overwrite:
        refuse_to_overwrite(out, [*(f"{name}.{suffix}" for name in TABLES), "settings.toml", *REPORT_FILES])
    pipeline, sources = prepare(addresses, settings, options.as_live)
    stored = [source for source in sources if isinstance(source, StoredSource)]
    if len(stored) < len(sources):
        raise SourceError(
            "analyze reads files: record a live source with `streamgaze run`, and analyze that."
        )
    results = Results(pipeline, find_areas=options.report)
    with staged(out, options.overwrite) as folder, progress_bar("Analysing") as progress:
        for messages in replay_flat_out(pipeline, stored, progress):
            results.add(messages)
        results.write(folder, suffix)
        if options.samples:
            viewers = [
                (r, pipeline.viewers[r.name].join.screen) for source in stored for r in source.recordings
            ]
            write_table(folder / f"samples.{suffix}", labelled_samples(viewers, settings))
    tell_notices(results.notices)
    counts = {"viewer": len(pipeline.viewers), **{kind: results.counts[kind] for kind in _COUNTED}}
    print(", ".join(f"{n:,} {kind.replace('_', ' ')}{'s' * (n != 1)}" for kind, n in counts.items()) + ".")
    print(f"The results are in {out}")
    if options.overwrite:
        remove_report(out)
    if options.report:
        print(f"The report is {_report(out, options.overwrite)}")


def _report(out: Path, overwrite: bool) -> Path:
    """It comes after the tables are in place, so that no failure here can cost them."""
    try:
        from streamgaze.report.page import write_report

        with progress_bar("Drawing") as progress:
            return write_report(out, overwrite, progress)
    except Exception as error:
        cause = (
            str(error) if isinstance(error, StreamgazeError) else f"{error!r}. Add --no-report to skip it."
        )
        raise OutputError(f"The tables are complete, but there is no report: {cause}") from error
