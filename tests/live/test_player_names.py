import asyncio

from streamgaze.clock import now
from streamgaze.device import Device
from streamgaze.inputs import Note
from streamgaze.live.intake import Intake
from streamgaze.settings import load_settings


async def test_a_player_with_a_name_that_no_tracker_has_is_told_of_once(monkeypatch):
    monkeypatch.setattr("streamgaze.live.intake.HEALTH_EVERY_S", 0.05)
    notes = asyncio.Queue()
    intake = Intake(load_settings(), lambda items: [notes.put_nowait(i) for i in items if type(i) is Note])
    watching = asyncio.create_task(intake.watch())
    for names, unknown in ((["anna", "ana"], "ana"), (["ana", "ben"], "ben")):
        for name in names:
            intake.mark(now(), f'streamgaze:{{"action": "start", "viewer": "{name}"}}')
        intake.link(1, ["anna"], Device())
        assert f"A player reports for '{unknown}'" in (await asyncio.wait_for(notes.get(), 30)).text
    watching.cancel()
