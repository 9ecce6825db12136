import pytest
from gaze_cases import SCREEN, gaze
from references import VARIANTS, check_fixations


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
@pytest.mark.parametrize("rate", [30, 60, 250, 1000])
def test_fixations_match_the_plain_reference(name, settings, rate):
    cases = [gaze(seed, rate, 4, fault) for seed, fault in enumerate(["none", "loss", "absent"])]
    assert sum(check_fixations(samples, SCREEN, name, settings) for samples in cases) >= 5
