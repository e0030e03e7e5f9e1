import pytest


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def use(agent, folder):
    return lambda reply: agent.results(reply, agent.card(workspace=f"dir:{folder}"))
