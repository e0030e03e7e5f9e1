import os
import shutil

import pytest

from crewboard import Board
from crewboard.domain.errors import Forbidden
from crewboard.processes import sandbox
from crewboard.workspaces.git import tenancy, worktrees
from tests.support.checkouts import claimed, every_object, shell
from tests.support.git import git
from tests.support.model import call, steps
from tests.support.workers import now


@pytest.fixture
def board(home):
    with Board() as opened:
        yield opened


def finished(board, repo, tenant, **options):
    card, folder = claimed(board, repo, tenant=tenant, **options)
    (folder / f"{tenant}.txt").write_text(f"prices of {tenant}\n")
    board.complete(card.id)
    return card


@pytest.mark.parametrize("tenant", ["b", None])
def test_a_checkout_has_no_ref_or_object_of_another_tenant(board, repo, tenant):
    git(repo, "tag", "-am", "First", "v1")
    theirs = finished(board, repo, "a", branch="acme")
    for ref in ("refs/remotes/origin/acme", "refs/tags/delivered", "refs/heads/copy"):
        git(repo, "update-ref", ref, theirs.branch_name)
    git(repo, "gc", "-q")
    parent = finished(board, repo, tenant)
    card, folder = claimed(board, repo, tenant=tenant, parents=[parent.id])
    assert b"prices of a" not in every_object(folder)
    refs = shell(folder, "git fsck --no-progress; git for-each-ref --format='%(refname:short)'").split()
    assert sorted(refs) == sorted([card.branch_name, parent.branch_name, "main", "v1"])
    assert shell(folder, "git diff --name-only main") == f"{tenant}.txt"


def test_work_saved_later_by_another_tenant_stays_out_of_reach(board, repo):
    _, folder = claimed(board, repo, tenant="b")
    finished(board, repo, "a")
    assert b"prices of a" not in every_object(folder)


def test_a_repository_with_no_tenants_is_not_copied(board, repo):
    finished(board, repo, None)
    _, folder = claimed(board, repo)
    assert (folder / ".git/objects/info/alternates").read_text() == f"{repo}/.git/objects\n"
    assert not tenancy.stores(board.home, board.board, None).exists()


def test_a_tenants_copy_is_made_again_if_it_is_gone(board, repo):
    card, folder = claimed(board, repo, tenant="a")
    shutil.rmtree(tenancy.stores(board.home, board.board, "a"))
    worktrees.prepare(board.home, board.board, card, [], board.current.mask)
    assert shell(folder, "git log --format=%s") == "Start"


@pytest.mark.skipif(bool(sandbox.trouble()), reason="there is no sandbox")
def test_an_agent_cannot_read_the_repositorys_objects(board, model, kanban, repo, monkeypatch):
    finished(board, repo, "a")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{repo}")  # the sandbox shows such a folder, as it does /opt
    kanban("profiles", "create", "coder", "--toolsets", "terminal", "--base-url", model.url, "--model", "m")
    board.create("card", assignee="coder", tenant="b", workspace=f"worktree:{repo}")
    search = f"GIT_ALTERNATE_OBJECT_DIRECTORIES='{repo}/.git/objects' git cat-file --batch-all-objects --batch"
    command = f"git log --all --format=%s; {search} 2>/dev/null | grep -ac prices"
    model.script = steps(call("terminal", command=command), call("kanban_complete", summary="ok"))
    kanban("dispatch")
    assert model.requests[-1].results[-1] == "Start\n0\n[Exit 1]"


def test_a_card_cannot_start_from_another_tenants_branch(board, repo):
    early = board.create("card", workspace=f"worktree:{repo}", tenant="b", branch="acme")
    finished(board, repo, "a", branch="acme")
    with pytest.raises(Forbidden, match="branch of another tenant"):
        worktrees.prepare(board.home, board.board, early, [], board.current.mask)
    with pytest.raises(Forbidden, match="branch of another tenant"):
        board.create("card", workspace=f"worktree:{repo}", tenant="b", branch="acme")
    git(repo, "switch", "-q", "acme")
    card = board.create("card", workspace=f"worktree:{repo}", tenant="b")
    with pytest.raises(Forbidden, match="another tenant's card checked out"):
        worktrees.prepare(board.home, board.board, card, [], board.current.mask)
    git(repo, "switch", "-q", "main")
    assert (claimed(board, repo, tenant="a", branch="acme")[1] / "a.txt").exists()


def test_a_tenants_folder_may_not_hold_another_tenants_branches(board, kanban, repo):
    finished(board, repo, "a")
    board.profiles_create("sh", command="echo ran")
    cases = [("b", repo), ("b", repo / "lib"), ("a", repo), (None, repo)]
    cards = [board.create("card", assignee="sh", tenant=tenant, workspace=f"dir:{path}") for tenant, path in cases]
    kanban("dispatch")
    assert [now(board, card).status for card in cards] == ["blocked", "done", "done", "done"]
    assert "holds the branches of other tenants" in now(board, cards[0]).block_reason


def test_branches_from_before_owners_were_noted_are_kept_apart_too(board, repo):
    finished(board, repo, "a")
    shutil.rmtree(repo / ".git/kanban-tenants")
    (board.home.boards / board.board / "worktrees/tenants-noted").unlink()
    assert b"prices of a" not in every_object(claimed(board, repo)[1])


@pytest.mark.parametrize("form", ["--depth=1", "--bare"])
def test_a_tenant_works_in_a_shallow_or_bare_repository(board, repo, tmp_path, form):
    git(repo, "commit", "-qam", "Second")
    git(tmp_path, "clone", "-q", form, f"file://{repo}", clone := tmp_path / "clone")
    card = finished(board, clone, "a")
    assert shell(card.workspace_path, "git log -2 --format=%s") == "card\nSecond"
