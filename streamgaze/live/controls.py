"""Carry out clients' commands. Whatever affects a result becomes an input, and so is recorded."""

from typing import TYPE_CHECKING

import msgspec
import numpy as np

from streamgaze.areas.options import Area, check_together
from streamgaze.clock import now
from streamgaze.device import Device
from streamgaze.errors import SettingsError
from streamgaze.feed import commands as c
from streamgaze.inputs import Configure, Mark, Playback, SetAreas
from streamgaze.live.intake import Intake
from streamgaze.messages import Programme
from streamgaze.saccades.options import ClusterSettings
from streamgaze.screen import ScreenSettings
from streamgaze.settings import checked

if TYPE_CHECKING:
    from streamgaze.live.runner import Runner

START_IN_S = 0.4  # for every page to hear of a start, and find the frame
BELIEVABLE_S = 60.0


class Controls:
    def __init__(self, runner: "Runner") -> None:
        self._runner = runner

    def obey(self, command: c.Command, viewer: str | None) -> None:
        """`viewer` is the one whom a participant's link names."""
        runner = self._runner
        match command:
            case c.Marker() if runner.intake:
                runner.intake.mark(_stamp(command.t), command.text, command.viewer)
            case c.Marker():
                runner.emit(
                    [
                        Mark(
                            runner.replay_stamp if command.t is None else command.t,
                            command.text,
                            command.viewer,
                        )
                    ]
                )
            case c.Configure():
                current = msgspec.to_builtins(runner.pipeline.settings.clusters)
                runner.emit([Configure(checked(current | command.clusters, ClusterSettings, "clusters"))])
            case c.Draw():
                area = checked(command.area, Area, "area")
                self._replace_area(area.stimulus, area.name, area)
            case c.Erase():
                self._replace_area(command.stimulus, command.name, None)
            case c.Replay():
                runner.steer(command.playing, command.speed, command.position)
            case c.Watch():
                self._announce(command)
            case c.Playback() | c.Shown():
                intake, fields = self._intake(), msgspec.structs.asdict(command)
                fields = {"action": "shown", "viewer": viewer, **fields}
                del fields["id"]
                intake.add(checked({**fields, "t": _stamp(command.t), "origin": intake.origin}, Playback))
            case c.Pointer() if not runner.feed.offer.pointer:
                raise SettingsError("The pointer counts as gaze only with pointer:// among the sources.")
            case c.Pointer():
                device = Device("pointer", "fraction", given=ScreenSettings(*command.screen))
                t, x, y = np.array(command.samples, np.float64).T.copy()
                _stamp(t.item(-1))
                link = self._intake().link(("pointer", viewer), [viewer or "pointer"], device, counted=True)
                link.push(t, x, y, offset=0.0, trusted=True)

    def _replace_area(self, stimulus: str | None, name: str, new: Area | None) -> None:
        areas = {(area.stimulus, area.name): area for area in self._runner.pipeline.settings.areas}
        if new:
            areas[stimulus, name] = new
        elif not areas.pop((stimulus, name), None):
            raise SettingsError(f"There is no area '{name}' with that stimulus.")
        try:
            check_together(list(areas.values()))
        except ValueError as error:
            raise SettingsError(f"The area is refused: {error}.") from None
        self._runner.emit([SetAreas(tuple(areas.values()))])

    def _intake(self) -> Intake:
        if not self._runner.intake:
            raise SettingsError("A player can drive live viewers only, and this session has no live source.")
        return self._runner.intake

    def _announce(self, command: c.Watch) -> None:
        self._intake()
        known = self._runner.feed.state.programmes
        old = known.get(command.viewer) or known.get(None) or Programme(None, False, 0.0, 0.0, 0)
        playing = old.playing if command.playing is None else command.playing
        at = now() + START_IN_S
        reached = old.position + (max(at - old.t, 0.0) if old.playing else 0.0)
        position = reached if command.position is None else command.position
        if edges := self._runner.pipeline.stimulus.edges:
            position = min(position, edges[-1])
        take = old.take + (command.position is not None)
        self._runner.publish([Programme(command.viewer, playing, position, at, take)])


def _stamp(t: float | None) -> float:
    if t is not None and abs(t - now()) > BELIEVABLE_S:
        raise SettingsError(
            "That t is not on the session's clock: leave it out, or read the clock with ping."
        )
    return now() if t is None else t
