"""axe finds nothing serious on any page, in light or dark."""

import pytest
from fastapi.routing import iter_route_contexts

from crewboard.web import app
from tests.support.browser import serious_faults
from tests.web import full_home

UNFOLD = "all => all.forEach(one => one.open = true)"
# A page has loaded its live regions once none of its requests is open.
COUNT_READS = """{
  const plain = fetch;
  window.reading = 0;
  window.fetch = (...all) => (window.reading++, plain(...all).finally(() => window.reading--));
}"""


def plain_pages(dashboard):
    """Return the address of each route that gives a whole page and needs no parameter."""
    routes = [route for router in app._page_routers() for route in iter_route_contexts(router.routes)]
    paths = [route.path for route in routes if "GET" in route.methods and "{" not in route.path]
    return [path for path in paths if dashboard.http.get(path).text.startswith("<!doctype")]


@pytest.fixture
def cards(board, repo, model):
    return full_home.fill(board, repo)


@pytest.mark.timeout(300)
def test_every_page_drawer_and_dialog(board, cards, dashboard, page):
    faults = {}

    def check(name, within="html"):
        page.wait_for_function("() => !window.reading")
        page.emulate_media(color_scheme="dark")
        faults[f"{name}, dark"] = serious_faults(page, within)
        page.emulate_media(color_scheme="light")
        faults[f"{name}, light"] = serious_faults(page, within, rules=["color-contrast", "link-in-text-block"])

    page.add_init_script(COUNT_READS)
    page.emulate_media(reduced_motion="reduce")
    page.goto(dashboard.link)
    paths = plain_pages(dashboard)
    assert set(page.locator(".topbar nav a").evaluate_all("all => all.map(one => one.pathname)")) <= set(paths)
    page.locator("#goal-box summary").click()
    check("the board")
    page.keyboard.press("Control+k")
    check("the palette", "#palette")

    for path in [*paths, f"/goals/{cards['goal'].id}", "/profiles/writer"]:
        page.goto(dashboard.url + path)
        page.locator("main details").evaluate_all(UNFOLD)
        check(path, "main")
        for dialog in page.locator("main dialog").all():
            dialog.evaluate("one => one.showModal()")
            check(f"{path}, {dialog.get_attribute('id')}", "dialog[open]")
            dialog.evaluate("one => one.close()")

    for state in ("done", "question", "review"):
        page.goto(f"{dashboard.url}/inbox?card={cards[state].id}")
        page.locator("#sheet-title").wait_for()
        page.locator("#drawer details").evaluate_all(UNFOLD)
        check(f"the drawer, {state}", "#drawer")
    page.locator("#drawer").get_by_role("button", name="Cancel card").click()
    check("a confirmation", "#question")

    page.goto(dashboard.url + "/join/" + board.users_invite("mia").link.rpartition("/")[2])
    check("an invitation")
    assert {name: found for name, found in faults.items() if found} == {}
