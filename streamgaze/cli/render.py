"""`render`: a video of the stimulus with the audience's gaze on it."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import av

from streamgaze.cli.preparation import prepare
from streamgaze.cli.terminal import printable, progress_bar, tell, tell_notices
from streamgaze.errors import OutputError, SettingsError, SourceError
from streamgaze.media.probe import probe
from streamgaze.render.film import Painter, frames_to_show, write_film
from streamgaze.render.track import Track
from streamgaze.results.analysis import replay_flat_out
from streamgaze.results.folder import refuse_to_overwrite, staged
from streamgaze.settings import Settings
from streamgaze.sources import StoredSource
from streamgaze.stimulus import Stimulus

OVERLAYS = ("gaze", "heat", "ellipse", "regions", "none")
MAX_SIDE_PX = 8192


class RenderOptions(NamedTuple):
    out: Path
    overlays: Sequence[str]
    summary: bool
    overwrite: bool
    as_live: bool


def render_sources(addresses: Sequence[str], settings: Settings, options: RenderOptions) -> None:
    out, named = options.out, settings.stimulus.video or settings.stimulus.image
    file = Path(named) if named else None
    _check_request(settings, options, file)
    _check_out(out, [*addresses, *filter(None, [named])], options.overwrite)
    pipeline, sources = prepare(addresses, settings, options.as_live)
    stored = [source for source in sources if isinstance(source, StoredSource)]
    if len(stored) < len(sources):
        raise SourceError("render reads files: record a live source with `streamgaze run`, and render that.")
    stimulus = pipeline.stimulus
    with closing(Track(stimulus.name)) as track, staged(out.parent, options.overwrite) as folder:
        pipeline.watch_points(track.measured)
        with progress_bar("Analysing") as progress:
            for messages in replay_flat_out(pipeline, stored, progress):
                track.add(messages)
        tell_notices(track.notices)
        numbers, size = _frames(stimulus, track, options), pipeline.stimulus_size
        if max(size) > MAX_SIDE_PX:
            raise SettingsError(f"A video is at most {MAX_SIDE_PX} pixels a side: use a smaller stimulus.")
        painter = Painter(options.overlays, size, track.most_viewers(), settings.frames.bvcea_k)
        try:
            with progress_bar("Rendering") as progress:
                seconds = write_film(folder / out.name, file, stimulus, numbers, track, painter, progress)
        except av.FFmpegError as error:
            raise OutputError(
                f"Cannot make {out} ({error.strerror}): make room there, or save the stimulus as an H.264 MP4."
            ) from None
    count = len(track.moments)
    cut = f", from {count:,} key moment{'s' * (count != 1)}" if options.summary else ""
    print(printable(f"{len(numbers):,} frames ({seconds:.2f} s{cut}) are in {out}"))


def _check_request(settings: Settings, options: RenderOptions, file: Path | None) -> None:
    if unknown := [name for name in options.overlays if name not in OVERLAYS]:
        raise SettingsError(f"There is no overlay '{unknown[0]}': choose from {', '.join(OVERLAYS)}.")
    if not (settings.stimulus.video or settings.frames.fps):
        raise SettingsError("There are no frames to draw on: give --video, or a rate such as --fps 30.")
    if file:
        probe(file)  # a recording can be analysed without its stimulus, but not rendered
    elif "regions" in options.overlays:
        raise SettingsError("A blank screen has no regions: give --video or --image, or another --overlay.")


def _check_out(out: Path, inputs: Sequence[str], overwrite: bool) -> None:
    if out.suffix.lower() != ".mp4" or os.path.isdir(out):  # noqa: PTH112 - Path.is_dir may raise
        raise OutputError(f"{out} is not the name of an MP4 file: give one like --out gaze.mp4.")
    if os.path.exists(out):  # noqa: PTH110
        if any(Path(name).exists() and out.samefile(name) for name in inputs):
            raise OutputError(f"{out} is what the video is made from: choose another --out.")
        if not overwrite:
            refuse_to_overwrite(out.parent, [out.name])


def _frames(stimulus: Stimulus, track: Track, options: RenderOptions) -> Sequence[int]:
    """The frames to draw, after saying what the user would otherwise miss."""
    others = ", ".join(f"'{name}'" for name in sorted(track.others)[:3])
    if not track.most_viewers():
        remedy = f"the data is about {others}, so give a --video or --image of that name"
        raise SourceError(
            printable(
                f"Nobody looked at '{stimulus.name}' in any frame: "
                f"{remedy if others else 'check --video-start, --stimulus-rect and --screen'}."
            )
        )
    if options.summary and not track.moments:
        cause = (
            "they need three viewers" if track.most_viewers() < 3 else "gaze never gathers more than usual"
        )
        raise SourceError(f"There are no key moments, as {cause}: leave out --summary to render all frames.")
    if others:
        tell(f"Note: only '{stimulus.name}' is rendered, and not the other stimuli, such as {others}.")
    if "ellipse" in options.overlays and track.most_viewers() < 3:
        tell("Note: there is no ellipse, as it needs three viewers in a frame.")
    numbers = frames_to_show(stimulus, track, options.summary)
    if not options.summary and len(numbers) <= numbers[-1]:
        tell(f"Note: {numbers[-1] + 1 - len(numbers):,} frames in which nobody was tracked are left out.")
    return numbers
