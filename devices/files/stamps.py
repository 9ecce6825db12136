"""Date-times and clock times as seconds."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from .cells import refuse_first

if TYPE_CHECKING:
    from streamgaze.kernels import Floats

MAX_DATES_PER_BLOCK = 5000
_CLOCK = (
    r"(?i)^(?<date>.*?)(?:(?<hour>\d{1,2}):)?(?<minute>\d{1,2}):(?<second>\d\d)(?:[.,:](?<part>\d+))?"
    r"\s*(?:(?<half>[ap])\.?m\b\.?)?(?<rest>.*)$"
)
_NO_DATE = datetime(1970, 1, 1)


class StampReader:
    """Reads one file's stamps as seconds since 1970, or since midnight where the date is absent or unclear.

    The clock part is read for all rows at once; the few distinct dates and zones go to dateutil.
    """

    def __init__(self, notes: list[str]) -> None:
        self._notes = notes
        self._day_first: bool | None = None
        self._undated = False
        self._period_s = 86_400.0
        self._last: dict[str, float] = {}

    def read(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        parts = cells.str.normalize("NFKC").str.extract_groups(_CLOCK).struct.unnest()
        hour, minute, second = (
            pl.col(name).cast(float, strict=False) for name in ("hour", "minute", "second")
        )
        after_noon = (pl.col("half").str.to_lowercase() == "p").cast(float)
        hour = pl.coalesce(hour % 12 + 12 * after_noon, hour, 0)
        fraction = ("0." + pl.col("part")).cast(float, strict=False).fill_null(0)
        clock, days = parts.select(
            clock=pl.when(second <= 60).then(hour * 3600 + minute * 60 + second + fraction),
            day=pl.col("date") + "00:00:00" + pl.col("rest"),
        )
        distinct = days.drop_nulls().unique(maintain_order=True).head(MAX_DATES_PER_BLOCK).to_list()
        if self._day_first is None and distinct:
            self._settle_dates(distinct)
            if parts["hour"].null_count() == len(parts):
                self._period_s = 3600.0
        midnights = {day: self._midnight(day) for day in distinct}
        seconds = clock + days.replace_strict(midnights, default=None, return_dtype=pl.Float64)
        bad = seconds.is_null() & cells.is_not_null()
        refuse_first(bad, cells, lines, "which is not a time like 14:03:07.250 or 2024-03-28 14:03:07.250")
        return seconds

    def past_midnight(self, viewer: str, t: Floats) -> Floats:
        """One viewer's next stamps, counting on where a clock without a date starts again."""
        if not self._undated:
            return t
        t = np.unwrap(np.concatenate(([self._last.get(viewer, t[0])], t)), period=self._period_s)[1:]
        self._last[viewer] = t[-1]
        return t

    def _settle_dates(self, days: list[str]) -> None:
        numeric = [match for day in days if (match := re.match(r"\D*(\d\d?)([-/.]) ?(\d\d?)\2", day))]
        self._day_first = any(match[2] == "." or int(match[1]) > 12 for match in numeric)
        self._undated = days[0].startswith("00:00:00") and not re.search(r"[/.]|-.*-|, ", days[0])
        either_way = not self._day_first and all(int(match[3]) <= 12 for match in numeric)
        short_year = not re.search(r"(?<![+\d-])\d{4}|-\d{4}\b.*:", days[0])
        if numeric and (either_way or short_year):
            self._undated = True
            self._notes.append(
                f"The date {days[0].partition('00:00:00')[0].strip()} does not show which is day and "
                "which is month, so times count from the first day's midnight."
            )

    def _midnight(self, day: str) -> float | None:
        from dateutil import parser

        # dateutil reads UTC+2 as POSIX does, with the sign reversed.
        day = re.sub(r"(UTC|GMT)(?=[+-])", "", re.sub("[年月]", "-", day).replace("日", " "))
        try:
            moment = parser.parse(
                day, default=_NO_DATE, dayfirst=bool(self._day_first), tzinfos=lambda _, offset: offset or 0
            )
            moment = moment.replace(tzinfo=moment.tzinfo or UTC)
            return (moment.replace(1970, 1, 1) if self._undated else moment).timestamp()
        except (ValueError, OverflowError):
            return None
