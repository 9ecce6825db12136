"""The last stage: turn labelled rows into fixations, pursuits, saccades and blinks."""

import math

import numpy as np
from numpy.typing import NDArray

from streamgaze.detect import looks
from streamgaze.detect.options import DetectorOptions
from streamgaze.detect.output import A_BLINK, A_SACCADE, A_SACCADE_START, A_WITHDRAWAL, emit
from streamgaze.detect.samples import (
    BLINK,
    END,
    FILLED,
    FIXATION,
    LOST,
    MAX_MISSING_S,
    MEASURED,
    OTHER,
    PSO,
    PURSUIT,
    SACCADE,
    SLACK_S,
)
from streamgaze.kernels import Floats, Record, Records, inlined, layout, state, streaming_kernel

Labels = NDArray[np.int8]

NOTICE_AFTER_S = 0.04 - SLACK_S  # the early notice gives the mean position of this much of the fixation
VELOCITY_SPAN_S = 0.006  # peak velocity is taken over at least this, or noise would set it at high rates
ALARM_LEAD_S = 0.012 + SLACK_S  # an early notice may come this much before the saccade that it stands for
SHORTEST_BLINK = 2.5  # intervals: however slow the tracker, one lost sample is a dropout
SETTLED = -1  # in `labels`: stays 0, whatever the loss beside it turns out to be

_STATE = layout(
    floats=looks.FLOATS + "max_saccade max_blink left_t left_x left_y lost_from longest_loss alarm_t",
    ints=looks.INTS + "next ids alarm left_row took_off landed left_index emitted",
    flags=looks.FLAGS + "explicit linked moving in_loss",
)


def assembler_state(options: DetectorOptions, explicit: bool) -> Records:
    return state(
        _STATE,
        max_saccade=options.max_saccade_s + SLACK_S,
        max_blink=options.max_blink_s + SLACK_S,
        explicit=explicit,
    )


@streaming_kernel
def announce(ring: Records, states: Records, first: int, stop: int, out: Floats) -> int:
    """Put the early notices of saccades among these rows in `out`, and count them."""
    s = states[0]
    s.emitted = 0
    for now in range(first, stop):
        row = ring[now & (len(ring) - 1)]
        if row.alarm:
            emit(s, out, (A_SACCADE_START, float(row.alarm), row.t, row.x, row.y))
    return int(s.emitted)


@streaming_kernel
def assemble(
    ring: Records, states: Records, labelled: int, out: Floats, labels: Labels, notices: bool
) -> tuple[int, int, int, bool]:
    """Read rows up to `labelled`, an END or a break in the scanpath, and fill in `labels` unless it is empty.

    Returns the next row to read, the number of rows put in `out`, the oldest row needed again, and whether
    a saccade may still lead on from the latest fixation.
    """
    s = states[0]
    mask = len(ring) - 1
    s.emitted, s.notices = 0, notices
    for now in range(s.next, labelled):
        row = ring[now & mask]
        if s.look and (row.label != s.look or row.starts):
            looks.end(s, ring[(now - 1) & mask], out)
            s.linked, s.left_row = True, now - 1
        broken = s.linked and (row.kind > FILLED or row.t - ring[s.left_row & mask].t > s.max_saccade)
        if broken:
            s.linked = False
        if s.explicit:
            _follow_move(ring, s, now, out, labels)
        if s.in_loss or row.kind > FILLED:
            _follow_loss(ring, s, now, out, labels)
            if row.kind == END:
                labelled = now + 1
                break
        if row.label == FIXATION or row.label == PURSUIT:
            if not s.look:
                if s.linked and not s.explicit:
                    _saccade(ring, s, s.left_row, now, now, out, labels)
                s.linked = False
                looks.begin(s, row, _new_id(s))
            if row.kind == MEASURED:
                looks.add(s, row, ring[(now - 1) & mask])
                if len(labels):
                    labels[row.index] = row.label
            if not s.noticed and row.t - s.onset >= NOTICE_AFTER_S:
                looks.notice(s, out)
        if broken:  # the caller must see each break, however the samples are chunked
            labelled = now + 1
            break
    s.next = labelled
    oldest = min(s.left_row if s.linked else labelled - 1, s.took_off if s.moving else labelled)
    return labelled, s.emitted, max(oldest, 0), s.linked or s.look != OTHER


@inlined
def _new_id(s: Record) -> float:
    """Early notices of saccades run ahead of this count, so where there are any, they take the odd ids."""
    s.ids += 1
    return float((s.ids - 1) * (1 + s.explicit))


@inlined
def _follow_move(ring: Records, s: Record, now: int, out: Floats, labels: Labels) -> None:
    """For a detector that labels saccades and oscillations itself."""
    row, before = ring[now & (len(ring) - 1)], ring[(now - 1) & (len(ring) - 1)]
    if s.moving and before.label == SACCADE and row.label != SACCADE:
        s.landed = now
    if s.moving and row.label != PSO and (row.label != SACCADE or before.label == PSO):
        s.moving = False
        if row.kind <= FILLED:
            _saccade(ring, s, s.took_off, s.landed, now, out, labels)
    if row.alarm:
        if s.moving and s.alarm:
            _withdraw(s, out, row.alarm)
        else:
            _withdraw(s, out, s.alarm)
            s.alarm, s.alarm_t = row.alarm, row.t
    if row.label == SACCADE and not s.moving:
        s.moving, s.took_off = True, now - 1
    elif row.starts and s.linked and s.left_row == now - 1:
        _saccade(ring, s, now - 1, now, now, out, labels)  # too quick for any sample to fall in it
    if s.alarm and not s.moving and (row.t - s.alarm_t > ALARM_LEAD_S or row.kind > FILLED):
        _withdraw(s, out, s.alarm)
        s.alarm = 0
    if len(labels) and row.index >= 0 and row.kind != LOST and row.kind != FILLED:
        labels[row.index] = row.label or SETTLED


@inlined
def _withdraw(s: Record, out: Floats, number: int) -> None:
    if number and s.notices:
        emit(s, out, (A_WITHDRAWAL, float(number)))


@streaming_kernel
def _saccade(
    ring: Records, s: Record, left: int, landed: int, rested: int, out: Floats, labels: Labels
) -> None:
    """Emit the move from the row `left` to the row `landed`, unless it went unseen."""
    mask = len(ring) - 1
    start, end = ring[left & mask], ring[landed & mask]
    missing = fastest = 0.0
    behind = left
    for now in range(left + 1, landed + 1):
        row = ring[now & mask]
        step = row.t - ring[(now - 1) & mask].t
        if row.kind == FILLED:
            missing += step
        elif (
            not 0.25 * row.interval < step <= 1.75 * row.interval
        ):  # in bursts, short steps make up for long ones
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
    number, announced, s.alarm = float(s.alarm) if s.alarm else _new_id(s), s.alarm, 0
    if s.explicit and s.notices and not announced:
        emit(s, out, (A_SACCADE_START, number, start.t, start.x, start.y))
    amplitude = math.sqrt((end.h - start.h) ** 2 + (end.v - start.v) ** 2)
    direction = math.degrees(math.atan2(start.y - end.y, end.x - start.x))
    head = (A_SACCADE, number, start.t, end.t, end.t - start.t)
    place = ((start.x + end.x) / 2, (start.y + end.y) / 2, start.x, start.y, end.x, end.y)
    emit(s, out, head + place + (amplitude, direction, math.sqrt(fastest), ring[rested & mask].t - end.t))
    if len(labels):
        for now in range(left + 1, landed):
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
        if (
            SHORTEST_BLINK * row.interval < s.longest_loss <= s.max_blink
            and row.t - s.left_t <= 2 * s.max_blink
        ):
            emit(s, out, (A_BLINK, _new_id(s), s.left_t, row.t, row.t - s.left_t, s.left_x, s.left_y))
            for index in range(s.left_index + 1, min(row.index, len(labels))):
                labels[index] = labels[index] or BLINK
