"""Messages as rows of numbers, which is how kernels hand them to Python."""

from math import trunc
from struct import Struct

from streamgaze.kernels import Floats, Record, inlined
from streamgaze.messages import (
    Blink,
    Fixation,
    FixationStart,
    Message,
    Pursuit,
    Saccade,
    SaccadeStart,
    Withdrawn,
)

# A row is the message's place in this table, and then its fields after `viewer`.
_MESSAGES: tuple[type[Message], ...] = (
    Fixation,
    Saccade,
    Pursuit,
    Blink,
    FixationStart,
    SaccadeStart,
    Withdrawn,
)
A_FIXATION, A_SACCADE, A_PURSUIT, A_BLINK, A_FIXATION_START, A_SACCADE_START, A_WITHDRAWAL = map(
    float, range(7)
)
_WIDTHS = [len(message.__struct_fields__) - len(message.__struct_defaults__) for message in _MESSAGES]
COLUMNS = max(_WIDTHS)
PER_SAMPLE = 4
_each_row = Struct(f"{COLUMNS}d").iter_unpack  # unlike `tolist`, it holds one row at a time


@inlined
def emit(s: Record, out: Floats, fields: tuple[float, ...]) -> None:
    for column, value in enumerate(fields):
        out[s.emitted, column] = value
    s.emitted += 1


def to_messages(viewer: str, rows: Floats) -> list[Message]:
    messages: list[Message] = []
    # Plain calls on named numbers take half the time of slicing and unpacking each row.
    for row in _each_row(rows.data):
        kind, number, a, b, c, d, e, f, g, h, i, j, k, m, n = row
        if kind == A_FIXATION:
            messages.append(Fixation(viewer, trunc(number), a, b, c, d, e, f, g))
        elif kind == A_SACCADE:
            messages.append(Saccade(viewer, trunc(number), a, b, c, d, e, f, g, h, i, j, k, m, n))
        else:
            messages.append(_MESSAGES[trunc(kind)](viewer, trunc(number), *row[2 : _WIDTHS[trunc(kind)]]))
    return messages
