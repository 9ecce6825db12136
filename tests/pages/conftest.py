"""Modules here set `pytestmark = pytest.mark.chromium`."""

import pytest
from browser import chromium


@pytest.fixture(scope="module")  # any longer, and Playwright's event loop would be in later tests' way
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def new_page(browser):
    """Opens a page of a given size. An error in its scripts fails the test."""
    pages, errors = [], []

    def open_page(url, width=1366, height=768):
        page = browser.new_page(viewport={"width": width, "height": height})
        pages.append(page)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors
