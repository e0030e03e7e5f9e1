import threading
from pathlib import Path

import pytest

from crewboard.workspaces.git import stale_locks, tenancy
from tests.support.checkouts import claimed
from tests.support.git import git
from tests.support.kernel import on_sqlite
from tests.support.landing import Crew


@pytest.fixture
def short_wait(monkeypatch):
    monkeypatch.setattr(stale_locks, "SECONDS", 0.05)


@on_sqlite
def test_a_card_starts_and_is_saved_though_a_killed_git_left_its_branch_locked(short_wait, board, repo):
    card = board.create("card", workspace=f"worktree:{repo}")
    lock = Path(repo, ".git/refs/heads", f"{card.branch_name}.lock")
    lock.parent.mkdir()
    lock.touch()
    Path(board.claim(card.id).workspace_path, "work.txt").write_text("work")
    lock.touch()
    assert board.complete(card.id)[0].status == "done"
    assert git(repo, "show", f"{card.branch_name}:work.txt") == "work"


@on_sqlite
def test_a_tenants_card_starts_though_a_killed_git_left_its_store_locked(short_wait, board, repo):
    claimed(board, repo, tenant="acme")
    git(repo, "commit", "--allow-empty", "-qm", "Later")
    tip = git(repo, "rev-parse", "HEAD")
    (store,) = tenancy.stores(board.home, "default", "acme").iterdir()
    for name in ("config.lock", f"refs/lent/{tip}.lock"):
        (store / name).touch()
    _, folder = claimed(board, repo, tenant="acme")
    assert git(folder, "rev-parse", "HEAD") == tip


@on_sqlite
def test_work_lands_though_a_killed_git_left_the_remotes_branch_locked(board, kanban, tmp_path):
    crew = Crew(board, tmp_path, push=True)
    card = crew.queued("echo one > one.txt")
    git(crew.colleague, "commit", "--allow-empty", "-qm", "Later")
    git(crew.colleague, "push", "-q")
    Path(crew.repo, ".git/refs/remotes/origin/main.lock").touch()
    kanban("dispatch")
    assert crew.now(card).status == "done"


def test_a_lock_that_a_living_git_holds_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(stale_locks, "SECONDS", 600)
    lock = tmp_path / "main.lock"
    lock.write_text("the new commit")
    threading.Timer(0.1, lock.rename, [tmp_path / "main"]).start()
    stale_locks.clear(lock)
    assert (tmp_path / "main").read_text() == "the new commit"
