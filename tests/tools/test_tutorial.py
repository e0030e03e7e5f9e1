"""The tutorial's `sh` blocks, as one script. Its `console` blocks need a registry, a browser or a model."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from crewboard import Board
from tests.support import needs
from tests.support.cli import KANBAN

DOCS = Path(__file__).parents[2] / "docs"


def blocks(language, page="tutorial.md"):
    text = (DOCS / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("language", ["sh", "console", "text"])
def test_the_chinese_tutorial_has_the_same_commands_and_output(language):
    assert blocks(language)
    assert blocks(language, "tutorial.zh-CN.md") == blocks(language)


def test_the_tutorials_commands_do_what_it_says(tmp_path, kanban):
    if sys.platform == "linux":
        needs.program("bwrap", "bubblewrap")
    home, path = tmp_path / "tutorial" / "home", os.pathsep.join([str(Path(KANBAN).parent), os.environ["PATH"]])
    try:
        done = subprocess.run(
            ["sh", "-ec", blocks("sh")],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
    finally:
        kanban.run("gateway", "stop", env={"KANBAN_HOME": str(home)})
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Which day is the party?" in done.stderr

    with Board(home=home) as board:
        cards = {card.assignee: card for card in board.list()}
        assert [card.status for card in cards.values()] == ["done"] * 3
        assert [run.outcome for run in board.runs(cards["planner"].id)] == ["blocked", "completed"]
        assert [run.outcome for run in board.runs(cards["inviter"].id)] == ["failed", "completed"]
        (artifact,) = board.attachments(cards["inviter"].id)
    assert Path(artifact.path).read_text() == blocks("text")
