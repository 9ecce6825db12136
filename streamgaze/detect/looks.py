"""Measure the fixation or pursuit that is under way, sample by sample."""

import math

from streamgaze.detect.output import A_FIXATION, A_FIXATION_START, A_PURSUIT, emit
from streamgaze.detect.samples import MEASURED, OTHER, PURSUIT
from streamgaze.kernels import Floats, Record, inlined, streaming_kernel

FLOATS = "onset first_x first_y first_h first_v sum_x sum_y sum_h sum_v sum_squares step_squares "
INTS = "look id count steps "
FLAGS = "notices noticed "


@streaming_kernel
def begin(s: Record, row: Record, number: float) -> None:
    s.look, s.noticed = row.label, row.label == PURSUIT
    s.id, s.onset = number, row.t
    s.first_x, s.first_y, s.first_h, s.first_v = row.x, row.y, row.h, row.v
    s.sum_x = s.sum_y = s.sum_h = s.sum_v = s.sum_squares = s.step_squares = 0.0
    s.count = s.steps = 0


@inlined
def add(s: Record, row: Record, before: Record) -> None:
    if s.count and before.kind == MEASURED:
        s.step_squares += (row.h - before.h) ** 2 + (row.v - before.v) ** 2
        s.steps += 1
    h, v = row.h - s.first_h, row.v - s.first_v
    s.sum_x += row.x - s.first_x
    s.sum_y += row.y - s.first_y
    s.sum_h += h
    s.sum_v += v
    s.sum_squares += h * h + v * v
    s.count += 1


@inlined
def _centre(s: Record) -> tuple[float, float]:
    return s.first_x + s.sum_x / max(s.count, 1), s.first_y + s.sum_y / max(s.count, 1)


@streaming_kernel
def notice(s: Record, out: Floats) -> None:
    s.noticed = True
    if s.notices:
        x, y = _centre(s)
        emit(s, out, (A_FIXATION_START, float(s.id), s.onset, x, y))


@streaming_kernel
def end(s: Record, last: Record, out: Floats) -> None:
    if not s.noticed:
        notice(s, out)
    x, y = _centre(s)
    event = (float(s.id), s.onset, last.t, last.t - s.onset, x, y)
    if s.look == PURSUIT:
        amplitude = math.hypot(last.h - s.first_h, last.v - s.first_v)
        direction = math.degrees(math.atan2(s.first_y - last.y, last.x - s.first_x))
        path = (
            s.first_x,
            s.first_y,
            last.x,
            last.y,
            amplitude,
            direction,
            amplitude / max(last.t - s.onset, 1e-3),
        )
        emit(s, out, (A_PURSUIT,) + event + path)  # noqa: RUF005
    else:
        count = max(s.count, 1)
        sd = math.sqrt(max(s.sum_squares / count - (s.sum_h**2 + s.sum_v**2) / count**2, 0.0))
        emit(s, out, (A_FIXATION,) + event + (sd, math.sqrt(s.step_squares / max(s.steps, 1))))  # noqa: RUF005
    s.look = OTHER
