import numpy as np
import pytest
from gaze_cases import IVT
from references import VARIANTS, check_fixations, check_frames, check_merger

import streamgaze as sg
from streamgaze.detect.options import DETECTORS
from streamgaze.settings import Settings

SCREENS = {
    "gazecom/street": sg.Screen(1280, 720, 40, 22.5, 45),
    "lund2013/images": sg.Screen(1024, 768, 38, 30, 67),
    "hooge2018/infant": sg.Screen(1920, 1080, 50.9, 28.6, 65),
}


def audience(folder, viewers, samples):
    return {
        path.stem: tuple(
            np.genfromtxt(path, delimiter=",", skip_header=1, usecols=(0, 1, 2), max_rows=samples).T.copy()
        )
        for path in sorted(folder.iterdir())[:viewers]
    }


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
@pytest.mark.parametrize("folder", SCREENS)
def test_fixations_match_the_plain_reference(data, folder, name, settings):
    recordings = audience(data / folder, 3, 2500).values()
    assert sum(check_fixations(samples, SCREENS[folder], name, settings) for samples in recordings) > 0


def test_merger_and_frames_match_the_plain_references(data):
    viewers, screen = audience(data / "gazecom/street", 15, 5000), SCREENS["gazecom/street"]
    assert max(check_merger(viewers, screen, Settings(detector=IVT))) > 1
    assert sum(frame.accepted for frame in check_frames(viewers, screen, Settings(), 29.97)) > 100


@pytest.mark.parametrize("name", DETECTORS)
def test_the_clocks_zero_changes_no_label(data, name):
    for t, x, y in audience(data / "gazecom/street", 12, 5000).values():
        labels = [sg.label_samples(t + zero, x, y, SCREENS["gazecom/street"], name) for zero in (0, 7654.321)]
        np.testing.assert_array_equal(*labels)
