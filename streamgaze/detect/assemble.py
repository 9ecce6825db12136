"""The last stage: turn labelled rows into fixations, the saccades between them, and blinks."""

import math
from math import trunc

import numpy as np
from numpy.typing import NDArray

from streamgaze.detect.options import DetectorOptions
from streamgaze.detect.samples import BLINK, END, FILLED, FIXATION, LOST, MEASURED, SACCADE, SLACK_S
from streamgaze.kernels import Floats, Record, Records, inlined, layout, state, streaming_kernel
from streamgaze.messages import Blink, Fixation, FixationStart, Message, Saccade

Labels = NDArray[np.int8]

NOTICE_AFTER_S = 0.04  # the early notice gives the mean position of this much of the fixation
MAX_MISSING_S = 0.02  # with more than this missing, a move between fixations may be the lid's
VELOCITY_SPAN_S = 0.006  # peak velocity is taken over at least this, or noise would set it at high rates

# A row of output is the message's place in this table, and then its fields after `viewer`.
_MESSAGES: tuple[type[Message], ...] = (FixationStart, Fixation, Saccade, Blink)
_FIXATION_START, _FIXATION, _SACCADE, _BLINK = range(len(_MESSAGES))
OUT_COLUMNS = max(len(message.__struct_fields__) for message in _MESSAGES)
OUT_PER_ROW = 4

_STATE = layout(
    floats="max_saccade max_blink onset first_x first_y first_h first_v "
    "sum_x sum_y sum_h sum_v sum_squares step_squares left_t left_x left_y lost_from longest_loss",
    ints="next ids id count steps left_row left_index emitted",
    flags="notices fixating noticed linked in_loss",
)


def assembler_state(options: DetectorOptions) -> Records:
    return state(
        _STATE,
        max_saccade=options.max_saccade_s + SLACK_S,
        max_blink=options.max_blink_s + SLACK_S,
    )


def to_messages(viewer: str, rows: Floats) -> list[Message]:
    messages: list[Message] = []
    # Plain calls on named numbers take half the time of slicing and unpacking each row.
    for kind, number, a, b, c, d, e, f, g, h, i, j, k, m in rows.tolist():
        if kind == _FIXATION:
            messages.append(Fixation(viewer, trunc(number), a, b, c, d, e, f, g))
        elif kind == _SACCADE:
            messages.append(Saccade(viewer, trunc(number), a, b, c, d, e, f, g, h, i, j, k, m))
        else:
            build = _MESSAGES[trunc(kind)]
            messages.append(
                build(viewer, trunc(number), *(a, b, c, d, e)[: len(build.__struct_fields__) - 2])
            )
    return messages


@streaming_kernel
def assemble(
    ring: Records, states: Records, labelled: int, out: Floats, labels: Labels, notices: bool
) -> tuple[int, int, int, bool]:
    """Read rows up to `labelled` or through an END, and fill in `labels` by input position unless it is empty.

    Returns the next row to read, the number of rows put in `out`, the oldest row needed again, and whether
    a saccade may still lead on from the latest fixation.
    """
    s = states[0]
    mask = len(ring) - 1
    s.emitted, s.notices = 0, notices
    for now in range(s.next, labelled):
        row = ring[now & mask]
        if s.fixating and (row.label != FIXATION or row.starts):
            _end_fixation(s, ring[(now - 1) & mask], out)
            s.linked, s.left_row = True, now - 1
        if s.linked and (row.kind > FILLED or row.t - ring[s.left_row & mask].t > s.max_saccade):
            s.linked = False
        if s.in_loss or row.kind > FILLED:
            _follow_loss(ring, s, now, out, labels)
            if row.kind == END:
                labelled = now + 1
                break
        if row.label == FIXATION:
            if not s.fixating:
                if s.linked:
                    _saccade(ring, s, now, out, labels)
                _begin_fixation(s, row)
            if row.kind == MEASURED:
                _add(s, row, ring[(now - 1) & mask])
                if len(labels):
                    labels[row.index] = FIXATION
            if not s.noticed and row.t - s.onset >= NOTICE_AFTER_S:
                _notice(s, out)
    s.next = labelled
    return labelled, s.emitted, s.left_row if s.linked else max(labelled - 1, 0), s.linked or s.fixating


@inlined
def _emit(s: Record, out: Floats, fields: tuple[float, ...]) -> None:
    for column, value in enumerate(fields):
        out[s.emitted, column] = value
    s.emitted += 1


@inlined
def _new_id(s: Record) -> float:
    s.ids += 1
    return float(s.ids - 1)


@streaming_kernel
def _begin_fixation(s: Record, row: Record) -> None:
    s.fixating, s.noticed, s.linked = True, False, False
    s.id, s.onset = _new_id(s), row.t
    s.first_x, s.first_y, s.first_h, s.first_v = row.x, row.y, row.h, row.v
    s.sum_x = s.sum_y = s.sum_h = s.sum_v = s.sum_squares = s.step_squares = 0.0
    s.count = s.steps = 0


@inlined
def _add(s: Record, row: Record, before: Record) -> None:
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
def _notice(s: Record, out: Floats) -> None:
    s.noticed = True
    if s.notices:
        x, y = _centre(s)
        _emit(s, out, (float(_FIXATION_START), float(s.id), s.onset, x, y))


@streaming_kernel
def _end_fixation(s: Record, last: Record, out: Floats) -> None:
    if not s.noticed:
        _notice(s, out)
    s.fixating = False
    count = max(s.count, 1)
    sd = math.sqrt(max(s.sum_squares / count - (s.sum_h**2 + s.sum_v**2) / count**2, 0.0))
    rms = math.sqrt(s.step_squares / max(s.steps, 1))
    x, y = _centre(s)
    _emit(s, out, (float(_FIXATION), float(s.id), s.onset, last.t, last.t - s.onset, x, y, sd, rms))


@streaming_kernel
def _saccade(ring: Records, s: Record, landed: int, out: Floats, labels: Labels) -> None:
    """Emit the move from the last row of one fixation to the first of the next, unless it went unseen."""
    mask = len(ring) - 1
    start, end = ring[s.left_row & mask], ring[landed & mask]
    missing = fastest = 0.0
    behind = s.left_row
    for now in range(s.left_row + 1, landed + 1):
        row = ring[now & mask]
        step = row.t - ring[(now - 1) & mask].t
        if row.kind == FILLED:
            missing += step
        elif step > 1.75 * row.interval:
            missing += step - row.interval
        while row.t - ring[(behind + 1) & mask].t >= VELOCITY_SPAN_S - SLACK_S:
            behind += 1
        earlier = ring[behind & mask]
        if row.t - earlier.t >= VELOCITY_SPAN_S - SLACK_S or (now == landed and row.t > earlier.t):
            fastest = max(
                fastest, ((row.h - earlier.h) ** 2 + (row.v - earlier.v) ** 2) / (row.t - earlier.t) ** 2
            )
    if missing > MAX_MISSING_S + SLACK_S:
        return
    amplitude = math.sqrt((end.h - start.h) ** 2 + (end.v - start.v) ** 2)
    direction = math.degrees(math.atan2(start.y - end.y, end.x - start.x))
    head = (float(_SACCADE), _new_id(s), start.t, end.t, end.t - start.t)
    place = ((start.x + end.x) / 2, (start.y + end.y) / 2, start.x, start.y, end.x, end.y)
    _emit(s, out, head + place + (amplitude, direction, math.sqrt(fastest)))
    if len(labels):
        for now in range(s.left_row + 1, landed):
            if ring[now & mask].kind == MEASURED:
                labels[ring[now & mask].index] = SACCADE


@streaming_kernel
def _follow_loss(ring: Records, s: Record, now: int, out: Floats, labels: Labels) -> None:
    """A loss, with its padding, is a blink if it is of a blink's length and has gaze on both sides."""
    row, before = ring[now & (len(ring) - 1)], ring[(now - 1) & (len(ring) - 1)]
    if row.kind == END:
        s.in_loss = False
        return
    if not s.in_loss:
        s.in_loss, s.longest_loss = True, 0.0
        s.left_t, s.left_x, s.left_y, s.left_index = before.t, before.x, before.y, before.index
        if now == 0 or before.kind == END:
            s.longest_loss = math.inf
    if row.kind == LOST:
        if before.kind != LOST:
            s.lost_from = before.t
        return
    if before.kind == LOST:
        s.longest_loss = max(s.longest_loss, row.t - s.lost_from)
    if row.kind <= FILLED:
        s.in_loss = False
        if s.longest_loss <= s.max_blink and row.t - s.left_t <= 2 * s.max_blink:
            _emit(s, out, (float(_BLINK), _new_id(s), s.left_t, row.t, row.t - s.left_t, s.left_x, s.left_y))
            for index in range(s.left_index + 1, min(row.index, len(labels))):
                labels[index] = BLINK
