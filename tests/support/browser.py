"""The machine's Chromium, for tests that drive a real browser."""

from tests.support import needs


def chromium():
    return needs.program("chromium", "Debian's chromium package")


def launch_options():
    """For Playwright's `chromium.launch`."""
    return {"executable_path": chromium(), "args": ["--disable-background-networking"]}
