"""An online mixture of two Gaussians over step lengths: runs of steps from the slow one are fixations."""

import math

from streamgaze.detect import classifier
from streamgaze.detect.classifier import Classifier, begin, extend, first_undecided
from streamgaze.detect.options import MixtureOptions
from streamgaze.detect.samples import FILLED, SLACK_S
from streamgaze.kernels import Floats, Record, Records, inlined, layout, state, streaming_kernel

# Each component always holds this much imagined gaze, or a long stare would be split between the two.
PRIOR_S = 0.1

_STATE = layout(
    floats=classifier.GROWTH_FLOATS + "reach memory slow_prior fast_prior "
    "slow_s slow_sum slow_squares fast_s fast_sum fast_squares",
    ints=classifier.GROWTH_INTS + "unbroken_from behind ahead",
    flags=classifier.GROWTH_FLAGS,
)


def create(options: MixtureOptions) -> Classifier:
    return Classifier(
        _label,
        state(
            _STATE,
            reach=options.step_s / 2 + SLACK_S,
            memory=options.memory_s,
            slow_prior=options.fixation_deg_s,
            fast_prior=options.saccade_deg_s,
            min_duration=options.min_duration_s,
        ),
    )


@streaming_kernel
def _label(ring: Records, work: Floats, states: Records, settled: int) -> tuple[int, int]:
    s = states[0]
    mask = len(ring) - 1
    while s.next < settled:
        row = ring[s.next & mask]
        if row.kind > FILLED:
            s.growing = False
            s.next += 1
            s.unbroken_from = s.behind = s.ahead = s.next
            continue
        while (
            s.ahead < settled
            and ring[s.ahead & mask].kind <= FILLED
            and ring[s.ahead & mask].t - row.t <= s.reach
        ):
            s.ahead += 1
        if s.ahead == settled:
            break
        while row.t - ring[s.behind & mask].t > s.reach:
            s.behind += 1
        speed = _speed(ring, s)
        if math.isfinite(speed) and _judge_and_learn(s, speed, row.interval):
            if not s.growing:
                begin(s, s.next, row.t)
            extend(ring, s, s.next)
        else:
            s.growing = False
        s.next += 1
    final = first_undecided(s)
    return final, max(min(final, s.behind - 1), 0)


@inlined
def _speed(ring: Records, s: Record) -> float:
    """The length per second of the step across the next row. Not finite for a row that has no step."""
    mask = len(ring) - 1
    first, last = s.behind, s.ahead - 1
    if ring[last & mask].t - ring[first & mask].t < s.reach:
        # Too slow a tracker: take the step that led here or, failing that, the next.
        if first > s.unbroken_from:
            first -= 1
        elif ring[s.ahead & mask].kind <= FILLED:
            last += 1
    start, end = ring[first & mask], ring[last & mask]
    return float(math.sqrt((end.h - start.h) ** 2 + (end.v - start.v) ** 2) / (end.t - start.t))


@inlined
def _judge_and_learn(s: Record, speed: float, interval: float) -> bool:
    """Whether the step is a fixation's. Then one step of online EM, weighted by the time it stands for."""
    slow_mean, slow_height, slow_distance = _fit(s.slow_s, s.slow_sum, s.slow_squares, s.slow_prior, speed)
    fast_mean, fast_height, fast_distance = _fit(s.fast_s, s.fast_sum, s.fast_squares, s.fast_prior, speed)
    share = 1 / (1 + fast_height / slow_height * math.exp((slow_distance - fast_distance) / 2))
    kept = max(1 - interval / s.memory, 0.0)
    slow, fast = share * interval, (1 - share) * interval
    s.slow_s, s.fast_s = kept * s.slow_s + slow, kept * s.fast_s + fast
    s.slow_sum, s.fast_sum = kept * s.slow_sum + slow * speed, kept * s.fast_sum + fast * speed
    s.slow_squares = kept * s.slow_squares + slow * speed * speed
    s.fast_squares = kept * s.fast_squares + fast * speed * speed
    # The wider Gaussian wins in both far tails, so the odds count only between the means.
    return bool(speed <= slow_mean or (share >= 0.5 and speed < fast_mean))


@inlined
def _fit(
    seconds: float, total: float, squares: float, prior: float, speed: float
) -> tuple[float, float, float]:
    """A component's mean, its weighted peak, and the square of `speed`'s distance in standard deviations."""
    weight = seconds + PRIOR_S
    mean = (total + PRIOR_S * prior) / weight
    # The prior's standard deviation equals its mean.
    variance = (squares + PRIOR_S * 2 * prior * prior) / weight - mean * mean
    return mean, weight / math.sqrt(variance), (speed - mean) ** 2 / variance
