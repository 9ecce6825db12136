"""The floor for latency: pull from LSL and broadcast each newest stamp. python relay.py VIEWERS threads|poller"""

import asyncio
import sys
import threading
import time

import msgspec
import pylsl
from websockets.asyncio.server import broadcast, serve


async def main(viewers: int, threads: bool) -> None:
    streams = {}
    while len(streams) < viewers:
        streams |= {info.uid(): info for info in pylsl.resolve_streams(1.0)}
    inlets = [(info.name(), pylsl.StreamInlet(info, max_buflen=10)) for info in streams.values()]
    loop = asyncio.get_running_loop()
    async with serve(lambda client: client.wait_closed(), "127.0.0.1", 0, compression=None) as server:

        def pull(own: list, timeout: float) -> None:
            while True:
                pulled = [
                    (name, inlet.pull_chunk(timeout, min_samples=1, as_numpy=True)[1]) for name, inlet in own
                ]
                if newest := [
                    {"type": "gaze", "viewer": name, "t": float(t[-1])} for name, t in pulled if len(t)
                ]:
                    loop.call_soon_threadsafe(send, msgspec.json.encode(newest))
                if not timeout:
                    time.sleep(0.001)

        def send(text: bytes) -> None:
            broadcast(server.connections, text, text=True)

        for arguments in [([inlet], 1.0) for inlet in inlets] if threads else [(inlets, 0.0)]:
            threading.Thread(target=pull, args=arguments, daemon=True).start()
        print(f"Feed: ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}/feed", flush=True)
        await asyncio.sleep(300)


asyncio.run(main(int(sys.argv[1]), sys.argv[2] == "threads"))
