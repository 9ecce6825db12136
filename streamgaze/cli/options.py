"""The flags that several commands share, and how they become settings."""

import functools
import inspect
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from streamgaze.errors import SettingsError


def _numbers(text: str, count: int, example: str) -> list[float]:
    # Between two numbers only an x may stand, so a comma in them is a decimal comma.
    parts = re.split("[x\u00d7*]", text.lower().replace(",", ".")) if count == 2 else text.split(",")
    try:
        numbers = [float(part) for part in parts]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise SettingsError(f"Cannot read '{text}': write it like {example}.")
    return numbers


def _number_or_word(text: str) -> float | str:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return text


def _pair(flag: str, *names: str) -> Callable[[str], dict[str, Any]]:
    return lambda text: dict(zip(names, _numbers(text, 2, flag), strict=True))


def _one(name: str, convert: Callable[[str], Any] = str) -> Callable[[str], dict[str, Any]]:
    return lambda text: {name: convert(text)}


def _grid(text: str) -> list[float]:
    return [int(n) if n.is_integer() else n for n in _numbers(text, 2, "--grid 8x6")]


def _rect(text: str) -> str | list[float]:
    word = text.lower().replace("center", "centre")
    return (
        word
        if word in ("fit", "centre")
        else _numbers(text, 4, "--stimulus-rect 160,90,960,540, fit or centre")
    )


def _channels(text: str) -> list[str | int]:
    return [int(part) if part.isdecimal() else part for part in map(str.strip, text.split(","))]


class Flag(NamedTuple):
    section: str
    metavar: str
    help: str
    values: Callable[[str], dict[str, Any]]
    also: str | None = None  # another section that takes the same values


FLAGS = {
    "screen": Flag(
        "screen", "WxH", "Resolution in pixels.", _pair("--screen 1280x720", "width_px", "height_px")
    ),
    "screen_size": Flag(
        "screen", "WxH", "Size in cm.", _pair("--screen-size 40x22.5", "width_cm", "height_cm")
    ),
    "distance": Flag("screen", "CM", "From the eyes to the screen.", _one("distance_cm", _number_or_word)),
    "field_of_view": Flag(
        "screen",
        "HxV",
        "Of a scene camera, in degrees.",
        _one("field_of_view_deg", lambda text: _numbers(text, 2, "--field-of-view 103x77")),
    ),
    "detector": Flag(
        "detector", "NAME", "adaptive (the default), ivt, idt, projection, mixture or mst.", _one("name")
    ),
    "fps": Flag("frames", "RATE", "The video's frames per second.", _one("fps", _number_or_word)),
    "video_start": Flag(
        "frames",
        "WHEN",
        "Seconds on the source's clock, first-sample or marker:TEXT.",
        _one("video_start", _number_or_word),
    ),
    "grid": Flag("frames", "CxR", "Columns x rows of the Gini grid (8x6).", _one("grid", _grid)),
    "video": Flag("stimulus", "FILE", "The video that was shown.", _one("video")),
    "image": Flag("stimulus", "FILE", "The image that was shown.", _one("image")),
    "stimulus_rect": Flag("stimulus", "WHERE", "X,Y,W,H on the screen, fit or centre.", _one("rect", _rect)),
    "time_column": Flag("table", "NAME", "The column of time stamps.", _one("time_column")),
    "x_column": Flag("table", "NAME", "The column of horizontal gaze.", _one("x_column")),
    "y_column": Flag("table", "NAME", "The column of vertical gaze.", _one("y_column")),
    "viewer_column": Flag("table", "NAME", "The column that tells viewers apart.", _one("viewer_column")),
    "stimulus_column": Flag("table", "NAME", "The column that tells stimuli apart.", _one("stimulus_column")),
    "time_unit": Flag("table", "UNIT", "s, ms, us or ns.", _one("time_unit")),
    "unit": Flag("table", "UNIT", "Of positions: px, fraction or deg.", _one("unit"), also="lsl"),
    "origin": Flag("table", "CORNER", "top-left, bottom-left or centre.", _one("origin"), also="lsl"),
    "eyes": Flag(
        "table", "WHICH", "average, strict (both or none), left or right.", _one("eyes"), also="lsl"
    ),
    "lsl_channels": Flag("lsl", "X,Y[,X,Y]", "Labels, or numbers from 0.", _one("channels", _channels)),
}


def with_settings(
    *sections: str, base: Path | None = None
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command --config and the flags of these sections (or of all), and pass it `settings`."""
    flags = {
        name: flag for name, flag in FLAGS.items() if {flag.section, flag.also} & {*sections} or not sections
    }

    def option(name: str, kind: Any, metavar: str, text: str, panel: str) -> inspect.Parameter:
        details = typer.Option(
            f"--{name.replace('_', '-')}", metavar=metavar, help=text, rich_help_panel=panel
        )
        keyword = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(name, keyword, default=None, annotation=Annotated[kind, details])

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def wrapper(config: Path | None = base, **arguments: Any) -> None:
            from streamgaze.cli.doubts import geometry_doubts
            from streamgaze.cli.terminal import tell
            from streamgaze.settings import load_settings

            tables: dict[str, dict[str, Any]] = {}
            for name, flag in flags.items():
                if (text := arguments.pop(name)) is not None:
                    for section in filter(None, (flag.section, flag.also)):
                        tables.setdefault(section, {}).update(flag.values(text))
            settings = load_settings(config, _recorded(arguments.get("sources")), **tables)
            for doubt in geometry_doubts(settings):
                tell(doubt)
            command(settings=settings, **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        added = [option(name, str | None, f.metavar, f.help, f.section.title()) for name, f in flags.items()]
        if base is None:
            added.insert(
                0, option("config", Path | None, "FILE.toml", "Settings. Flags overrule it.", "Options")
            )
        wrapper.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return wrapper

    return decorate


def _recorded(addresses: list[str] | None) -> dict[str, Any]:
    """The settings that a recording was made with. Its geometry comes with each of its viewers."""
    from streamgaze.record.reader import first_header

    header = first_header(addresses or ())
    kept = ("detector", "merger", "clusters", "stimulus", "frames", "areas", "auto_areas")
    return {name: header.settings.get(name) for name in kept} if header else {}


def parse_speed(text: str) -> float:
    speed = math.inf if text.lower() == "max" else _number_or_word(text.lower().removesuffix("x"))
    if isinstance(speed, str) or not speed > 0:
        raise SettingsError(f"--speed must be a positive number or max, not '{text}'.")
    return speed


Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE",
        help="Files, folders, lsl://[NAME], eyetribe://HOST[:PORT], mqtt://HOST[:PORT]/PREFIX or pointer://.",
        show_default=False,
    ),
]
Record = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Record here. Live sources go to a new file by default.")
]
NoRecord = Annotated[bool, typer.Option("--no-record", help="Do not record.")]
AsLive = Annotated[bool, typer.Option("--as-live", help="Give exactly what the feed of a recording sent.")]
Speed = Annotated[str, typer.Option(metavar="1|N|max", help="Replay speed.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The feed's port. 0 takes a free one.")]
Host = Annotated[str, typer.Option(help="Where to listen. Any address but loopback needs the printed token.")]
Origins = Annotated[list[str] | None, typer.Option(metavar="URL", help="Let pages from this site connect.")]
WaitForClient = Annotated[
    bool, typer.Option("--wait-for-client", help="Start when the first client connects.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]
