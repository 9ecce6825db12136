"""The units of time and position: stated by the user or the column's name, plausible, or asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np
from msgspec.structs import replace

from streamgaze.device import Unit
from streamgaze.errors import SourceError
from streamgaze.recording import TableOptions, typical_step

from .columns import Column, Header, parse_name

if TYPE_CHECKING:
    from streamgaze.kernels import Floats

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_TIME_WORDS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
# Less than a factor of 1,000 apart, so that at most one unit fits.
SLOWEST_HZ, FASTEST_HZ = 4.0, 3000.0


def time_unit(column: Column, stated: str | None, t: Floats, notes: list[str]) -> str:
    """The unit of one viewer's stamps."""
    step = typical_step(t[:2048]) or typical_step(t)
    if not step:
        raise SourceError(f"the times in column {column.name!r} do not advance; check --time-column.")
    plausible = next((u for u, scale in PER_SECOND.items() if SLOWEST_HZ <= scale / step <= FASTEST_HZ), None)
    unit = stated or (column.unit if column.unit in PER_SECOND else None)
    if unit is None:
        is_t = parse_name(column.name)[0] == "t"
        if plausible is None or column.unit == "other":
            raise SourceError(
                f"column {column.name!r} advances by {step:.3g} a sample, which does not settle its unit; "
                "pass --time-unit s, ms, us or ns."
            )
        unit = plausible
        if not (is_t and unit == "s"):
            notes.append(
                f"Took {column.name!r} as {_TIME_WORDS[unit]}, the only unit that gives a plausible rate "
                f"({PER_SECOND[unit] / step:.4g} Hz); --time-unit sets another."
            )
    elif unit != plausible:
        notes.append(
            f"In {_TIME_WORDS[unit]}, {column.name!r} gives {PER_SECOND[unit] / step:.4g} Hz, "
            "which is unusual for an eye tracker; check --time-unit."
        )
    steps = np.diff(t[:8192])
    forward = steps[steps > 0]
    if 0 < len(forward) < np.count_nonzero(steps == 0) and forward.min() >= 0.5 * PER_SECOND[unit]:
        raise SourceError(
            f"the times in column {column.name!r} are rounded to {forward.min() / PER_SECOND[unit]:g} s, "
            "too coarse to tell samples apart; export them again with all their digits."
        )
    return unit


def stated_by_vendor(header: Header, options: TableOptions) -> TableOptions:
    """The options, completed by what the profile knows of the columns that the user did not choose."""
    profile = header.profile
    if not options.time_column:
        options = replace(options, time_unit=options.time_unit or profile.time_unit)
    chosen = options.x_column or options.y_column
    if profile.signature and not chosen:
        options = replace(options, unit=options.unit or profile.unit, origin=options.origin or profile.origin)
    return options


def position_unit(x: Column, y: Column, options: TableOptions, points: Floats, notes: list[str]) -> Unit:
    """The unit of a file's positions, given an even selection of them as rows of x and y."""
    points = points[:, np.isfinite(points).all(axis=0)]
    zero = ~points.any(axis=0)
    if np.count_nonzero(zero) > max(1, 0.01 * zero.size):
        notes.append(
            f"About {zero.mean():.0%} of positions are (0, 0); if that means lost, empty those cells."
        )
    points = points[:, ~zero]
    named = {column.unit for column in (x, y)} - {None}
    if not options.unit and (len(named) > 1 or named - {"px", "fraction", "deg"}):
        raise SourceError(
            f"columns {x.name!r} and {y.name!r} are not both in pixels, fractions or degrees; "
            "convert them, or pass --unit px, fraction or deg."
        )
    unit = options.unit or x.unit or y.unit or _plausible_position_unit(points, notes)
    largest = {"px": 30_000, "fraction": 5, "deg": 180}[unit]
    if (share := (np.abs(points) > largest).any(axis=0).mean() if points.size else 0) > 0.01:
        notes.append(
            f"About {share:.0%} of positions are beyond {largest:,} {unit}, far off any screen; "
            "check --unit, the decimal marks and how the file marks lost samples."
        )
    if options.origin is None:
        if unit == "deg":
            notes.append(
                "Took degrees from the screen's centre with y down; --origin centre makes y point up."
            )
        elif unit == "fraction":
            notes.append("Took fractions from the top left; pass --origin bottom-left if y points up.")
        elif points.size and (points < 0).any(axis=0).mean() > 0.3:
            notes.append(
                "Many positions are negative; pass --origin centre if (0, 0) is the screen's centre."
            )
    return cast(Unit, unit)


def _plausible_position_unit(points: Floats, notes: list[str]) -> Unit:
    if not points.size or (np.abs(points) <= 100).all(axis=0).mean() < 0.8:
        return "px"
    if ((points >= -0.1) & (points <= 1.1)).all(axis=0).mean() >= 0.8:
        notes.append("Took positions as fractions of the screen, as they lie in 0 to 1; --unit sets another.")
        return "fraction"
    if points.shape[1] < 50 and points.min() >= 0:
        notes.append("Took the few, small positions as pixels; --unit sets another unit.")
        return "px"
    raise SourceError(
        "its positions are so small that they may be degrees or fractions rather than pixels; "
        "pass --unit px, fraction or deg."
    )
