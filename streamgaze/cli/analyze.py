"""`analyze`: tables from recorded gaze."""

import os
from collections.abc import Sequence
from pathlib import Path

from streamgaze.cli.preparation import prepare
from streamgaze.cli.terminal import progress_bar, tell_notices
from streamgaze.errors import OutputError, SourceError
from streamgaze.results.analysis import FILES, Results, replay_flat_out
from streamgaze.results.folder import refuse_to_overwrite, staged
from streamgaze.settings import Settings
from streamgaze.sources import StoredSource

_COUNTED = ("fixation", "saccade", "pursuit", "blink", "merged_saccade", "cluster", "frame")


def analyze_sources(
    addresses: Sequence[str], settings: Settings, out: Path, overwrite: bool, as_live: bool
) -> None:
    if out.is_dir() and any(os.path.realpath(address) == os.path.realpath(out) for address in addresses):
        raise OutputError(f"In {out} the results would later be read as viewers: choose another --out.")
    if not overwrite:
        refuse_to_overwrite(out, FILES)
    pipeline, sources = prepare(addresses, settings, as_live)
    stored = [source for source in sources if isinstance(source, StoredSource)]
    if len(stored) < len(sources):
        raise SourceError(
            "analyze reads files: record a live source with `streamgaze run`, and analyze that."
        )
    results = Results(pipeline)
    with staged(out, overwrite) as folder, progress_bar("Analysing") as progress:
        for messages in replay_flat_out(pipeline, stored, progress):
            results.add(messages)
        results.write(folder)
    tell_notices(results.notices)
    counts = {"viewer": len(pipeline.viewers), **{kind: results.counts[kind] for kind in _COUNTED}}
    print(", ".join(f"{n:,} {kind.replace('_', ' ')}{'s' * (n != 1)}" for kind, n in counts.items()) + ".")
    print(f"The results are in {out}")
