import math
from itertools import groupby

import numpy as np
import pytest

from streamgaze.scoring.measures import Coded, classes_used, score, score_coders


def labels(text):
    return np.array([-1 if letter == "." else int(letter) for letter in text], np.int8)


def coded(*coders):
    return Coded(np.arange(len(coders[0])) / 100, {str(k): labels(text) for k, text in enumerate(coders)})


def test_a_worked_case():
    # 7 of 10 agree, and chance is 0.7 * 0.8 + 0.3 * 0.2. Overlaps are 3 of 4, then 1 of 4 and 2 of 4.
    found = score([coded("1111221111")], [labels("1112121211")], 1)
    assert found == pytest.approx(((0.7 - 0.62) / 0.38, 2 * 2 / 6, 4, 0.015, 2, 0.04))


def test_calling_everything_a_fixation_earns_nothing():
    assert score([coded("1111211112111")], [labels("1" * 13)], 1)[:2] == (0, 0)


def test_recordings_are_pooled_but_events_do_not_span_them_or_a_pause():
    paused = Coded(np.array([0, 0.01, 0.02, 5, 5.01]), {"0": labels("11111")})
    found = score([paused, coded("1122")], [labels("11111"), labels("1122")], 1)
    assert found == pytest.approx((1, 1, 3, 0.02, 3, 0.02))


def test_unlabelled_samples_are_left_out_and_coders_are_averaged():
    recording = coded("1122....", "22112211")
    assert score([recording], [labels("11221122")], 1).kappa == (1 - 1) / 2
    assert score_coders([recording], 1).kappa == -1
    assert math.isnan(score_coders([coded("1122")], 1).kappa)
    assert classes_used([recording, coded("05")]) == [1, 2, 5]


def plain_events(members):
    runs = groupby(range(len(members)), members.__getitem__)
    return [set(rows) for inside, rows in runs if inside]


@pytest.mark.parametrize("seed", range(30))
def test_against_the_plain_definitions(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = (np.repeat(rng.integers(1, 3, 99), rng.integers(1, 6, 99))[:99] for _ in range(2))
    a, b = ours == 1, theirs == 1
    chance = a.mean() * b.mean() + (1 - a.mean()) * (1 - b.mean())
    own, free = plain_events(a), plain_events(b)
    total, matches = len(own) + len(free), 0
    for event in own:
        if partners := [other for other in free if len(event & other) / len(event | other) >= 0.5]:
            free.remove(partners[0])
            matches += 1
    found = score([Coded(np.arange(99) / 100, {"": theirs})], [ours], 1)
    assert found[:3] == pytest.approx(
        (((a == b).mean() - chance) / (1 - chance), 2 * matches / total, len(own))
    )
