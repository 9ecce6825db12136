"""Who may connect. Gaze is personal data, and any web page can try to reach a local port."""

import hmac
import ipaddress
import secrets
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    """On loopback the Host header must name loopback. On any other address a token is needed."""

    def __init__(self, listening_on: str, origins: Sequence[str] = ()) -> None:
        self.token = None if is_loopback(listening_on) else secrets.token_urlsafe(18)
        self._secret = secrets.token_bytes()
        self._origins = {origin.rstrip("/").lower() for origin in origins}

    def key(self, viewer: str) -> str:
        """What a participant's link carries. It opens the player of that viewer, or of all if empty."""
        return hmac.new(self._secret, viewer.encode(errors="replace"), "sha256").hexdigest()[:24]

    def foreign(self, host: str, origin: str | None) -> str | None:
        """Why a request that another site may have caused is refused, if it is one."""
        if origin is not None and origin.lower() not in {f"http://{host.lower()}", *self._origins}:
            return "Pages from other sites may not connect. To trust one, start with --allow-origin."
        return None if self.token or _names_loopback(host) else "Connect to 127.0.0.1 or localhost."

    def stranger(self, query: Mapping[str, str], participants_too: bool) -> str | None:
        """Why a request without the right secret is refused, if it is one."""
        if self.token is None or _same(query.get("token", ""), self.token):
            return None
        if participants_too and _same(query.get("key", ""), self.key(query.get("viewer", ""))):
            return None
        return "The access token is missing or wrong. Use the address that streamgaze printed."


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _names_loopback(host_header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False
