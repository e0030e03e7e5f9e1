from contextlib import closing

import pytest

from tests.support.forges.gitea import Server
from tests.support.forges.github import GitHub
from tests.support.forges.shop import Shop


@pytest.fixture(scope="session")
def gitea_server():
    with closing(Server()) as server:
        server.add_users()
        yield server


@pytest.fixture
def gitea(gitea_server):
    return gitea_server.repository()


@pytest.fixture
def github(tmp_path):
    fake = GitHub(tmp_path / "github")
    yield fake
    fake.close()


@pytest.fixture(params=["gitea", "github"])
def forge(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def shop(board, forge, tmp_path):
    return Shop(board, forge, tmp_path)
