"""The machine's Chromium, for tests that drive a real browser."""

from tests.support import needs

DESKTOP = {"viewport": {"width": 1440, "height": 900}, "color_scheme": "dark"}
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}


def chromium():
    return needs.program("chromium", "Debian's chromium package")


def launch_options():
    """For Playwright's `chromium.launch`."""
    return {"executable_path": chromium(), "args": ["--disable-background-networking"]}


def serious_faults(page):
    """Return the serious and critical faults of accessibility that axe finds."""
    from axe_playwright_python.sync_playwright import Axe

    found = Axe().run(page).response["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    return [(fault["id"], node["html"]) for fault in serious for node in fault["nodes"]]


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
