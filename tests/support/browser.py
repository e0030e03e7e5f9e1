"""The machine's Chromium, for tests that drive a real browser."""

import shutil
from contextlib import contextmanager

from tests.support import needs
from tests.support.cli import until

DESKTOP = {"viewport": {"width": 1440, "height": 900}, "color_scheme": "dark"}
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}


def chromium():
    return needs.program("chromium", "Debian's chromium package")


def launch_options():
    """For Playwright's `chromium.launch`. The headless shell is Chromium without its window, and a third faster."""
    program = shutil.which("chromium-headless-shell") or chromium()
    return {"executable_path": program, "args": ["--disable-background-networking"]}


def serious_faults(page, within="html", rules=None):
    """Return the serious and critical faults of accessibility that axe finds, by all its rules or by `rules`."""
    from axe_playwright_python.base import AXE_SCRIPT

    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    options = {"resultTypes": ["violations"], "selectors": False, "preload": False}
    if rules:
        options["runOnly"] = rules
    # Sifted in the page, since handing over axe's whole report costs more than making it.
    return page.evaluate(
        """async ([within, options]) => (await axe.run(within, options)).violations
               .filter(fault => ["serious", "critical"].includes(fault.impact))
               .flatMap(fault => fault.nodes.map(node => `${fault.id}: ${node.html} ${node.failureSummary}`))""",
        [within, options],
    )


def small_targets(page, within="body"):
    """Return the controls in sight that are less than 44 px wide or high."""
    controls = "button, .button, select, textarea, summary, nav a, input:not([type=checkbox], [type=radio])"
    return (
        page.locator(within)
        .locator(controls)
        .evaluate_all(
            """all => all.filter(one => one.checkVisibility() && Math.min(one.offsetWidth, one.offsetHeight) < 44)
                     .map(one => one.outerHTML)"""
        )
    )


def intercept(page, address, handle):
    """Route a loaded page's requests, and wait until that is in force: on a busy machine, the next one can slip by."""
    page.route("**/healthz?intercepted", lambda route: route.fulfill(json=True))
    page.route(address, handle)
    until(lambda: page.evaluate("fetch('/healthz?intercepted').then(reply => reply.json())") is True, "interception")


@contextmanager
def held_back(page, address):
    """Let the page's requests to `address` wait until the block ends."""
    waiting = []
    is_over = False
    intercept(page, address, lambda route: route.continue_() if is_over else waiting.append(route))
    try:
        yield
    finally:
        is_over = True
        for route in waiting:
            route.continue_()
