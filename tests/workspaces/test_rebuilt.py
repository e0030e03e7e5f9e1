"""A virtual environment can be made again. A file that a worker put beside its contents cannot."""

import sys

import pytest

from tests.support.checkouts import claimed, commit, shell
from tests.support.kernel import on_sqlite
from tests.support.workers import workspace

pytestmark = on_sqlite  # what git holds does not depend on the database

VENV = f"{sys.executable} -m venv --without-pip app"
AS_UV_DOES = f"{VENV}; touch app/CACHEDIR.TAG; echo '*' > app/.gitignore"
REPORT = "echo 'print(1)' > app/report.py"


@pytest.fixture(params=["scratch", "worktree"])
def finished(request, board, repo):
    """Run a script as a card's work, archive the card and return its folder."""

    def run(script):
        commit(repo, {".gitignore": "app/\n"})
        card = claimed(board, repo)[0] if request.param == "worktree" else board.claim(board.create("card").id)
        shell(workspace(board, card), script)
        board.complete(card.id)
        board.archive(card.id)
        return workspace(board, card)

    return run


@pytest.mark.parametrize("making", [VENV, AS_UV_DOES], ids=["venv", "uv"])
def test_gc_keeps_a_file_that_was_written_into_a_virtual_environment(board, finished, making):
    folder = finished(f"{making}; {REPORT}")
    assert board.gc().workspaces == []
    assert (folder / "app/report.py").read_text() == "print(1)\n"
    (folder / "app/report.py").unlink()
    assert board.gc().workspaces == [folder.name]


def test_gc_keeps_the_lib_folder_of_a_workspace_that_is_itself_a_virtual_environment(board):
    card = board.claim(board.create("card").id)
    folder = workspace(board, card)
    shell(folder, f"{sys.executable} -m venv --without-pip .; echo mine > lib/mine.py")
    board.complete(card.id)
    board.archive(card.id)
    assert board.gc().workspaces == [] and (folder / "lib/mine.py").exists()
