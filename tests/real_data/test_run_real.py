import pytest
from product import GEOMETRY, assert_feed_equals_tables, stream, streamgaze

from streamgaze.detect.options import DETECTORS


@pytest.mark.parametrize("detector", DETECTORS)
def test_fifty_streamed_viewers_equal_the_tables(data, tmp_path, detector):
    arguments = [
        data / "gazecom/street",
        *GEOMETRY,
        "--fps",
        29.97,
        "--video-start",
        0,
        "--detector",
        detector,
    ]
    streamgaze("analyze", *arguments, "--out", tmp_path)
    messages = stream(*arguments, "--speed", "max")
    assert len({message.viewer for message in messages if message.type == "fixation"}) == 50
    assert sum(message.type == "frame" for message in messages) > 590
    assert_feed_equals_tables(messages, tmp_path)
