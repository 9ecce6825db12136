import asyncio

from streamgaze.errors import SourceError
from streamgaze.live.supervision import keep_trying


async def test_a_source_that_fails_just_as_it_is_stopped_is_not_tried_again():
    attempts = asyncio.Queue()

    async def attempt():
        attempts.put_nowait(None)
        try:
            await asyncio.sleep(5)
        finally:
            raise SourceError("The connection closed.")

    told = []
    task = asyncio.create_task(keep_trying("tracker", attempt, told.append))
    await attempts.get()
    task.cancel()
    await asyncio.wait([task], timeout=2)
    assert task.cancelled() and attempts.empty() and not told
