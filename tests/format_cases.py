"""Small simulated files in the formats that are not tables, and a way to damage them."""

import json
import os
import random
import struct

import numpy as np

from streamgaze.devices.files.reading import read
from streamgaze.errors import StreamgazeError

FUZZ_ROUNDS = int(os.environ.get("STREAMGAZE_FUZZ_ROUNDS", "120"))
BOUNDARY = bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4")
_AWKWARD = [b"\n", b"\t", b" ", b'"', b"\0", b"\xff", b"-", b".", b"0", b"nan", b"inf", b"1e999", b"9" * 400]


def read_one(path, content, **options):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    (recording,) = read(path, **options)
    return recording


def fuzz(path, content, source=None, pack=bytes):
    """Damaged copies must give samples with times, or a clear error. Returns how many gave samples."""
    rng, readable = random.Random(6), 0
    for _ in range(FUZZ_ROUNDS):
        data = bytearray(content)
        for _ in range(rng.choice([1, 1, 3, 10])):
            at, other = rng.randrange(len(data) + 1), rng.randrange(len(content))
            new = rng.choice([b"", rng.randbytes(1), rng.choice(_AWKWARD), content[other : other + 40]])
            data[at : at + rng.choice([0, len(new), len(new), 5, 60])] = new
        path.write_bytes(pack(data[: rng.choice([None, None, None, rng.randrange(len(content))])]))
        try:
            recordings = read(source or path)
        except StreamgazeError:
            continue
        assert all(r.samples >= 2 and np.isfinite(r.t).all() for r in recordings)
        readable += 1
    return readable


def xdf_chunk(tag, body):
    return struct.pack("<BIH", 4, len(body) + 2, tag) + body


def xdf_stream(number, name, kind, labels, stamps, rows, offset=0.0, rate=100, host="lab", per_chunk=10):
    text = len(rows) and isinstance(rows[0][0], str)
    channels = "".join(f"<channel><label>{label}</label><unit>pixels</unit></channel>" for label in labels)
    header = (
        f"<info><name>{name}</name><type>{kind}</type><channel_count>{len(labels)}</channel_count>"
        f"<nominal_srate>{rate}</nominal_srate><channel_format>{'string' if text else 'double64'}</channel_format>"
        f"<hostname>{host}</hostname><desc><channels>{channels}</channels></desc></info>"
    )
    own = struct.pack("<I", number)
    chunks = [xdf_chunk(2, own + header.encode())]
    chunks += [xdf_chunk(4, own + struct.pack("<dd", when, offset)) for when in (0, 5)]
    for start in range(0, len(rows), per_chunk):
        samples = [
            struct.pack("<Bd", 8, t)
            + (bytes([1, len(row[0])]) + row[0].encode() if text else struct.pack(f"<{len(row)}d", *row))
            for t, row in zip(stamps[start:], rows[start : start + per_chunk], strict=False)
        ]
        chunks += [xdf_chunk(3, own + struct.pack("<BI", 4, len(samples)) + b"".join(samples))]
        chunks += [xdf_chunk(5, BOUNDARY)]
    return b"".join(chunks)


def xdf(*streams):
    return b"XDF:" + xdf_chunk(1, b"<info><version>1.0</version></info>") + b"".join(streams)


def eyetribe_line(time, x, y, state=7):
    frame = {"raw": {"x": x, "y": y}, "avg": {"x": 1, "y": 1}, "state": state, "time": time}
    return json.dumps({"category": "tracker", "statuscode": 200, "values": {"frame": frame}}) + "\n"
