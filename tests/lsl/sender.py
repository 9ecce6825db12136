"""An LSL app in its own process. Each input line is JSON, and is answered when it has been carried out."""

import json
import sys
import threading
import time

import pylsl

outlets = {}


def create(key, name, kind="Gaze", labels="xy", unit="pixels", source_id="id", form="double64", rate=500):
    info = pylsl.StreamInfo(name, kind, len(labels), rate, form, source_id)
    info.set_channel_labels(list(labels))
    info.set_channel_units(unit)
    outlets[key] = pylsl.StreamOutlet(info)


def play(key, y, count=10**5, ahead=0.0):
    """500 Hz, once it has a reader. x is the true time of the sample."""

    def work():
        outlets[key].wait_for_consumers(60)
        start = time.perf_counter()
        for t in (start + n / 500 for n in range(count)):
            time.sleep(max(0, t - time.perf_counter()))
            outlets[key].push_sample([t % 1000, y], pylsl.local_clock() - time.perf_counter() + t + ahead)

    threading.Thread(target=work, daemon=True).start()


def push(key, rows, ahead=0.0):
    outlets[key].wait_for_consumers(60)
    stamp = pylsl.local_clock() + ahead
    for n, row in enumerate(rows, 1 - len(rows)):
        row = [value.encode("latin-1") if isinstance(value, str) else value for value in row]
        outlets[key].push_sample(row, stamp + n / 500)
    return stamp


for line in sys.stdin:
    action, arguments, options = json.loads(line)
    print(json.dumps(globals()[action](*arguments, **options)), flush=True)
