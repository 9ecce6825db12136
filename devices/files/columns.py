"""Which row of a table is its header, and which columns hold time, position and the viewer."""

import csv
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

from streamgaze.errors import NotARecordingError, SourceError
from streamgaze.recording import TableOptions

from .profiles import PLAIN_TABLE, POSITIONS, SIDES, Profile
from .vendors import VENDORS

MEASURES = ("time", "fine_time", *POSITIONS)
MAX_TITLE_LINES = 200
MAX_COLUMNS = 2000
SEPARATORS = ",\t;|"

_UNIT_WORDS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs millis millisecond milliseconds",
    "us": "us μs usec micros microsecond microseconds",
    "ns": "ns nsec nanos nanosecond nanoseconds",
    "px": "px pix pixel pixels",
    "fraction": "fraction frac norm normalised normalized",
    "deg": "deg degs degree degrees dva °",
    "other": "mm cm m rad radians percent pct % min minutes",
}
_UNITS = {word: unit for unit, words in _UNIT_WORDS.items() for word in words.split()}


@dataclass(frozen=True)
class Column:
    index: int
    name: str
    unit: str | None


@dataclass(frozen=True)
class Header:
    """A table's header row and what was understood of it. `columns` is keyed by role."""

    profile: Profile
    line: int
    separator: str
    cells: list[str]
    columns: dict[str, Column]
    notes: list[str]

    @property
    def position(self) -> tuple[Column, Column]:
        """The first pair of x and y columns."""
        side = next(side for side in SIDES if side + "x" in self.columns)
        return self.columns[side + "x"], self.columns[side + "y"]

    @property
    def scene(self) -> bool:
        return _has(self.cells, self.profile.scene)


def split_cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return []


def find_header(lines: list[str], options: TableOptions) -> Header:
    """The first of a file's opening lines that names a time, an x and a y column."""
    closest: tuple[int, list[str], list[str]] = (0, [], ["time", "x", "y"])
    for number, line in enumerate(lines, 1):
        for separator in (mark for mark in SEPARATORS if mark in line):
            cells = split_cells(line, separator)
            for profile in (*(vendor for vendor in VENDORS if _fits(cells, vendor)), PLAIN_TABLE):
                found = _roles(cells, profile, options)
                per_eye = "left_x" in found or "right_x" in found
                missing = [role for role in ("time", *(() if per_eye else "xy")) if role not in found]
                if missing and profile is PLAIN_TABLE and (not closest[1] or 3 - len(missing) > closest[0]):
                    closest = (3 - len(missing), cells, missing)
                elif not missing and not _is_remark(line, lines[number:], separator, len(cells)):
                    header = _header(profile, number, separator, cells, found, options)
                    return _with_units_row(header, lines[number : number + 1])
    _, cells, missing = closest
    if not cells or any("\0" in line for line in lines[:20]):
        raise NotARecordingError("it is not a table with columns for time, x and y.")
    # Half a position, or a long run of positions that are not events, is a recording with a misnamed column.
    untimed = (
        missing == ["time"] and len(lines) > 50 and not re.search("(?i)onset|start|dur", " ".join(cells))
    )
    refusal = SourceError if untimed or missing in (["x"], ["y"]) else NotARecordingError
    wanted = " or ".join(repr(getattr(options, f"{role}_column") or role).strip("'") for role in missing)
    flags = ", ".join(f"--{role}-column" for role in missing)
    raise refusal(f"it has no {wanted} column among {listed(cells)}; name the right ones with {flags}.")


def _has(cells: list[str], pattern: str) -> bool:
    return bool(pattern) and any(map(re.compile(pattern).fullmatch, map(name_key, cells)))


def _fits(cells: list[str], vendor: Profile) -> bool:
    own_x = (pattern for side in SIDES for pattern in vendor.names.get(side + "x", []))
    return _has(cells, vendor.signature) and _has(cells, "|".join(own_x))


def _roles(cells: list[str], profile: Profile, options: TableOptions) -> dict[str, list[tuple[int, Column]]]:
    """The candidates for each role that has some. Half a position counts only if there is no whole one."""
    roles = dict.fromkeys([*profile.names, "x", "y", "viewer", "stimulus"])
    found = {role: ranked for role in roles if (ranked := _candidates(cells, role, profile, options))}
    whole = [side for side in SIDES if side + "x" in found and side + "y" in found]
    kept = whole or [""]
    if options.x_column or options.y_column:  # A vendor's eye, chosen by name, keeps its own marks of loss.
        chosen = [found[axis][0][1] for axis in "xy" if axis in found]
        eyes = [side for side in whole if side and chosen == [found[side + axis][0][1] for axis in "xy"]]
        kept = eyes if eyes and profile.signature else [""]
    unused = {side + axis for side in SIDES if side not in kept for axis in "xy"}
    if options.time_column:
        unused.add("fine_time")
    return {role: ranked for role, ranked in found.items() if role not in unused}


def _with_units_row(header: Header, following: list[str]) -> Header:
    """The header extended by the next line, if that gives units where a row has its numbers."""
    cells = dict(enumerate(split_cells("".join(following), header.separator)))
    measured = {role: header.columns[role] for role in MEASURES if role in header.columns}
    words = {role: cells.get(column.index, "") for role, column in measured.items()}
    units = {role: parse_name(word)[2] for role, word in words.items()}
    if not any(units.values()) or re.search(r"\d", "".join(words.values())):
        return header
    stated = {role: replace(column, unit=units[role] or column.unit) for role, column in measured.items()}
    return replace(header, line=header.line + 1, columns=header.columns | stated)


def _is_remark(line: str, following: list[str], separator: str, width: int) -> bool:
    """Whether a comment only mentions the columns. NumPy writes the real header as a comment."""
    if not line.startswith("#"):
        return False
    row = next((row for row in following if row.strip() and not row.startswith("#")), "")
    cells = split_cells(row, separator)
    return bool(row) and (len(cells) != width or not any(cell[-1:].isdigit() for cell in cells))


def _header(
    profile: Profile,
    line: int,
    separator: str,
    cells: list[str],
    found: dict[str, list[tuple[int, Column]]],
    options: TableOptions,
) -> Header:
    if len(cells) > MAX_COLUMNS:
        raise SourceError(f"it has {len(cells):,} columns, and the limit is {MAX_COLUMNS:,}.")
    if profile.refusal:
        raise NotARecordingError(profile.refusal)
    for role in ("viewer", "stimulus"):
        if (chosen := getattr(options, f"{role}_column")) and role not in found:
            raise SourceError(f"it has no column {chosen!r} among {listed(cells)}; correct --{role}-column.")
    columns: dict[str, Column] = {}
    notes = [profile.remark] if profile.remark else []
    for role, ranked in found.items():
        (rank, best), *others = ranked
        if role == "marker":
            columns |= {f"marker:{column.index}": column for _, column in ranked}
            continue
        flag = role[-1] if role in POSITIONS else role
        if not hasattr(options, f"{flag}_column") or (profile.signature and others and others[0][0] > rank):
            others = []
        if others and others[0][0] == rank and others[0][1].unit == best.unit:
            raise SourceError(
                f"both {best.name!r} and {others[0][1].name!r} could be the {role} column; "
                f"give them different names and choose one with --{flag}-column."
            )
        if others:
            rivals = listed([column.name for _, column in others])
            notes.append(f"Took {best.name!r} as {role}, not {rivals}; --{flag}-column chooses another.")
        columns[role] = best
    distinct = [column.index for role, column in columns.items() if role in (*MEASURES, "viewer")]
    if len(set(distinct)) < len(distinct):
        raise SourceError("one column is named for two roles; correct the --...-column options.")
    return Header(profile, line, separator, cells, columns, notes)


def _candidates(
    cells: list[str], role: str, profile: Profile, options: TableOptions
) -> list[tuple[int, Column]]:
    """The columns that could fill a role, each with its rank, best first."""
    chosen, usual = getattr(options, f"{role}_column", None), profile.names.get(role, [])
    ranked = []
    for index, cell in enumerate(cells):
        whole, bare, unit = parse_name(cell)
        if chosen:
            wanted = parse_name(chosen)[0]
            matches = [cell == chosen, whole == wanted, bare == wanted]
            if any(matches):
                ranked.append((matches.index(True), Column(index, cell, unit)))
        elif profile.signature:
            fits = [rank for rank, pattern in enumerate(usual) if re.fullmatch(pattern, name_key(cell))]
            ranked += [(rank, Column(index, cell, unit)) for rank in fits[:1]]
        elif bare in usual:
            ranked.append((usual.index(bare), Column(index, cell, unit)))
    ranked.sort(key=lambda entry: (entry[0], entry[1].unit not in (options.unit or "px", options.time_unit)))
    return [entry for entry in ranked if entry[0] == ranked[0][0]] if chosen else ranked


def name_key(name: str) -> str:
    return parse_name(name)[0]


@lru_cache(maxsize=4096)
def parse_name(name: str) -> tuple[str, str, str | None]:
    """A name's letters and digits, the same without its unit or a remark in brackets, and the unit."""
    name = unicodedata.normalize("NFKC", name[:200])
    words = _words(name)
    unit = next((_UNITS[word] for word in reversed(words) if word in _UNITS), None)
    outside = _words(re.sub(r"[(\[](?![xyXY][)\]])[^)\]]*[)\]]", " ", name))
    bare = [word for word in outside if word not in _UNITS and word not in ("in", "utc")] or outside
    return "".join(words), "".join(bare), unit


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W_]+|[°%]", spaced.casefold())


def listed(names: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) + (" and more" if len(names) > 12 else "")
