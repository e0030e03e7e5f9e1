"""Most of a command's time goes on imports. This says what the most used commands may import."""

import subprocess
import sys

import pytest

from tests.support.cli import KANBAN

PACKAGES = {
    *("cli", "verbs", "calls", "rendering", "runs", "services", "access"),
    *("board", "workspaces", "profiles", "processes", "store", "settings", "domain"),
}
MOST_MODULES = 93
MOST_MODULES_TO_SHOW = 101
SLOW = {"argparse", "asyncio", "difflib", "hashlib", "importlib.metadata", "logging", "socket", "ssl", "subprocess"}
SLOW |= {"dataclasses", "inspect"}  # on these paths, take `dataclass` from `domain/lazy_dataclasses.py`


def imported(*command):
    """Return the modules that Python loads to run a command."""
    done = subprocess.run([sys.executable, "-v", *command], capture_output=True, text=True, check=True)
    return {line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")}


def test_create_imports_its_own_verb_and_no_library_but_sqlite(board):
    board.create("The first card makes the board")
    modules = imported(KANBAN, "create", "A card") - imported("-c", "pass")
    ours = {name.removeprefix("crewboard.") for name in modules if name.startswith("crewboard.")}

    assert {name.partition(".")[0] for name in modules} - sys.stdlib_module_names == {"crewboard", "apsw"}
    assert not modules & SLOW
    assert {name.partition(".")[0] for name in ours} - PACKAGES == {"__main__"}
    assert {name for name in ours if name.startswith(("verbs.", "cli.commands."))} == {"verbs.create_and_edit"}
    assert len(ours) <= MOST_MODULES


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_show_imports_its_own_verb_and_nothing_slow(board, flags):
    task = board.create("A card")
    modules = imported(KANBAN, "show", task.id, *flags) - imported("-c", "pass")
    ours = {name.removeprefix("crewboard.") for name in modules if name.startswith("crewboard.")}

    assert not modules & SLOW
    assert {name for name in ours if name.startswith(("verbs.", "cli.commands."))} == {"verbs.show"}
    assert len(ours) <= MOST_MODULES_TO_SHOW
