"""The detectors' throughput, pixels in and event objects out, on all the labelled recordings."""

from functools import partial
from pathlib import Path

import peers
from common import SETS, Labelled, Row, best_seconds, load

import streamgaze as sg


def _ours(name: str, recordings: list[Labelled]) -> None:
    for recording in recordings:
        detector = sg.detector(name, recording.screen)
        detector.push(recording.t, recording.x, recording.y)
        detector.flush()


def measure(data: Path) -> list[Row]:
    recordings = [r for pattern in (*SETS.values(), "lund2013/dots") for r in load(data, pattern)]
    millions = sum(len(recording.t) for recording in recordings) / 1e6
    ivt = ("pymovements I-VT", best_seconds(lambda: [peers.pymovements_ivt(r) for r in recordings], 7))
    idt = ("pymovements I-DT", best_seconds(lambda: [peers.pymovements_idt(r) for r in recordings], 1))
    some = recordings[::5]  # REMoDNaV is slow, so its time is scaled up from these
    share = sum(len(recording.t) for recording in some) / 1e6 / millions
    remodnav = (
        "REMoDNaV on a fifth",
        best_seconds(lambda: [peers.remodnav_labels(r) for r in some], 2) / share,
    )
    rows = []
    for name, (peer, theirs), target in (
        ("adaptive", remodnav, 50),
        ("ivt", ivt, 3),
        ("idt", idt, 200),
        ("projection", idt, 50),
        ("mixture", ivt, None),
        ("mst", idt, None),
    ):
        ours = best_seconds(partial(_ours, name, recordings), 15)
        rows.append(
            (
                f"`{name}` on {millions:.2f} M real samples",
                f"{millions / ours:.1f} M/s",
                f"{peer}, {millions / theirs:.2f} M/s",
                f"{theirs / ours:.1f}x ({f'target {target}x' if target else 'no target'})",
                theirs / ours >= (target or 0),
            )
        )
    return rows
