"""The live status table."""

import asyncio
import sys
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from streamgaze.cli.terminal import printable
from streamgaze.live.runner import Runner
from streamgaze.messages import Clusters, Frame, Quality
from streamgaze.pipeline.quality import ENDED, SILENT, TRACKING

if TYPE_CHECKING:
    from rich.text import Text

REFRESH_S = 0.5
BAD_LOSS = 0.5
_ROW = "{:<27.27} {:<8} {:>7} {:>5} {:>7} {:>11} {:>8}"


@asynccontextmanager
async def status_table(runner: Runner) -> AsyncIterator[None]:
    """Show the table while the block runs, if there is a terminal to show it on."""
    if not sys.stdout.isatty():
        yield
        return
    from rich.live import Live

    with Live(auto_refresh=False) as live:

        async def refresh() -> None:
            while True:
                live.update(_render(runner, live.console.height - 8))
                # A terminal can block, as on Windows while text is selected. The session must not.
                await asyncio.to_thread(live.refresh)
                await asyncio.sleep(REFRESH_S)

        task = asyncio.create_task(refresh())
        try:
            yield
        finally:
            task.cancel()
            live.update(_render(runner, live.console.height - 8))


def _render(runner: Runner, height: int) -> "Text":
    from rich.text import Text

    state = runner.feed.state
    text = Text(no_wrap=True, overflow="crop")
    text.append(
        _ROW.format("Viewer", "State", "Rate Hz", "Loss", "RMS deg", "Samples", "Dropped") + "\n", "bold"
    )
    viewers = most_urgent_first(state.quality.values())
    for q in viewers[: max(height, 1)]:
        cells = (_shown(q.rate_hz, ".0f"), _shown(q.loss, ".0%"), _shown(q.rms_deg, ".3f"), f"{q.samples:,}")
        row = _ROW.format(printable(q.viewer), q.state, *cells, f"{q.dropped + q.late + q.missing:,}")
        text.append(row + "\n", "bold red" if _in_trouble(q) else "")
    if len(viewers) > height:
        text.append(f"... and {len(viewers) - max(height, 1)} more\n")
    parts = [f"{len(viewers)} viewers", f"{len(runner.feed.outboxes)} clients"]
    if player := runner.player:
        parts.append(f"{min(player.position, player.end):.1f} of {player.end:.1f} s")
    if frame := state.latest.get(Frame):
        parts.append(f"frame {frame.frame}, Gini {_shown(frame.gini, '.2f')}")
    if clusters := state.latest.get(Clusters):
        parts.append(f"{len(clusters.clusters)} clusters")
    if runner.recorder and runner.recorder.problem:
        text.append(f"{runner.recorder.problem}\n", "bold white on red")
    elif runner.recorder:
        parts.append("recording")
    return text.append(" | ".join(parts))


def most_urgent_first(viewers: Iterable[Quality]) -> list[Quality]:
    """Only the first fit on the screen, and a cohort must not push out those who are being tracked."""
    return sorted(viewers, key=lambda quality: (not _in_trouble(quality), quality.state == ENDED))


def _in_trouble(quality: Quality) -> bool:
    return quality.state == SILENT or (quality.state == TRACKING and (quality.loss or 0) > BAD_LOSS)


def _shown(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)
