import av
import numpy as np
import pytest

from streamgaze.media import convert
from streamgaze.settings import load_settings
from streamgaze.stimulus import load_stimulus


def thumbnails(path):
    with av.open(path) as container:
        return np.array([f.to_ndarray(format="rgb24")[::8, ::8] for f in container.decode(video=0)], np.int16)


@pytest.mark.parametrize(("name", "count"), [("BergoDalbana", 203), ("triple_jump", 143)])
def test_lund_videos_keep_their_frames(data, tmp_path, monkeypatch, name, count):
    monkeypatch.setattr(convert, "user_cache_path", lambda *_, **__: tmp_path)
    path = data / "lund2013" / "stimuli" / f"{name}.avi"
    stimulus = load_stimulus(load_settings(stimulus={"video": str(path)}))
    original, copy = thumbnails(path), thumbnails(convert.for_browsers(path, stimulus, lambda share: None))
    assert len(copy) == len(stimulus.edges) - 1 == count
    same, shifted = (abs(copy[1:] - other).mean((1, 2, 3)) for other in (original[1:], original[:-1]))
    moved = abs(original[1:] - original[:-1]).mean((1, 2, 3)) > 1
    assert same.max() < 4 and moved.sum() > 50 and (same < shifted)[moved].all()
