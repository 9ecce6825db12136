"""The longest that the event loop stands still in a heavy session, while each kind of request is served.

Run as a script, this is the session's clients, which do what each line of their input names.
"""

import asyncio
import gc
import json
import sys
import time
from asyncio.subprocess import PIPE
from pathlib import Path

import numpy as np
from websockets.asyncio.client import connect

from streamgaze.cli.preparation import prepare
from streamgaze.feed.server import Feed
from streamgaze.live.runner import Runner
from streamgaze.messages import MergedSaccade
from streamgaze.record.writer import Recorder
from streamgaze.settings import Settings

CLIENTS, PHASE_S = 5, 1.5
COMMANDS = {
    "`history`": {"type": "history"},
    "a settings change": {"type": "configure", "clusters": {"window_s": 90, "angle_cutoff_deg": 12}},
    "a seek": {"type": "replay", "position": 15},
}
# The seek is last, as it empties the window and cannot be recorded.
PHASES = ("steady", "a late joiner", "the first page", *COMMANDS)


async def _longest_stall(seconds: float) -> float:
    """A gap counts for no more than the processor time in it, which leaves out other programs' turns."""
    longest, end = 0.0, time.perf_counter() + seconds
    while (wall := time.perf_counter()) < end:
        busy, turn = time.process_time(), asyncio.get_running_loop().create_future()
        asyncio.get_running_loop().call_later(0.001, turn.set_result, None)
        await turn
        longest = max(longest, min(time.perf_counter() - wall - 0.001, time.process_time() - busy))
    return longest


async def longest_stalls(folder: Path, settings: Settings, saccades: np.ndarray) -> dict[str, float]:
    gc.set_threshold(20_000, 20, 100)  # as the command does
    pipeline, sources = prepare([str(folder)], settings)
    window = pipeline._windows._recent[pipeline.stimulus.name]  # it would take hours to fill
    for number, segment in enumerate(saccades.tolist()):
        window.add(MergedSaccade("", 0, 0, 0, *segment, 1, 0, 0, ""), 0.0, number % 100)
    runner = Runner(pipeline, sources, feed := Feed(settings, port=0))
    await feed.start()
    runner.recorder = Recorder(folder.with_suffix(".mcap"), settings, pipeline.stimulus, print)
    runner.open()
    clients = await asyncio.create_subprocess_exec(
        sys.executable, __file__, str(feed.port), stdin=PIPE, stdout=PIPE
    )
    await clients.stdout.readline()
    session, stalls = asyncio.create_task(runner.run()), {}
    await asyncio.sleep(PHASE_S)
    for phase in PHASES:
        if phase == "a seek":
            recorder, runner.recorder = runner.recorder, None
            await asyncio.to_thread(recorder.close)
        clients.stdin.write(f"{phase}\n".encode())
        answer, stalls[phase] = asyncio.create_task(clients.stdout.readline()), 0.0
        while not answer.done():
            stalls[phase] = max(stalls[phase], await _longest_stall(PHASE_S))
        assert answer.result(), f"the clients failed at {phase}"
    clients.stdin.close()
    await clients.wait()
    session.cancel()
    await session
    return stalls


async def _clients(port: int) -> None:
    replies, readers = asyncio.Queue(), []

    async def join():
        socket = await connect(f"ws://127.0.0.1:{port}/feed", proxy=None, max_size=None, compression=None)

        async def read() -> None:
            async for text in socket:
                if text.startswith('[{"type":"reply"'):
                    replies.put_nowait(json.loads(text)[0])

        readers.append(asyncio.create_task(read()))
        return socket

    first, *_ = [await join() for _ in range(CLIENTS)]
    print(flush=True)
    while phase := (await asyncio.to_thread(sys.stdin.readline)).strip():
        if phase in COMMANDS:
            await first.send(json.dumps({**COMMANDS[phase], "id": 1}))
            assert (reply := await replies.get())["ok"], reply
        elif phase == "a late joiner":
            await join()
        elif phase == "the first page":
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(f"GET / HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nConnection: close\r\n\r\n".encode())
            assert b" 200 " in await reader.read()
        print(flush=True)


if __name__ == "__main__":
    asyncio.run(_clients(int(sys.argv[1])))
