"""One viewer's data quality: rate, loss and precision since the last report, and counts since the start."""

import math

from streamgaze.detect.detector import Counts
from streamgaze.messages import Fixation, Notice, Quality

WAITING, TRACKING, SILENT, ENDED = "waiting", "tracking", "silent", "ended"
REPORT_EVERY_S = 1.0
SLOW_TRACKER_HZ = 100.0


class QualityMeter:
    def __init__(self, viewer: str) -> None:
        self._viewer = viewer
        self._before = Counts(0, 0, 0, 0, 0.0, 0.0, math.nan)
        self._precision, self._overall = _Precision(), _Precision()
        self._latest_precision: tuple[float | None, float | None] = (None, None)
        self._told_slow = False
        self.link: tuple[float | None, float | None, int] = (None, None, 0)  # lag, clock offset, missing

    def add(self, fixation: Fixation) -> None:
        self._precision.add(fixation)
        self._overall.add(fixation)

    def overall_precision(self) -> tuple[float | None, float | None]:
        return self._overall.means() if self._overall.seconds else (None, None)

    def report(self, counts: Counts, state: str, late: int) -> list[Quality | Notice]:
        before, self._before = self._before, counts
        if self._precision.seconds:
            self._latest_precision, self._precision = self._precision.means(), _Precision()
        rows, absent_s = counts.samples - before.samples, counts.absent_s - before.absent_s
        rate = loss = None
        if rows and counts.interval_s:
            absent = absent_s / counts.interval_s
            loss = (counts.lost - before.lost + absent) / (rows + absent)
            elapsed = counts.last_t - before.last_t
            steady = counts.clock_jumps == before.clock_jumps and elapsed > REPORT_EVERY_S / 2
            rate = rows / elapsed if steady else 1 / counts.interval_s
        t = None if math.isnan(counts.last_t) else counts.last_t
        totals = (counts.samples, counts.lost, counts.dropped, late, counts.clock_jumps)
        quality = Quality(self._viewer, t, state, rate, loss, *self._latest_precision, *totals)
        quality.lag_s, quality.clock_offset_s, quality.missing = self.link
        return [*(Notice(text, self._viewer) for text in self._remarks(before, counts, state)), quality]

    def _remarks(self, before: Counts, counts: Counts, state: str) -> list[str]:
        remarks = []
        if counts.clock_jumps > before.clock_jumps:
            remarks.append(
                "The clock jumped, so open events were closed and a new segment begins. Frames treat a jump "
                "forward as a gap, and carry on across a jump back as if no time had passed."
            )
        if not self._told_slow and counts.samples > 20 and counts.interval_s > 1.05 / SLOW_TRACKER_HZ:
            self._told_slow = True
            remarks.append(
                f"Below {SLOW_TRACKER_HZ:g} Hz, peak velocities come out too low and saccade durations are coarse."
            )
        if state == ENDED and counts.dropped:
            remarks.append(
                f"{counts.dropped:,} samples were left out, being repeated or out of order in time."
            )
        if state == ENDED and counts.samples and counts.lost + counts.dropped == counts.samples:
            remarks.append("Every sample was lost, so there are no events.")
        return remarks


class _Precision:
    """Root mean squares over fixations, each weighted by its duration."""

    def __init__(self) -> None:
        self.seconds = self._rms = self._sd = 0.0

    def add(self, fixation: Fixation) -> None:
        self.seconds += fixation.duration_s
        self._rms += fixation.duration_s * fixation.rms_deg**2
        self._sd += fixation.duration_s * fixation.sd_deg**2

    def means(self) -> tuple[float, float]:
        return math.sqrt(self._rms / self.seconds), math.sqrt(self._sd / self.seconds)
