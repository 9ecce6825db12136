"""One connection to a broker, with its failures put in words."""

import asyncio
import logging
import math
import socket
import ssl
from collections.abc import Awaitable, Callable, Sequence

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from streamgaze.errors import SourceError

from .address import CA_VARIABLE, PASSWORD_VARIABLE, Broker

MAX_PAYLOAD_BYTES = 2 << 20
PATIENCE_S = 5
_LOGIN_REFUSED = (134, 135)
_QUIET = logging.Logger("mqtt", logging.CRITICAL)

Publish = Callable[[str, bytes, int], Awaitable[None]]  # topic, payload, quality of service


async def converse(
    broker: Broker,
    speak: Callable[[Publish], Awaitable[None]],
    topics: Sequence[str] = (),
    hear: Callable[[bytes], None] = lambda payload: None,
) -> None:
    """Connect and subscribe, then run `speak` to its end. `hear` gets each payload, and must not raise."""

    class Unqueued(asyncio.Queue[aiomqtt.Message]):
        """With no queue, arrival times are exact, and a reader that is behind slows the socket."""

        def put_nowait(self, message: aiomqtt.Message) -> None:
            if not message.retain and len(message.payload) <= MAX_PAYLOAD_BYTES:
                hear(message.payload)

    limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    limits.MaximumPacketSize = MAX_PAYLOAD_BYTES
    client = aiomqtt.Client(
        broker.host,
        broker.port,
        username=broker.user,
        password=broker.password,
        tls_context=broker.tls,
        protocol=aiomqtt.ProtocolVersion.V5,
        properties=limits,
        queue_type=Unqueued,
        keepalive=PATIENCE_S,
        timeout=PATIENCE_S,
        logger=_QUIET,
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
    )

    async def publish(topic: str, payload: bytes, qos: int) -> None:
        await client.publish(topic, payload, qos, timeout=math.inf)  # the keep-alive notices a dead broker

    async def talk() -> None:
        for topic in topics:
            if any(code != 0 for code in await client.subscribe(topic, timeout=math.inf)):
                raise SourceError(f"The broker does not let this user read {topic}: check its access list.")
        await speak(publish)

    # aiomqtt can swallow a cancellation while it connects or disconnects.
    task, connected = asyncio.current_task(), False
    assert task
    try:
        async with client:
            connected = True
            if not task.cancelling():
                await _until_one_ends(talk(), anext(client.messages))  # the second raises on a disconnection
    except aiomqtt.MqttError as error:
        if not task.cancelling():
            raise SourceError("The connection to the broker broke." if connected else _why(error)) from None
    if task.cancelling():
        raise asyncio.CancelledError


async def woken(event: asyncio.Event, within_s: float) -> None:
    """Wait for the event or the time, and clear it."""
    timer = asyncio.get_running_loop().call_later(within_s, event.set)
    await event.wait()
    timer.cancel()
    event.clear()


async def finish(task: asyncio.Task[None], within_s: float | None) -> None:
    """Give a task this long to end, and then end it."""
    try:
        await asyncio.wait([task], timeout=within_s)
    finally:
        task.cancel()
    await asyncio.wait([task], timeout=1)


async def _until_one_ends(*work: Awaitable[object]) -> None:
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _why(error: aiomqtt.MqttError) -> str:
    cause = error.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"The broker's certificate is not trusted ({cause.verify_message.rstrip('.')}): use the host name that "
            f"it was made for, and name its authority's file with ?ca=FILE or {CA_VARIABLE}."
        )
    if isinstance(error, aiomqtt.MqttCodeError):
        if getattr(error.rc, "value", None) in _LOGIN_REFUSED:
            return f"The broker refused the user name or password: check the address and {PASSWORD_VARIABLE}."
        return f"The broker refused the connection ({error.rc}): it must speak MQTT 5."
    if isinstance(cause, socket.gaierror):
        return "The broker's host name is unknown: check its spelling."
    if isinstance(cause, ssl.SSLError | ConnectionResetError) or str(error) == "Operation timed out":
        return "The broker does not answer as expected: check the port, and whether it is for mqtt:// or mqtts://."
    return "No broker answers there: start it, and check the address and the firewall."
