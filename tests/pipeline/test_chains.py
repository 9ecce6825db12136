import pytest
from product import scanpath
from rehearsed import SCREEN

from streamgaze.inputs import Chunk, Join
from streamgaze.messages import MergedSaccade, Saccade
from streamgaze.pipeline.core import Pipeline
from streamgaze.screen import Screen
from streamgaze.settings import load_settings
from streamgaze.stimulus import Stimulus


@pytest.mark.parametrize("size", [1, 10_000])
def test_no_arrow_joins_fixations_that_are_too_far_apart_in_time(size):
    rows = scanpath(3)  # its saccades take 40 ms
    pipeline = Pipeline(load_settings(screen=SCREEN, detector={"max_saccade_s": 0.02}), Stimulus())
    chunks = [Chunk("a", *rows[start : start + size].T.copy()) for start in range(0, len(rows), size)]
    messages = pipeline.process([Join("a", Screen(**SCREEN)), *chunks]) + pipeline.finish()
    kinds = [type(message) for message in messages]
    assert kinds.count(Saccade) > 5 and MergedSaccade not in kinds
