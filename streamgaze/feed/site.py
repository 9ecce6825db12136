"""The pages and the stimulus, over HTTP. Requests choose from a fixed list, and never name a path."""

import logging
from importlib.resources import files
from pathlib import Path

from aiohttp import web

from streamgaze.feed.access import Access

PAGES = Path(str(files("streamgaze.pages")))
# Windows' registry may call a script plain text, which a browser will not run as a module.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Site:
    def __init__(self, access: Access, stimulus: Path | None) -> None:
        self._access = access
        self._files = {f"/pages/{path.name}": path for path in PAGES.iterdir() if path.suffix in _TYPES}
        self._files |= {"/": PAGES / "dashboard.html", "/watch": PAGES / "watch.html"}
        if stimulus:
            self._files["/stimulus"] = stimulus

    def server(self, logger: logging.Logger) -> web.Server:
        return web.Server(self._answer, access_log=None, logger=logger)

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        refusal = self._access.foreign(host, origin)
        if not request.path.startswith("/pages/"):  # the scripts are public, and are fetched without a query
            refusal = refusal or self._access.stranger(request.query, request.path != "/")
        if refusal:
            return web.Response(status=403, text=refusal, headers=_HEADERS)
        if request.method not in ("GET", "HEAD") or request.path not in self._files:
            return web.Response(
                status=404, text="The dashboard is at /, the player at /watch and the feed at /feed."
            )
        path = self._files[request.path]
        kind = {"Content-Type": _TYPES[path.suffix]} if path.parent == PAGES else {}
        return web.FileResponse(path, headers=_HEADERS | kind)
