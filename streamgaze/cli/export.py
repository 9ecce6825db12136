"""`export`: any recorded source as plain tables or as BIDS."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from streamgaze.cli.terminal import progress_bar, tell_notices
from streamgaze.devices.files.reading import read_paths
from streamgaze.devices.video_start import start_of
from streamgaze.errors import SettingsError, SourceError
from streamgaze.messages import Notice
from streamgaze.pipeline.admission import geometry_of, pixel_screen
from streamgaze.recording import Recording
from streamgaze.results.folder import refuse_as_output, staged
from streamgaze.results.samples import write_plain
from streamgaze.settings import Settings, ViewerSettings

FORMATS = ("csv", "parquet", "bids")
SAME_START_S = 1e-3


def export_sources(
    addresses: Sequence[str], settings: Settings, out: Path, kind: str, task: str, overwrite: bool
) -> None:
    if kind not in FORMATS:
        raise SettingsError(f"There is no format '{kind}': choose from {', '.join(FORMATS)}.")
    if any("://" in address for address in addresses):
        raise SourceError("export reads files: record a live source with `streamgaze run`, and export that.")
    refuse_as_output(out, addresses)
    with progress_bar("Reading") as progress:
        recordings, skipped = read_paths(
            [Path(address) for address in addresses], settings.table, progress, settings=settings
        )
    with staged(out, overwrite) as folder, progress_bar("Writing") as progress:
        if kind == "bids":
            from streamgaze.results.bids import write_bids

            placed = [
                (r, geometry_of(r.name, r.device, settings).complete(r.path.name, r.scene))
                for r in recordings
            ]
            write_bids(folder, placed, task, progress)
        else:
            viewers = [(r, pixel_screen(r.name, r.device, settings, r.path.name)) for r in recordings]
            names = write_plain(folder, viewers, kind, progress)
            back = _for_reading_back(recordings, names, settings)
            (folder / "settings.toml").write_bytes(back.as_toml())
            if back.frames.video_start is None and settings.frames.video_start is not None:
                skipped.append(
                    "The video started at different stamps for these viewers, which plain tables cannot hold: "
                    "for frames, analyse the recording itself."
                )
    notes = [Notice(text, recording.name) for recording in recordings for text in recording.notes]
    tell_notices([*map(Notice, skipped), *notes])
    samples = sum(recording.samples for recording in recordings)
    print(f"{samples:,} samples of {len(recordings)} viewer{'s' * (len(recordings) != 1)} are in {out}")


def _for_reading_back(recordings: Sequence[Recording], names: Sequence[str], settings: Settings) -> Settings:
    """Plain tables hold no geometry, nor when the session began."""
    viewers = {}
    for name, recording in zip(names, recordings, strict=True):
        known = geometry_of(recording.name, recording.device, settings)
        viewers[name] = ViewerSettings(**msgspec.structs.asdict(known))
        with suppress(SettingsError):  # a field of view becomes the screen that matches it
            viewers[name] = ViewerSettings(**msgspec.structs.asdict(known.complete("", recording.scene)))
    frames = msgspec.structs.replace(
        settings.frames, video_start=_exported_start(recordings, settings.frames.video_start)
    )
    return msgspec.structs.replace(settings, viewers=viewers, frames=frames, table=type(settings.table)())


def _exported_start(recordings: Sequence[Recording], chosen: float | str | None) -> float | str | None:
    """A session's stamps are exported on the clock that its viewers shared, not on their devices' own."""
    if isinstance(chosen, str):
        return chosen
    if chosen is not None:
        starts = [start_of(recording, chosen) for recording in recordings]
        return starts[0] if max(starts) - min(starts) <= SAME_START_S else None
    origins = {r.session.origin if r.session else None for r in recordings}
    changes = (change for r in recordings if r.session for change in r.session.playback())
    driven = any(change.action in ("start", "shown") for change in changes)
    return origins.pop() if len(origins) == 1 and not driven else None
