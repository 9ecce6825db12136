"""All settings, their limits, and reading them from TOML with flags on top."""

import difflib
import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, field

from streamgaze import __version__
from streamgaze.areas.options import Areas, AutoAreaSettings, check_together
from streamgaze.detect.options import DEFAULT_DETECTOR, DETECTORS, AnyDetectorOptions
from streamgaze.device import Eyes, Origin, Unit
from streamgaze.errors import SettingsError
from streamgaze.recording import TableOptions
from streamgaze.saccades.options import ClusterSettings, MergerSettings
from streamgaze.screen import Positive, ScreenSettings

Cells = Annotated[int, Meta(ge=1, le=1000)]
Rect = tuple[float, float, Positive, Positive]
_Struct = TypeVar("_Struct")
_BACKSLASHES = " Put a path that has backslashes in single quotes."
_TYPE_WORDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class LslSettings(_Section, frozen=True):
    """How to read an LSL stream, where its description does not say or is wrong."""

    # Labels or numbers from 0: x and y, or left x, left y, right x, right y.
    channels: tuple[str | int, ...] | None = None
    valid_channels: tuple[str | int, ...] | None = None  # one for each x and y
    min_confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    lost_value: float | None = None
    unit: Unit | None = None
    origin: Origin | None = None
    eyes: Eyes | None = None


class ViewerSettings(ScreenSettings, frozen=True):
    """What differs for one viewer."""

    name: Annotated[str, Meta(min_length=1, max_length=200)] | None = None
    lsl: LslSettings | None = None


class FrameSettings(_Section, frozen=True):
    fps: Annotated[float, Meta(gt=0, le=1000)] | None = None
    video_start: float | str | None = None
    grid: tuple[Cells, Cells] = (8, 6)
    quorum: Annotated[float, Meta(ge=0, le=1)] = 0.8
    bvcea_k: Positive = 1.0

    def __post_init__(self) -> None:
        start = self.video_start
        named = isinstance(start, str) and re.fullmatch("first-sample|marker:.+", start)
        if not (start is None or named or (isinstance(start, float | int) and math.isfinite(start))):
            raise ValueError(f"video_start must be seconds, first-sample or marker:TEXT, not {start!r}")


class StimulusSettings(_Section, frozen=True):
    video: str | None = None
    image: str | None = None
    rect: Rect | Literal["fit", "centre"] | None = None

    def __post_init__(self) -> None:
        if self.video and self.image:
            raise ValueError("give a video or an image, not both")
        if isinstance(self.rect, tuple) and not math.isfinite(sum(self.rect)):
            raise ValueError("rect must be four finite numbers")


class Settings(_Section, frozen=True):
    """Everything that affects a result."""

    version: str = __version__
    screen: ScreenSettings = ScreenSettings()
    table: TableOptions = field(default_factory=TableOptions)
    detector: AnyDetectorOptions = DETECTORS[DEFAULT_DETECTOR]()
    merger: MergerSettings = MergerSettings()
    clusters: ClusterSettings = ClusterSettings()
    stimulus: StimulusSettings = StimulusSettings()
    frames: FrameSettings = FrameSettings()
    lsl: LslSettings = LslSettings()
    viewers: dict[str, ViewerSettings] = {}
    areas: Areas = ()
    auto_areas: AutoAreaSettings = AutoAreaSettings()

    def __post_init__(self) -> None:
        check_together(self.areas)

    def viewer(self, name: str) -> ViewerSettings:
        """The settings of a viewer, by the source's name for them or by their alias."""
        aliased = (own for own in self.viewers.values() if own.name == name)
        return self.viewers.get(name) or next(aliased, ViewerSettings())

    def require_geometry(self, source: str, stated: ScreenSettings = ScreenSettings()) -> None:  # noqa: B008
        """Refuse at the start what would leave every viewer of a live source without results."""
        if not self.viewers and not self.screen.field_of_view_deg:
            stated.under(self.screen).complete(source)

    def as_tables(self) -> dict[str, Any]:
        tables: dict[str, Any] = msgspec.to_builtins(self)
        return tables

    def as_toml(self) -> bytes:
        tables = _without_none(self.as_tables())
        for name in tables["stimulus"].keys() & {"video", "image"}:
            tables["stimulus"][name] = str(Path(tables["stimulus"][name]).resolve())
        return msgspec.toml.encode(tables)


def load_settings(
    config: str | Path | None = None, base: Mapping[str, Any] | None = None, **sections: Mapping[str, Any]
) -> Settings:
    """Settings from `base`, a TOML file and `sections`, each on top of the last. None changes nothing."""
    tables = _without_none(base or {})
    layers = (_read_toml(Path(config)) if config else {}, _without_none(sections))
    for name, section in (item for layer in layers for item in layer.items()):
        below = tables.setdefault(name, section)
        if not isinstance(section, dict):
            tables[name] = section
        elif isinstance(below, dict) and below is not section:
            if name == "detector" and below.get("name") not in (None, section.get("name", below.get("name"))):
                below.clear()  # those values belong to the other detector
            if name == "stimulus" and section.keys() & {"video", "image"}:
                below.pop("video", None)
                below.pop("image", None)
            below.update(section)
    chosen = tables.setdefault("detector", {})
    if not isinstance(chosen, dict):
        raise SettingsError(f'Write the detector as a table: a line [detector], then name = "{chosen}".')
    tables["detector"] = msgspec.to_builtins(detector_options(chosen.pop("name", DEFAULT_DETECTOR), chosen))
    return checked({**tables, "version": __version__}, Settings)


def detector_options(name: object, settings: Mapping[str, Any]) -> AnyDetectorOptions:
    if not isinstance(name, str) or name.lower() not in DETECTORS:
        raise SettingsError(f"There is no detector '{name}': {_suggest(str(name), DETECTORS)}")
    # Notebooks pass NumPy scalars.
    plain = {key: value.item() if hasattr(value, "item") else value for key, value in settings.items()}
    return checked(plain, DETECTORS[name.lower()], "detector")


def checked(values: Mapping[str, Any], kind: type[_Struct], section: str = "") -> _Struct:
    """Validate, and put any complaint as one sentence."""
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        complaint, _, path = str(error).partition(" - at `$.")
        place = ".".join(filter(None, (section, path.rstrip("`"))))
        if unknown := re.fullmatch("Object contains unknown field `(.*)`", complaint, re.DOTALL):
            owner: Any = _type_at(kind, path.rstrip("`")).cls
            name = ".".join(filter(None, (place, unknown[1])))
            raise SettingsError(
                f"There is no setting '{name}': {_suggest(unknown[1], owner.__struct_fields__)}"
            ) from None
        if complaint.startswith("Invalid enum value"):
            complaint = f"choose from {', '.join(_choices(kind, path.rstrip('`')))}"
        complaint = re.sub(r"`([\w |]+)`", _in_plain_words, complaint)
        raise SettingsError(
            f"The setting '{place or kind.__name__.lower()}' is wrong: {complaint[0].lower()}{complaint[1:]}."
        ) from None


def _in_plain_words(types: re.Match[str]) -> str:
    return " or ".join(_TYPE_WORDS.get(name, name) for name in types[1].split(" | ") if name != "null")


def _type_at(kind: type, path: str) -> Any:
    info: Any = msgspec.inspect.type_info(kind)
    for name in filter(None, re.sub(r"\[.*?\]", "", path).split(".")):
        info = next(field.type for field in info.fields if field.name == name)
        info = getattr(info, "value_type", getattr(info, "item_type", info))
        info = next((member for member in getattr(info, "types", ()) if hasattr(member, "fields")), info)
    return info


def _choices(kind: type, path: str) -> list[str]:
    info = _type_at(kind, path)
    return [value for member in getattr(info, "types", [info]) for value in getattr(member, "values", ())]


def _suggest(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name.lower(), list(known), n=1)
    return f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(known)}."


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        hint = _BACKSLASHES if re.search(r"hex value|Unescaped '\\'", str(error)) else ""
        raise SettingsError(f"The settings file {path} is not valid UTF-8 TOML: {error}.{hint}") from None
    stimulus = tables.get("stimulus")
    for name in ("video", "image"):
        if isinstance(stimulus, dict) and isinstance(stimulus.get(name), str):
            if re.search(r"[\b\t\n\f\r]", stimulus[name]):
                raise SettingsError(f"The {name} in {path} reads as {stimulus[name]!r}.{_BACKSLASHES}")
            stimulus[name] = str(path.resolve().parent / stimulus[name])
    return tables


def _without_none(tables: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _without_none(value) if isinstance(value, Mapping) else value
        for name, value in tables.items()
        if value is not None
    }
