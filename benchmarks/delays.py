"""How late each kind of message is, in data time: python benchmarks/delays.py --data FOLDER

Real recordings at 250 Hz or more are fed one sample at a time. What only the data's end releases is left out.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from common import SETS, Labelled, load, print_table

import streamgaze as sg
from streamgaze.detect.options import DETECTORS
from streamgaze.inputs import Chunk, Join
from streamgaze.messages import Event, Frame, MergedSaccade, Message
from streamgaze.pipeline.core import Pipeline
from streamgaze.settings import Settings
from streamgaze.stimulus import Stimulus

FPS = 30
PROMPT_S = 0.02 + 1e-6
RECORDINGS_PER_SET = 12
COUNTED_FROM = {
    "saccade_start": "onset",
    "fixation_start": "onset",
    **dict.fromkeys(("fixation", "saccade", "pursuit", "blink", "merged_saccade"), "offset"),
    "frame": "its end",
}


def arrivals(recording: Labelled, step: Callable[..., list[Message]]) -> Iterator[tuple[float, Message]]:
    t, x, y = recording[1:4]
    for row, now in enumerate(t.tolist()):
        for message in step(t[row : row + 1], x[row : row + 1], y[row : row + 1]):
            yield now, message


def follow_detector(name: str, recording: Labelled, delays: dict[str, list[float]], counts: Counter) -> None:
    notices = {}
    for now, message in arrivals(recording, sg.detector(name, recording.screen).step):
        if message.type.endswith("_start"):
            notices[message.id] = (message.type, now)
        elif message.type == "withdrawn":
            counts[f"withdrawn {notices.pop(message.id)[0]}"] += 1
        elif isinstance(message, Event):
            delays[message.type].append(now - message.offset)
            counts[message.type] += 1
            if message.id in notices:
                kind, sent = notices.pop(message.id)
                delays[kind].append(sent - message.onset)
                counts[f"confirmed {kind}"] += 1
                counts[f"prompt {kind}"] += sent - message.onset <= PROMPT_S


def follow_pipeline(name: str, recording: Labelled, delays: dict[str, list[float]]) -> None:
    pipeline = Pipeline(Settings(detector=DETECTORS[name]()), Stimulus(fps=FPS))
    pipeline.process([Join("", recording.screen)])
    for now, message in arrivals(recording, lambda *sample: pipeline.process([Chunk("", *sample)])):
        if isinstance(message, MergedSaccade):
            delays[message.type].append(now - message.offset)
        elif isinstance(message, Frame):
            delays[message.type].append(now - (message.frame + 1) / FPS)


def spread_sample(recordings: list[Labelled]) -> list[Labelled]:
    fast = [r._replace(t=r.t - r.t[0]) for r in recordings if r.rate_hz >= 245]
    return fast[:: max(1, len(fast) // RECORDINGS_PER_SET)]


def in_ms(delays: list[float]) -> str:
    return "{:.0f} / {:.0f}".format(*1000 * np.percentile(delays, (50, 95))) if delays else "not sent"


def notice_shares(counts: Counter) -> list[str]:
    withdrawn = counts["withdrawn saccade_start"]
    settled = withdrawn + counts["confirmed saccade_start"]
    return [f"{counts['prompt saccade_start'] / counts['saccade']:.1%}", f"{withdrawn / settled:.1%}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--detectors", nargs="+", choices=DETECTORS, default=list(DETECTORS))
    options = parser.parse_args()
    delays, notice_rows = {name: defaultdict(list) for name in options.detectors}, []
    for name in options.detectors:
        by_set = {title: Counter() for title in SETS}
        for title, pattern in SETS.items():
            for recording in spread_sample(load(options.data, pattern)):
                follow_detector(name, recording, delays[name], by_set[title])
                follow_pipeline(name, recording, delays[name])
        by_set["All"] = sum(by_set.values(), Counter())
        notice_rows += [
            [f"`{name}`", title, own["saccade"], *notice_shares(own)]
            for title, own in by_set.items()
            if own["confirmed saccade_start"]
        ]
    print_table(
        ["Delay in ms, median / 95th percentile", "From", *(f"`{name}`" for name in delays)],
        [
            [f"`{kind}`", since, *(in_ms(own[kind]) for own in delays.values())]
            for kind, since in COUNTED_FROM.items()
        ],
    )
    print_table(
        ["Detector", "Set", "Saccades", "Announced within 20 ms", "`saccade_start` withdrawn"], notice_rows
    )
