"""Work that a commit cannot hold: it blocks the save, and `gc` keeps it."""

import pytest

from crewboard import Board
from crewboard.domain.errors import Conflict
from tests.support.checkouts import claimed, commit, shell
from tests.support.git import add_submodule, git, repository
from tests.support.workers import now

CHECK_OUT = "git -c protocol.file.allow=always submodule -q update --init"


@pytest.fixture
def board(home):
    with Board() as opened:
        yield opened


@pytest.fixture
def library(repo, tmp_path):
    upstream = repository(tmp_path / "upstream")
    add_submodule(repo, upstream, "vendor/lib")
    return upstream


@pytest.mark.parametrize(
    ("script", "place"),
    [
        ("echo fix > vendor/lib/fix.py", "vendor/lib"),
        (f"{CHECK_OUT}; echo fix > vendor/lib/lib/old.txt", "vendor/lib"),
        (f"{CHECK_OUT}; (cd vendor/lib; touch a; git add a; git commit -qm A); git commit -qam Bump", "vendor/lib"),
        ("git init -q app; touch app/main.py", "app"),
        ("git init -q app; (cd app; touch a; git add a; git commit -qm A); git add app; git commit -qm App", "app"),
    ],
)
def test_work_in_a_submodule_or_nested_repository_is_refused_and_kept(board, repo, library, script, place):
    card, folder = claimed(board, repo)
    shell(folder, script)
    with pytest.raises(Conflict, match=f"nested repositories: {place}\\."):
        board.complete(card.id)
    board.cancel(card.id)
    board.archive(card.id)
    assert board.gc().workspaces == [] and any((folder / place).iterdir())


def test_caches_and_what_a_check_leaves_stay_off_the_branch_with_no_project(board, kanban, repo):
    tests = "mkdir -p a/__pycache__ target; touch a/__pycache__/a.pyc .coverage a/work.py; git add -A"
    board.profiles_create("sh", command=f"{tests}; touch target/CACHEDIR.TAG target/app")
    cards = [board.create("card", assignee="sh", workspace=f"worktree:{repo}", verify=v) for v in (None, "touch x.log")]
    kanban("dispatch")
    assert [git(repo, "diff", "--name-only", "main", card.branch_name) for card in cards] == ["a/work.py"] * 2


def test_a_nested_repository_blocks_its_card_until_its_files_are_plain(board, kanban, repo):
    board.profiles_create("sh", command="if [ -e app ]; then rm -rf app/.git; else git init -q app; touch app/a; fi")
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}")
    kanban("dispatch")
    assert now(board, card).status == "blocked" and "nested repositories: app" in now(board, card).block_reason
    board.unblock(card.id)
    kanban("dispatch")
    assert git(repo, "diff", "--name-only", "main", card.branch_name) == "app/a"


def test_a_submodule_may_be_checked_out_and_moved_to_a_published_commit(board, repo, library):
    commit(library, {"newer": ""})
    card, folder = claimed(board, repo)
    shell(folder, f"{CHECK_OUT}; (cd vendor/lib; git fetch -q; git checkout -q origin/main); git commit -qam Bump")
    board.complete(card.id)
    assert git(repo, "rev-parse", f"{card.branch_name}:vendor/lib") == git(library, "rev-parse", "HEAD")
    assert shell(folder, "git status --short") == ""


@pytest.mark.parametrize(
    ("script", "removed"),
    [
        ("touch vendor/lib/fix.py", False),
        ("mkdir out; echo report > out/report.md", False),
        ("echo other > .env", False),
        ("echo edit > lib/old.txt; git stash -q", False),
        ("git branch side $(git commit-tree -m Side HEAD^{tree})", False),
        ("echo mine > .env", True),
        ("mkdir -p node_modules/a out/cache; touch node_modules/a/a.js out/cache/CACHEDIR.TAG out/cache/a", True),
    ],
)
def test_gc_never_removes_an_only_copy(board, repo, library, script, removed):
    commit(repo, {".gitignore": "out\nnode_modules\n.env\n"})
    (repo / ".env").write_text("mine\n")
    card, folder = claimed(board, repo)
    board.complete(card.id)
    shell(folder, script)
    board.archive(card.id)
    assert (card.id in str(board.gc())) is not removed
    assert folder.exists() is not removed


def test_gc_names_the_ignored_files_for_which_it_keeps_a_worktree(board, repo):
    commit(repo, {".gitignore": "out\nnode_modules\n"})
    card, folder = claimed(board, repo)
    board.complete(card.id)
    shell(folder, "mkdir out node_modules; touch out/report.md node_modules/a.js")
    board.archive(card.id)
    assert str(board.gc()).endswith(f"{card.id} has files that git ignores: out/report.md")
