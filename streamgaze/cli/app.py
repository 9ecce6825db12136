"""The commands. Each imports its work when it runs, so that `--help` is instant."""

import io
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
    """Play 26 simulated viewers of a short video."""
    from streamgaze.cli.run import RunOptions, run_session

    chosen = RunOptions(speed=o.parse_speed(speed), port=port, wait_for_client=wait_for_client)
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
) -> None:
    """Process gaze as it comes, and publish the results on the feed."""
    from streamgaze.cli.run import RunOptions, run_session

    run_session(
        sources, settings, RunOptions(o.parse_speed(speed), host, port, allow_origin or (), wait_for_client)
    )


@app.command()
@with_settings()
def analyze(
    settings: Any,
    sources: o.Sources,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    overwrite: o.Overwrite = False,
) -> None:
    """Process recorded gaze at once, and write tables."""
    from streamgaze.cli.analyze import analyze_sources

    analyze_sources(sources, settings, out, overwrite)


@app.command()
@with_settings("table", "screen")
def inspect(
    settings: Any,
    file: Annotated[Path, typer.Argument(help="A file or a folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Say what a file holds and how it is read."""
    from streamgaze.cli.inspect import inspect_path

    inspect_path(file, settings, as_json)


def main() -> None:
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
