"""Move samples from the inlets to the event loop with little delay."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor

from streamgaze.clock import now

from .inlet import Delivery, Inlet

FEW = 4  # up to this many gaze streams get a waiting thread each; more would fight over the interpreter
WAIT_S = 0.05
POLL_S = 0.001
TURN_S = 0.001  # of pulling, before the loop gets to process it
MAX_WAITING = 512  # deliveries on their way to the loop; the rest stays in the inlet's own buffer

Take = Callable[[Delivery], None]


class Pump:
    def __init__(self) -> None:
        self._busy = 0
        self._polled: dict[Inlet, tuple[Take, asyncio.Future[None]]] = {}
        self._wanted = asyncio.Event()

    async def carry(self, inlet: Inlet, take: Take, worker: Executor, sparse: bool) -> None:
        """Call `take` on the loop with all that comes, until cancelled. `worker` has one thread."""
        loop = asyncio.get_running_loop()
        waiting: deque[Delivery] = deque()
        failure: asyncio.Future[None] = loop.create_future()

        def hand_over() -> None:
            try:
                while waiting:
                    take(waiting.popleft())
            except Exception as error:
                inlet.stopping.set()
                if not failure.done():
                    failure.set_exception(error)

        def wait_and_pull() -> None:
            # Without a source id, liblsl discards what is queued when the sender exits, so none may queue.
            always = sparse or not inlet.outlet.recoverable
            while (always or self._busy <= FEW or inlet.settling) and not inlet.stopping.is_set():
                if len(waiting) >= MAX_WAITING:
                    time.sleep(POLL_S)
                elif deliveries := inlet.read(WAIT_S):
                    waiting.extend(deliveries)
                    loop.call_soon_threadsafe(hand_over)

        self._busy += not sparse
        try:
            await loop.run_in_executor(worker, wait_and_pull)
            self._polled[inlet] = (take, failure)
            self._wanted.set()
            await failure
        finally:
            self._busy -= not sparse
            self._polled.pop(inlet, None)
            waiting.extend(await asyncio.shield(_drained(inlet, worker)))
            hand_over()

    async def poll(self) -> None:
        """Runs for the whole session. Pulls that do not wait are quick enough for the loop itself."""
        while await self._wanted.wait():
            turn_ends = now() + TURN_S
            for inlet, (take, failure) in list(self._polled.items()):
                if failure.done():
                    continue
                try:
                    for delivery in inlet.read():
                        take(delivery)
                except Exception as error:
                    failure.set_exception(error)
                if now() > turn_ends:
                    await asyncio.sleep(0)
                    turn_ends = now() + TURN_S
            if not self._polled:
                self._wanted.clear()
            await asyncio.sleep(POLL_S)


def _drained(inlet: Inlet, worker: Executor) -> asyncio.Future[list[Delivery]]:
    inlet.stopping.set()
    return asyncio.wrap_future(worker.submit(inlet.drain))
