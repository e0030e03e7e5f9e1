"""Programs that some tests need from the machine."""

import os
import shutil

import pytest


def program(name, install, folders=()):
    """The program's path, from PATH or else `folders`. Without it the test skips, and says what to install."""
    found = shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, folders)))
    if not found:
        pytest.skip(f"{name} is not installed. Install {install}.")
    return found


def fail_if_skipped_in_ci(report):
    """CI installs every program, so a skip there would hide a test that never ran."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI", "").lower() == "true":
        report.outcome, report.longrepr = "failed", f"Under CI=true a skip fails. {report.longrepr[2]}"
    return report
