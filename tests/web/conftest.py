import pytest

from tests.support import browser as machine
from tests.support.dashboard import Dashboard


@pytest.fixture
def dashboard(kanban, board):
    served = Dashboard(kanban)
    yield served
    served.http.close()


@pytest.fixture(scope="package")
def chromium():
    """One browser for this folder's tests. It ends with them, since Playwright occupies the thread's event loop."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**machine.launch_options())


@pytest.fixture
def new_page(chromium):
    """Opens pages with Playwright's options. A test that provokes a console error removes it from `page.errors`."""
    pages = []

    def open_page(**options):
        opened = chromium.new_context(**machine.DESKTOP | options).new_page()
        opened.set_default_timeout(20_000)
        opened.errors = []
        opened.on("console", lambda message: message.type == "error" and opened.errors.append(message.text))
        opened.on("pageerror", lambda error: opened.errors.append(str(error)))
        pages.append(opened)
        return opened

    yield open_page
    errors = [error for opened in pages for error in opened.errors]
    for opened in pages:
        opened.context.close()
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()
