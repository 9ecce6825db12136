"""What every detector promises. A new entry in DETECTORS is tested here with no further work."""

import math
from itertools import pairwise

import msgspec
import numpy as np
import pytest
from gaze_cases import FAULTS, SCREEN, gaze, messages_of, of_type, pieces, stares

import streamgaze as sg
from streamgaze.detect.options import DETECTORS

pytestmark = pytest.mark.parametrize("name", DETECTORS)
RATES = [30, 60, 250, 2000]
LABELS = {"fixation": 1, "saccade": 2, "pso": 3, "pursuit": 4, "blink": 5}
NAN = np.nan


def events_of(name, samples, **settings):
    detector = sg.detector(name, SCREEN, **settings)
    return detector.push(*samples) + detector.flush()


def types_of(name, samples):
    return [event.type for event in events_of(name, samples)]


def in_order(messages):
    """A saccade's early notice goes out at once, and so may overtake more messages in one chunking than in another."""
    return sorted(messages, key=lambda message: message.id + 1 if message.type == "saccade_start" else 0)


def check_stream(name, samples, sizes, **settings):
    whole = messages_of(sg.detector(name, SCREEN, **settings), [samples])
    for size in sizes:
        cut = messages_of(sg.detector(name, SCREEN, **settings), pieces(samples, size))
        assert in_order(cut) == in_order(whole)
    finals = of_type(whole, *LABELS)
    assert len({event.id for event in finals}) == len(finals)
    assert finals == events_of(name, samples, **settings)
    starts = of_type(whole, "fixation_start")
    assert [(m.id, m.onset) for m in starts] == [(m.id, m.onset) for m in of_type(whole, "fixation")]
    place = {(message.type, message.id): k for k, message in enumerate(whole)}
    assert all(place["fixation_start", m.id] < place["fixation", m.id] for m in starts)
    if announced := [m.id for m in of_type(whole, "saccade_start")]:
        answers = of_type(whole, "saccade", "withdrawn")
        assert sorted(announced) == sorted(m.id for m in answers)
        assert all(place["saccade_start", m.id] < place[m.type, m.id] for m in answers)
    assert all(event.duration_s == event.offset - event.onset >= 0 for event in finals)
    assert all(math.isfinite(v) for m in whole for v in msgspec.structs.astuple(m) if isinstance(v, float))
    return finals


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("fault", FAULTS)
def test_any_chunking_gives_the_same_orderly_events(name, rate, fault):
    samples = gaze(FAULTS.index(fault), rate, 6, fault)
    events = check_stream(name, samples, [[1], [0, 3, 1, 0, 50, 7], [777]])
    assert events or fault == "everything"
    steps_back = sum(b.onset < a.offset for a, b in pairwise(events))
    assert steps_back <= (fault in ("jumps", "everything"))


@pytest.mark.parametrize("rate", RATES)
def test_sample_labels_agree_with_events(name, rate):
    t, x, y = gaze(3, rate, 6, "loss")
    expected = np.zeros(len(t))
    for event in events_of(name, (t, x, y)):
        inside = (t > event.onset) & (t < event.offset)
        if event.type in ("fixation", "pursuit"):
            inside = (t >= event.onset) & (t <= event.offset)
        expected[inside & (np.isfinite(x) | (event.type == "blink"))] = LABELS[event.type]
        if event.type == "saccade":
            swing = (t >= event.offset) & (t < event.offset + event.pso_s - 1e-9)
            expected[swing & np.isfinite(x)] = LABELS["pso"]
    found = sg.label_samples(t, x, y, SCREEN, name)
    # Around a loss, `adaptive` settles the measured samples before it can know whether there will be an event.
    unsure = (
        (name == "adaptive")
        & np.isfinite(x)
        & ((expected == LABELS["blink"]) | ((expected == 0) & (found == 2)))
    )
    assert expected.any() and unsure.mean() < 0.06
    np.testing.assert_array_equal(found[~unsure], expected[~unsure])


@pytest.mark.parametrize("rate", [30, 250])
@pytest.mark.parametrize("fault", ["none", "loss", "bursts"])
def test_labels_are_final_within_a_second(name, rate, fault):
    samples = gaze(5, rate, 20, fault)
    released = [0.0]
    detector = sg.Detector(
        SCREEN,
        DETECTORS[name](),
        reader=lambda ring, _, stop: released.append(ring[(stop - 1) % len(ring)]["t"]),
    )
    for chunk in pieces(samples, [1]):
        events = detector.push(*chunk)
        assert all(chunk[0][0] - time <= 1 for time in [released[-1], *(event.offset for event in events)])


@pytest.mark.parametrize("kind", ["stare", "frozen clock", "loss", "noise", "drift"])
def test_memory_is_bounded(name, kind):
    detector, rng = sg.detector(name, SCREEN), np.random.default_rng(0)
    detector.push(*stares((1, 600, 300), rate=1000))
    for second in range(1, 120):
        t = np.ones(1000) if kind == "frozen clock" else second + np.arange(1000) / 1000
        x = 600 + rng.normal(0, 200 if kind == "noise" else 0.1, 1000)
        x += {"loss": NAN, "drift": 300 * np.sin(t / 5)}.get(kind, 0)
        detector.push(t, x, x / 2)
    assert sum(held.nbytes for held in vars(detector).values() if isinstance(held, np.ndarray)) < 5e6


@pytest.mark.parametrize("count", [0, 1, 2, 500])
def test_no_gaze_gives_no_events(name, count):
    t = np.arange(count) / 250
    x = np.full(count, NAN if count > 2 else 100)
    assert events_of(name, (t, x, x)) == []
    assert sg.label_samples(t, x, x, SCREEN, name).tolist() == [0] * count


@pytest.mark.parametrize("rate", RATES)
def test_defaults_find_a_plain_scanpath_at_any_rate(name, rate):
    first, saccade, second = events_of(name, stares((0.5, 300, 400), (0.5, 600, 100), rate=rate))
    assert (first.type, saccade.type, second.type) == ("fixation", "saccade", "fixation")
    assert (first.x, first.y, second.x, second.y) == pytest.approx((300, 400, 600, 100))
    assert saccade.direction_deg == pytest.approx(45)
    assert saccade.onset < 0.5 <= saccade.offset < saccade.onset + 0.1


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("code", [NAN, 1e8, -32768, np.inf, "absent"])
def test_a_blink_is_never_a_saccade(name, rate, code):
    stops = (0.5, 300, 300), (0.03, 300, 380), (0.2, NAN, NAN), (0.03, 500, 400), (0.5, 500, 300)
    t, x, y = stares(*stops, rate=rate)
    kept = np.isfinite(x) | (code != "absent")
    x[np.isnan(x)] = y[np.isnan(y)] = NAN if code == "absent" else code
    assert types_of(name, (t[kept], x[kept], y[kept])) == ["fixation", "blink", "fixation"]


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("absent", [False, True])
@pytest.mark.parametrize(("gap", "fixations"), [(0.03, 1), (0.1, 2), (0.4, 2), (3, 2), (30, 2)])
def test_only_a_short_gap_is_bridged(name, rate, absent, gap, fixations):
    t, x, y = stares((0.5, 300, 300), (gap, NAN, NAN), (0.5, 300, 300), rate=rate)
    kept = np.isfinite(x) | (not absent)
    types = types_of(name, (t[kept], x[kept], y[kept]))
    assert (types.count("fixation"), types.count("blink")) == (fixations, 0.075 < gap < 0.5)
    assert "saccade" not in types


@pytest.mark.parametrize("error", [-0.01, -0.4, -50, 0.2, 1e4, NAN])
def test_a_wrong_stamp_is_dropped_counted_and_changes_nothing_else(name, error):
    t, x, y = gaze()
    detector = sg.detector(name, SCREEN)
    spoilt = np.insert(t, 700, t[699] + error), np.insert(x, 700, 5), np.insert(y, 700, 5)
    assert detector.push(*spoilt) + detector.flush() == events_of(name, (t, x, y))
    assert (detector.counts().dropped, detector.counts().clock_jumps) == (1, 0)


def test_samples_that_share_a_stamp_are_kept(name):
    t, x, y = gaze(rate=2000)
    detector = sg.detector(name, SCREEN)
    events = detector.push(t[np.arange(len(t)) // 2 * 2], x, y) + detector.flush()
    assert detector.counts().dropped == 0
    assert len(events) == pytest.approx(len(events_of(name, (t, x, y))), rel=0.15)


@pytest.mark.parametrize("jump", [-1000, -0.8, 1000])
def test_a_clock_jump_closes_events_and_loses_no_sample(name, jump):
    t, x, y = stares((2, 300, 300))
    t[250:] += jump
    detector = sg.detector(name, SCREEN)
    events = detector.push(t, x, y) + detector.flush()
    assert [(event.onset, event.offset) for event in events] == [(t[0], t[249]), (t[250], t[-1])]
    assert (detector.counts().dropped, detector.counts().clock_jumps) == (0, 1)


def test_unix_time_stamps_work(name):
    t, x, y = gaze()
    assert (
        np.mean(sg.label_samples(t + 1.8e9, x, y, SCREEN, name) == sg.label_samples(t, x, y, SCREEN, name))
        > 0.97
    )


def test_input_is_neither_changed_nor_kept(name):
    samples = gaze(fault="everything")
    detector, events = sg.detector(name, SCREEN), []
    for chunk in pieces(samples, [37]):
        buffer = np.array(chunk)
        events += detector.push(*buffer)
        np.testing.assert_array_equal(buffer, chunk)
        buffer[:] = -1
    assert events + detector.flush() == events_of(name, samples)


def test_samples_after_a_flush_start_afresh(name):
    detector, samples = sg.detector(name, SCREEN), stares((0.5, 300, 400), (0.5, 600, 100))
    first, second = (detector.push(*samples) + detector.flush() for _ in range(2))
    assert [(e.type, e.onset, e.offset) for e in first] == [(e.type, e.onset, e.offset) for e in second]
    assert detector.flush() == []


@pytest.mark.parametrize("samples", [([0, 1], [0], [0]), ([[0]], [[0]], [[0]]), (["a"], [0], [0])])
def test_malformed_samples_are_refused(name, samples):
    with pytest.raises(sg.StreamgazeError, match="t, x and y must be"):
        sg.detector(name, SCREEN).push(*samples)


@pytest.mark.parametrize("seed", range(40))
def test_extreme_settings_keep_the_contract(name, seed):
    rng, settings = np.random.default_rng(seed), {}
    for field in msgspec.inspect.type_info(DETECTORS[name]).fields:
        if isinstance(limits := field.type, msgspec.inspect.FloatType):
            lowest = limits.gt + 1e-9 if limits.ge is None else limits.ge
            settings[field.name] = float(rng.choice([lowest, field.default, limits.le]))
    samples = gaze(seed % 7, [30, 250, 500][seed % 3], 6, FAULTS[seed % len(FAULTS)])
    check_stream(name, samples, [[1, 0, 9, 130]], **settings)
    assert len(sg.label_samples(*samples, SCREEN, name, **settings)) == len(samples[0])
