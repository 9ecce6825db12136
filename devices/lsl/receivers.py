"""Hand one stream's deliveries to the intake, as a viewer's gaze or as markers."""

import math
from collections.abc import Callable, Iterable

from streamgaze.live.clock_map import FOREIGN_S, JUMP_S
from streamgaze.live.intake import Intake, Link

from .decoding import GazeDecoder, MarkerDecoder
from .inlet import Delivery, Inlet
from .layout import Layout


class GazeReceiver:
    def __init__(self, inlet: Inlet, layout: Layout, link: Link) -> None:
        self._inlet, self._link = inlet, link
        self._decoder = GazeDecoder(layout)
        self._on_lsl_clock = layout.stamp is None

    def __call__(self, delivery: Delivery) -> None:
        offset = self._inlet.offset if self._on_lsl_clock else None
        self._link.push(*self._decoder.push(delivery.rows, delivery.stamps), offset, delivery.arrived)


class MarkerReceiver:
    """`neighbours` gives the clock offsets of the gaze streams from the same computer."""

    def __init__(
        self, inlet: Inlet, rate_hz: float, intake: Intake, neighbours: Callable[[], Iterable[float | None]]
    ) -> None:
        self._inlet, self._intake, self._neighbours = inlet, intake, neighbours
        self._decoder = MarkerDecoder(rate_hz)
        self._on_lsl_clock = self._told = False

    def __call__(self, delivery: Delivery) -> None:
        offset = self._offset(delivery.arrived - delivery.stamps.item(-1))
        for stamp, text in self._decoder.push(delivery.rows, delivery.stamps):
            t = stamp + offset
            self._intake.mark(t if -math.inf < t < delivery.arrived + JUMP_S else delivery.arrived, text)

    def _offset(self, delay: float) -> float:
        measured = self._inlet.offset
        # Once the clock is known to be LSL's, an old stamp is a delayed or backdated marker.
        oldest = 3600.0 if self._on_lsl_clock else FOREIGN_S
        if measured is not None and -JUMP_S < delay - measured < oldest:
            self._on_lsl_clock = True
            return measured
        for offset in self._neighbours():
            if offset is not None and -JUMP_S < delay - offset < JUMP_S:
                return offset
        if not self._told:
            self._told = True
            self._intake.note(
                f"The markers of '{self._inlet.outlet.name}' are stamped on a clock of their own, so they are "
                "placed by when they arrive."
            )
        return delay
