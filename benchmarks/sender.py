"""Real gaze from LSL outlets at 1,000 Hz: python sender.py DATA VIEWERS CHUNK SECONDS

It waits for a reader of each, and prints how many samples it has sent when it is done.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pylsl
from common import real_gaze

viewers, chunk, seconds = map(int, sys.argv[2:])
gaze = [np.column_stack(own[1:]) for own in real_gaze(Path(sys.argv[1]), viewers, 1000, seconds)]
outlets = [
    pylsl.StreamOutlet(pylsl.StreamInfo(f"v{k}", "Gaze", 2, 1000, "double64", f"v{k}"))
    for k in range(viewers)
]
deadline = time.monotonic() + 120
while not all(outlet.have_consumers() for outlet in outlets) and time.monotonic() < deadline:
    time.sleep(0.05)
time.sleep(1)
start = time.perf_counter()
for first in range(0, 1000 * seconds, chunk):
    time.sleep(max(start + (first + chunk) / 1000 - time.perf_counter(), 0))
    for outlet, own in zip(outlets, gaze, strict=True):
        outlet.push_chunk(own[first : first + chunk], pylsl.local_clock())
time.sleep(1)
print(1000 * seconds * viewers, flush=True)
time.sleep(60)
