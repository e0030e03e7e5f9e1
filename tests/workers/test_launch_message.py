import os
import sys
import venv

import pytest

from tests.support import needs
from tests.support.cli import KANBAN
from tests.support.workers import now


@pytest.mark.parametrize("first", ["versions/3/bin", "shims"])
def test_the_users_programs_come_first_but_for_kanban(board, kanban, tmp_path, first):
    if sys.platform == "linux":
        needs.program("bwrap", "bubblewrap")
    venv.create(theirs := tmp_path / "pyenv/versions/3", symlinks=True)
    (next(theirs.glob("lib/*/site-packages")) / "only_theirs.py").touch()
    (shims := tmp_path / "pyenv/shims").mkdir()
    (shims / "python3").write_text(f"#!/bin/sh\nexec '{theirs}/bin/python3' \"$@\"\n")
    (shims / "python3").chmod(0o755)
    (tmp_path / "pyenv" / first / "kanban").touch(0o755)
    probe = f"""python3 -c 'import only_theirs' && grep -qF '{KANBAN}' "$(command -v kanban)" && kanban --version"""
    board.profiles_create("worker", command=probe)
    card = board.create("card", assignee="worker", verify=probe, max_retries=1)
    kanban("dispatch", env={"PATH": f"{tmp_path}/pyenv/{first}{os.pathsep}{os.environ['PATH']}"})
    assert now(board, card).status == "done", now(board, card).block_reason
