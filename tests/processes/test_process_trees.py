import os
import sys

import psutil
import pytest

from crewboard.processes import process_trees


@pytest.mark.parametrize("platform", ["darwin", "linux"])
def test_process_is_still_found_after_the_clock_is_set(platform, monkeypatch):
    """A simulation: psutil's public start time moves by the step, as its source shows that it does on macOS."""
    monkeypatch.setattr(sys, "platform", platform)
    born = process_trees.born(os.getpid())
    unshifted = psutil.Process.create_time
    monkeypatch.setattr(psutil.Process, "create_time", lambda process: unshifted(process) + 3600)
    assert process_trees.find(os.getpid(), born)
    assert not process_trees.find(os.getpid(), born - 1)
