import os

import pytest

from crewboard import Board
from tests.support.cli import Kanban


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home of its own, and sees none of the developer's settings, keys or proxies."""
    for name in list(os.environ):
        if name.upper().startswith("KANBAN_") or name.upper().endswith(("_API_KEY", "_TOKEN", "_PROXY")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KANBAN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("USER", "ada")
    return tmp_path / "home"


@pytest.fixture
def board(home):
    with Board() as opened:
        yield opened


@pytest.fixture
def kanban(home):
    command = Kanban()
    yield command
    command.close()
