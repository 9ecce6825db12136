"""What forwarders and hubs say to each other, as docs/mqtt.md gives it."""

from typing import Annotated

import msgspec

from streamgaze.device import Device
from streamgaze.inputs import Announce, Chunk, Health, Mark, Note
from streamgaze.record.format import array_from_bytes, array_to_bytes

VERSION = 1
MAX_RECORDS = 100  # in a message
MAX_VIEWERS = 2000
WINDOW = 2000  # records that may be on their way to a hub
GONE_AFTER_S = 3.0  # longer than the longest pause between attempts to reconnect

Id = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{16}\Z")]  # random, and safe as a topic level
Name = Annotated[str, msgspec.Meta(max_length=200)]
Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 53)]
Time = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
Record = Announce | Chunk | Health | Mark | Note


class Account(msgspec.Struct):
    """What one viewer's records add up to, before some sequence number."""

    device: Device
    samples: Count = 0
    missing: Count = 0


class Hello(msgspec.Struct, tag="hello"):
    """From a forwarder to any hub. `run` is new at each of its starts."""

    run: Id
    name: Name
    viewers: Annotated[list[Name], msgspec.Meta(max_length=MAX_VIEWERS)]
    ended: bool = False
    version: int = VERSION


class Poll(msgspec.Struct, tag="poll"):
    """From a hub: a ping, and a receipt for all before `next`. A new `attempt` asks for the rest again."""

    hub: Id
    t: Time
    attempt: Count  # 0 asks for nothing yet
    next: Count | None


class Pong(msgspec.Struct, tag="pong"):
    run: Id
    ping_t: Time
    t: Time
    attempt: Count
    sent: Count  # the hub should by now have all before this


class Data(msgspec.Struct, tag="data"):
    """Records numbered from `first`. `accounts` stands in for all earlier ones, if those will not come."""

    run: Id
    attempt: Count
    first: Count
    records: Annotated[list[msgspec.Raw], msgspec.Meta(max_length=MAX_RECORDS)]
    accounts: Annotated[dict[str, Account], msgspec.Meta(max_length=MAX_VIEWERS)] | None = None


UNREADABLE = (msgspec.MsgspecError, ValueError, RecursionError)
encode = msgspec.msgpack.Encoder(enc_hook=array_to_bytes).encode
decode_poll = msgspec.msgpack.Decoder(Poll).decode
decode_for_hub = msgspec.msgpack.Decoder(Hello | Pong | Data).decode
decode_record = msgspec.msgpack.Decoder(Record, dec_hook=array_from_bytes).decode


# A prefix cannot hold an @, so these never fall among another prefix's topics.
def hello_topic(prefix: str) -> str:
    return f"{prefix}/@hello"


def inbox_topic(prefix: str, owner: str) -> str:
    return f"{prefix}/@to/{owner}"
