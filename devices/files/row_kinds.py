"""Which rows of a table are samples, and which carry a marker."""

from collections.abc import Callable

import polars as pl

from .cells import LOST_WORDS, trimmed
from .profiles import POSITIONS, Profile


def sorted_out(table: pl.DataFrame, profile: Profile, count: Callable[[str, int, int], None]) -> pl.DataFrame:
    """The table with one `marker` column if it has any text, and a `sample` flag if rows can be others."""
    texts = [role for role in table.columns if role.startswith("marker:") or role == "message"]
    if texts:
        cells = (pl.when(~trimmed(r).str.to_lowercase().is_in(LOST_WORDS)).then(trimmed(r)) for r in texts)
        joined = pl.concat_str(cells, separator=" ", ignore_nulls=True)
        table = table.with_columns(marker=pl.when(joined != "").then(joined))
    positions = [role for role in POSITIONS if role in table.columns]
    if role := next((role for role in profile.is_sample if role in table.columns), None):
        is_sample = profile.is_sample[role](trimmed(role))
        if role.endswith("_valid"):  # only one eye may have been recorded
            flags = [flag for flag in ("left_valid", "right_valid") if flag in table.columns]
            is_sample = pl.any_horizontal(profile.is_sample[flag](trimmed(flag)) for flag in flags)
    elif "message" in texts:
        is_sample = pl.col("message").is_null()
    elif profile.is_sample and texts:
        is_sample = pl.col("marker").is_null() | (trimmed(positions[0]) != "")
    else:
        return table
    table = table.with_columns(sample=is_sample)
    unwanted = ~pl.col("sample") & (pl.col("marker").is_null() if texts else True)
    others = table.select("line", positions[0], unwanted=unwanted).filter("unwanted")
    if len(placed := others.filter(trimmed(positions[0]).str.contains("[1-9]"))):
        count("Left out a position in a row that is not marked as a sample", placed["line"][0], len(placed))
    table = table.filter(~unwanted)
    return table.with_columns(pl.when("sample").then(role).alias(role) for role in positions)
