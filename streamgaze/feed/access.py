"""Who may connect. Gaze is personal data, and any web page can try to reach a local port."""

import ipaddress
import secrets
from collections.abc import Sequence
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
        self._origins = {origin.rstrip("/").lower() for origin in origins}

    def refusal(self, host: str, origin: str | None, token: str) -> str | None:
        """Why a request is refused, if it is."""
        if origin is not None and origin.lower() not in {f"http://{host.lower()}", *self._origins}:
            return "Pages from other sites may not connect. To trust one, start with --allow-origin."
        if self.token is None:
            return None if _names_loopback(host) else "Connect to 127.0.0.1 or localhost."
        if not secrets.compare_digest(token.encode(errors="replace"), self.token.encode()):
            return "The access token is missing or wrong. Use the address that streamgaze printed."
        return None


def _names_loopback(host_header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False
