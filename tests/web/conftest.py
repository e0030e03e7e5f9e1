import pytest

from tests.support import browser as machine
from tests.support.dashboard import Dashboard


@pytest.fixture
def dashboard(kanban, board):
    served = Dashboard(kanban)
    yield served
    served.http.close()


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**machine.launch_options())


@pytest.fixture
def page(chromium):
    """A desktop page. A test that provokes a console error removes it from `page.errors`."""
    context = chromium.new_context(viewport={"width": 1440, "height": 900}, color_scheme="dark")
    opened = context.new_page()
    opened.set_default_timeout(20_000)
    opened.errors = []
    opened.on("console", lambda message: message.type == "error" and opened.errors.append(message.text))
    opened.on("pageerror", lambda error: opened.errors.append(str(error)))
    yield opened
    errors = list(opened.errors)
    context.close()
    assert errors == []
