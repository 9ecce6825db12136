"""Headless Chromium, for the tests and the benchmark of the pages."""

from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright
from system_programs import find

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@contextmanager
def chromium():
    """Playwright's event loop runs in this thread until the block ends, so `asyncio.run` cannot."""
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=find("chromium"), args=_OFFLINE)) as browser,
    ):
        yield browser
