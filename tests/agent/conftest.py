import pytest

from tests.support.agent import Agent
from tests.support.model import ScriptedModel


@pytest.fixture
def server():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def agent(board, home, server):
    board.list()
    (home / "profiles" / "writer").mkdir(parents=True)
    return Agent(board, server)
