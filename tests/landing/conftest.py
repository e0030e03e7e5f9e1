import pytest

from tests.support.landing import Crew


@pytest.fixture
def crew(board, tmp_path):
    return Crew(board, tmp_path)


@pytest.fixture
def pushing(board, tmp_path):
    return Crew(board, tmp_path, push=True)
