import json
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamgaze.devices.eyetribe.gaze import GazeReader
from streamgaze.devices.eyetribe.protocol import (
    MAX_MESSAGE_BYTES,
    Eye,
    Frame,
    Point,
    Reply,
    Splitter,
    frames_in,
)
from streamgaze.devices.eyetribe.simulator import frame_message

TRICKY = {"category": "tracker", "statuscode": 400, "values": {"statusmessage": '}{"category":"\\ {é'}}
GARBAGE = [b"\xff\x00}{", b'"', b"{{{{", b"\xef\xbb\xbf", b'{"category":"tra', frame_message(-1, 1, 1)[:150]]


def split(data, sizes):
    splitter, replies, at = Splitter(Reply), [], 0
    while at < len(data):
        size = next(sizes)
        replies += splitter.feed(data[at : at + size])
        at += size
    splitter.close()
    return replies, splitter.skipped


@pytest.mark.parametrize("seed", range(40))
def test_messages_survive_any_cuts_separators_and_garbage(seed):
    random, data, dirty = np.random.default_rng(seed), b"", seed % 2
    for n in range(60):
        message = json.loads(frame_message(n, 5, 6)) if n % 3 else TRICKY
        data += json.dumps(message, indent=[None, None, 2][random.integers(3)]).encode()
        data += [b"", b"\n", b"\r\n"][random.integers(3)]
        if dirty and random.random() < 0.3:
            data += GARBAGE[random.integers(len(GARBAGE))]
    replies, skipped = split(data, iter(random.integers(1, [3, 50, 900, 10**6][seed // 2 % 4], len(data))))
    assert [frame.time for frame in frames_in(replies)] == [n for n in range(60) if n % 3]
    assert [r.values.statusmessage for r in replies[::3]] == [TRICKY["values"]["statusmessage"]] * 20
    assert bool(skipped) == bool(dirty)


@pytest.mark.parametrize(
    "bad",
    [
        b'{"category":"' + b"x" * MAX_MESSAGE_BYTES + b'"}\n',
        b'{"category":"' + b"}" * 2_000_000,
        b'{"category":"a","b":' + b"[" * 30_000 + b"]" * 30_000 + b"}\n",
        b'{"category":' + b'{"a":' * 400_000,
        b'{"values":{"frame":{"time":1e999,"state":7,"raw":{"x":1,"y":1}}}}\n',
        b'{"values":{"frame":{"time":3,"state":7,"raw":null}}}\n',
        b'{"id"' * 100_000,
    ],
    ids=["long", "endless", "deep list", "deep object", "infinite", "null", "openings"],
)
def test_what_is_past_the_limits_is_skipped_quickly(bad):
    began = time.process_time()
    replies, skipped = split(frame_message(1, 5, 6) + bad + frame_message(2, 5, 6), iter(lambda: 16384, 0))
    assert time.process_time() - began < 2
    assert [frame.time for frame in frames_in(replies)] == [1, 2]
    assert (len(replies), skipped) == (2, len(bad.strip()))


def frame(time, state=7, raw=(110, 50), left=(100, 48), right=(120, 52)):
    return Frame(time, state, Point(*raw), Eye(Point(*left)), Eye(Point(*right)))


def test_loss_is_nan_and_losing_one_eye_moves_nothing():
    lost = [frame(1, 6), frame(2, 7 | 8), frame(3, 7 | 16), frame(4, raw=(0, 0))]
    one_eye = [frame(6, raw=(120, 52), left=(0, 0)), frame(7, raw=(100, 48), right=(0, 0))]
    _, x, y = GazeReader().samples([*lost, frame(5), *one_eye, frame(8, raw=(0, 3))])
    assert_array_equal(x, [np.nan] * 4 + [110] * 3 + [0])
    assert_array_equal(y, [np.nan] * 4 + [50] * 3 + [3])


@pytest.mark.parametrize("top", [2**31, 2**32])
def test_repeats_are_dropped_and_a_wrap_is_undone_but_a_reset_is_not(top):
    reader, times = GazeReader(), [top - 20, top - 20, top - 3, top + 14 - 2**32, top + 31 - 2**32]
    t = np.concatenate([reader.samples([frame(time)])[0] for time in times])
    assert_allclose(np.diff(t), [0.017] * 3, atol=1e-6)
    assert GazeReader().samples([frame(2**31 - 5), frame(40)])[0][1] == 0.04
