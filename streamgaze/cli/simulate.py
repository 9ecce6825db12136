"""`simulate`: play viewers as a real device would."""

from collections.abc import Sequence
from pathlib import Path

from streamgaze.cli.terminal import printable, run_until_stopped
from streamgaze.devices.rehearsal import Show, recorded_actors, simulated_actors
from streamgaze.errors import SettingsError
from streamgaze.settings import Settings


def cast(files: Sequence[Path], settings: Settings, viewers: int, rate_hz: float) -> Show:
    return Show(recorded_actors(files, settings)) if files else Show(*simulated_actors(viewers, rate_hz))


def simulate_device(device: str, show: Show, broker: str | None, port: int) -> None:
    if device == "lsl":
        from streamgaze.devices.lsl.simulator import simulate_lsl

        run_until_stopped(simulate_lsl(show, _say))
    elif device == "eyetribe":
        from streamgaze.devices.eyetribe.simulator import simulate_eyetribe

        run_until_stopped(simulate_eyetribe(show, port, _say))
    elif device == "mqtt":
        from streamgaze.devices.mqtt.simulator import simulate_mqtt

        run_until_stopped(simulate_mqtt(show, broker or "mqtt://127.0.0.1/streamgaze", _say))
    else:
        raise SettingsError(f"There is no device '{device}' to simulate: choose lsl, eyetribe or mqtt.")


def _say(text: str) -> None:
    print(printable(text))
