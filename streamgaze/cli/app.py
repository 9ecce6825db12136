"""The commands. Each imports its work when it runs, so that `--help` is instant."""

import gc
import io
import math
import signal
import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import typer

from streamgaze import __version__
from streamgaze.cli import options as o
from streamgaze.cli.options import with_settings
from streamgaze.errors import StreamgazeError

DEMO = Path(str(files("streamgaze.replay_data")))

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"streamgaze {__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Fixations, saccade clusters and audience dispersion from eye trackers, live or from files."""


@app.command()
@with_settings("detector", base=DEMO / "demo.toml")
def demo(
    settings: Any, speed: o.Speed = "1", port: o.Port = 8765, wait_for_client: o.WaitForClient = False
) -> None:
    """Play 26 simulated viewers of a short video, and open the dashboard."""
    from streamgaze.cli.run import RunOptions, run_session

    chosen = RunOptions(speed=o.parse_speed(speed), port=port, wait_for_client=wait_for_client)
    if sys.stdout.isatty() and chosen.speed < math.inf:
        chosen = chosen._replace(loop=True, open_browser=True)
    run_session([str(DEMO / "audience")], settings, chosen)


@app.command()
@with_settings()
def run(
    settings: Any,
    sources: o.Sources,
    speed: o.Speed = "1",
    port: o.Port = 8765,
    host: o.Host = "127.0.0.1",
    allow_origin: o.Origins = None,
    wait_for_client: o.WaitForClient = False,
    record: o.Record = None,
    no_record: o.NoRecord = False,
    as_live: o.AsLive = False,
    publish: Annotated[
        str | None, typer.Option(metavar="mqtt://HOST/PREFIX", help="Also publish the results over MQTT.")
    ] = None,
    cohort: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Earlier viewers, whom the live ones join.")
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Replay again and again.")] = False,
) -> None:
    """Process gaze as it comes, and publish the results on the feed."""
    from streamgaze.cli.run import RunOptions, run_session

    serving = (o.parse_speed(speed), host, port, allow_origin or (), wait_for_client)
    run_session(
        sources, settings, RunOptions(*serving, record, no_record, as_live, publish, cohort or (), loop)
    )


@app.command()
@with_settings()
def analyze(
    settings: Any,
    sources: o.Sources,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    overwrite: o.Overwrite = False,
    as_live: o.AsLive = False,
    kind: Annotated[str, typer.Option("--format", metavar="csv|parquet", help="Of the tables.")] = "csv",
    samples: Annotated[
        bool, typer.Option("--samples", help="Also write each sample with its label.")
    ] = False,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip report.html and the figures.")] = False,
) -> None:
    """Process recorded gaze at once, and write tables and a report."""
    from streamgaze.cli.analyze import AnalyzeOptions, analyze_sources

    chosen = AnalyzeOptions(out, overwrite, as_live, kind.lower(), samples, not no_report)
    analyze_sources(sources, settings, chosen)


@app.command()
@with_settings()
def render(
    settings: Any,
    sources: o.Sources,
    out: Annotated[Path, typer.Option(metavar="FILE.mp4", help="The video to write.")],
    overlay: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,...", help="gaze (the default), heat, ellipse, regions or none."),
    ] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Only the key moments.")] = False,
    overwrite: o.Overwrite = False,
    as_live: o.AsLive = False,
) -> None:
    """Write a video of the stimulus with the gaze drawn on it."""
    from streamgaze.cli.render import RenderOptions, render_sources

    overlays = [name.lower() for name in _items(overlay)] or ["gaze"]
    render_sources(sources, settings, RenderOptions(out, overlays, summary, overwrite, as_live))


@app.command()
@with_settings("table", "screen", "lsl")
def export(
    settings: Any,
    sources: o.Sources,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    kind: Annotated[str, typer.Option("--format", metavar="csv|parquet|bids")] = "csv",
    task: Annotated[str, typer.Option(help="The task's name in BIDS.")] = "viewing",
    overwrite: o.Overwrite = False,
) -> None:
    """Write the samples of any file or recording as plain tables or BIDS."""
    from streamgaze.cli.export import export_sources

    export_sources(sources, settings, out, kind.lower(), task, overwrite)


@app.command()
@with_settings("table", "screen", "lsl")
def inspect(
    settings: Any,
    file: Annotated[Path, typer.Argument(help="A file or a folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Say what a file holds and how it is read."""
    from streamgaze.cli.inspect import inspect_path

    inspect_path(file, settings, as_json)


@app.command()
@with_settings("screen", "table")
def compare(
    settings: Any,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables with labels, or folders.")],
    detectors: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Only these, not all.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN,...", help="The coders' columns, if not named label..."),
    ] = None,
    codes: Annotated[
        list[str] | None,
        typer.Option(metavar="CODE=CLASS,...", help="Your own codes, like 7=blink,F=fixation."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write scores.csv and plots here.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Score the detectors against the labels in your own files."""
    from streamgaze.cli.compare import compare_files

    compare_files(files, settings, _items(detectors), _items(labels), _items(codes), out, overwrite)


def _items(lists: list[str] | None) -> list[str]:
    return [item.strip() for text in lists or () for item in text.split(",") if item.strip()]


@app.command()
@with_settings("screen", "lsl", "table")
def forward(
    settings: Any,
    sources: o.Sources,
    to: Annotated[str, typer.Option(metavar="mqtt://HOST/PREFIX", help="The broker that the hub reads.")],
    name: Annotated[str | None, typer.Option(help="This computer's name at the hub.")] = None,
    record: o.Record = None,
    no_record: o.NoRecord = False,
) -> None:
    """Send this computer's trackers to a hub, over MQTT."""
    from streamgaze.cli.forward import forward_sources

    forward_sources(sources, settings, to, name, record, no_record)


@app.command()
@with_settings("screen", "table")
def simulate(
    settings: Any,
    device: Annotated[str, typer.Argument(metavar="lsl|eyetribe|mqtt")],
    files: Annotated[list[Path] | None, typer.Argument(help="Play these, not simulated viewers.")] = None,
    to: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The broker, as mqtt://HOST/PREFIX.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The first EyeTribe server's port.")] = 6555,
    viewers: Annotated[int, typer.Option(min=1, max=500, help="How many to simulate.")] = 1,
    rate: Annotated[float | None, typer.Option(min=30, max=2000, help="Of simulated viewers, in Hz.")] = None,
    duration: Annotated[float, typer.Option(min=0, help="Stop after this many seconds.")] = math.inf,
    clock_offset: Annotated[float, typer.Option(help="Seconds that the device's clock is ahead.")] = 0,
) -> None:
    """Pretend to be a tracker, for rehearsal."""
    from streamgaze.cli.simulate import cast, simulate_device

    rate = rate or (60 if device.lower() == "eyetribe" else 250)
    show = cast(files or [], settings, viewers, rate)._replace(
        duration_s=duration, clock_offset_s=clock_offset
    )
    simulate_device(device.lower(), show, to, port)


@app.command()
@with_settings("lsl")
def devices(
    settings: Any,
    addresses: Annotated[
        list[str] | None, typer.Argument(help="Where to look: lsl:// and eyetribe://127.0.0.1 by default.")
    ] = None,
) -> None:
    """List the trackers that can be seen, and how each would be read."""
    from streamgaze.cli.devices import list_devices

    list_devices(addresses or ["lsl://", "eyetribe://127.0.0.1"], settings)


def main() -> None:
    gc.set_threshold(20_000, 20, 100)  # with the default, a tenth of the start goes to looking for garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)
    # Being asked to stop is the same as Ctrl-C, also for a job that a shell started with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for request in {signal.SIGTERM, getattr(signal, "SIGBREAK", signal.SIGTERM)}:  # Windows' Ctrl-Break
        signal.signal(request, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        app(prog_name="streamgaze")
    except StreamgazeError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
