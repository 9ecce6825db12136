"""`export`: any recorded source as plain tables or as BIDS."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from streamgaze.cli.terminal import progress_bar, tell_notices
from streamgaze.devices.files.reading import read_paths
from streamgaze.errors import SettingsError, SourceError
from streamgaze.inputs import Playback
from streamgaze.messages import Notice
from streamgaze.pipeline.admission import geometry_of, pixel_screen
from streamgaze.recording import Recording
from streamgaze.results.folder import refuse_as_output, staged
from streamgaze.results.samples import write_plain
from streamgaze.settings import Settings, ViewerSettings

FORMATS = ("csv", "parquet", "bids")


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
            (folder / "settings.toml").write_bytes(_for_reading_back(recordings, names, settings).as_toml())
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
    frames, origins = settings.frames, {r.session.origin if r.session else None for r in recordings}
    changes = (item for r in recordings if r.session for item in r.session.shared if type(item) is Playback)
    if (
        frames.video_start is None
        and len(origins) == 1
        and not any(c.action in ("start", "shown") for c in changes)
    ):
        frames = msgspec.structs.replace(frames, video_start=origins.pop())
    return msgspec.structs.replace(settings, viewers=viewers, frames=frames, table=type(settings.table)())
