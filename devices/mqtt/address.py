"""Where a broker is and how to log in. No error quotes an address, as it may hold a password."""

import os
import re
import ssl
from dataclasses import dataclass, field
from urllib.parse import unquote

from streamgaze.errors import SettingsError

USER_VARIABLE = "STREAMGAZE_MQTT_USER"
PASSWORD_VARIABLE = "STREAMGAZE_MQTT_PASSWORD"
CA_VARIABLE = "STREAMGAZE_MQTT_CA"
DEFAULT_PREFIX = "streamgaze"
MAX_PREFIX = 200

_ADDRESS = re.compile(
    r"(?P<scheme>mqtts?)://(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>[0-9]{1,5}))?(?:/(?P<prefix>[^@]*))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Broker:
    name: str  # the address without its login
    host: str = field(compare=False)
    port: int = field(compare=False)
    prefix: str = field(compare=False)
    user: str | None = field(compare=False, repr=False)
    password: str | None = field(compare=False, repr=False)
    tls: ssl.SSLContext | None = field(compare=False)


def parse_address(address: str) -> Broker:
    address, _, ca_file = address.partition("?ca=")
    parts = _ADDRESS.fullmatch(address)
    if not parts or not 0 < int(parts["port"] or 1) < 65536:
        raise SettingsError("Write the broker's address as mqtt://[USER[:PASSWORD]@]HOST[:PORT]/PREFIX.")
    scheme, prefix = parts["scheme"].lower(), (parts["prefix"] or "").strip("/") or DEFAULT_PREFIX
    if len(prefix) > MAX_PREFIX or not prefix.isprintable() or re.search(r"[+#$?]", prefix):
        raise SettingsError(
            f"Give the MQTT prefix as a plain name like lab/room1: up to {MAX_PREFIX} letters, without + # $ ? or @."
        )
    secure = scheme == "mqtts"
    if ca_file and not secure:
        raise SettingsError("A CA file is for TLS: start the broker's address with mqtts://.")
    port = int(parts["port"] or (8883 if secure else 1883))
    user = unquote(parts["user"] or "") or os.environ.get(USER_VARIABLE) or None
    password = unquote(parts["password"] or "") or os.environ.get(PASSWORD_VARIABLE) or None
    if parts["password"] and not user:
        raise SettingsError(
            "The broker's password needs a user name: write mqtt://USER:PASSWORD@HOST/PREFIX."
        )
    tls = _tls(ca_file or os.environ.get(CA_VARIABLE) or None) if secure else None
    name = f"{scheme}://{parts['host']}:{port}/{prefix}"
    return Broker(name, parts["host"].strip("[]"), port, prefix, user, password, tls)


def _tls(ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise SettingsError(
            f"Cannot read the CA file ({cause}): give the certificate of the broker's authority, as PEM."
        ) from None
