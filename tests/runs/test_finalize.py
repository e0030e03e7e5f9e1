"""Real supervisors, gateways and commands, stopped or killed at each step of a run's end."""

import os
import shutil
import signal
import sys

import pytest

from crewboard import Board
from crewboard.board import backups, claims, runs, tasks
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome
from tests.support import needs
from tests.support.cli import until
from tests.support.git import git
from tests.support.workers import HELD, alive, now, outcomes, pid_in, reaches, working, workspace

WORK = "echo $KANBAN_RUN >> work.txt"


class SlowGit:
    """A `git` on PATH. The first call after `arm` that has the given word hangs, before or after it has run."""

    def __init__(self, folder):
        self._folder = folder
        folder.mkdir()
        (folder / "git").write_text(f"""#!/bin/sh
real={shutil.which("git")}
for word in "$@"; do
  for when in before after; do
    if [ -e "{folder}/$when-$word" ] && rm "{folder}/$when-$word"; then
      [ $when = after ] && $real "$@"
      echo $$ > {folder}/hanging
      exec sleep 600
    fi
  done
done
exec $real "$@"
""")
        (folder / "git").chmod(0o755)

    def arm(self, moment):
        (self._folder / moment).touch()

    def hangs(self):
        return pid_in(self._folder / "hanging")


@pytest.fixture
def slow_git(tmp_path, monkeypatch):
    slow = SlowGit(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return slow


@pytest.fixture
def sandbox():
    if sys.platform == "linux":
        needs.program("bwrap", "bubblewrap")


def held_worktree(board, kanban, repo):
    board.profiles_create("sh", command=f"{WORK}; {HELD}")
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}")
    gateway = kanban.gateway()
    return card, gateway, working(board, card)[0]


def in_its_check(board, kanban, repo):
    """Start a card whose first check writes a report and hangs. Git ignores the file that tells it from the second."""
    (repo / ".git/info/exclude").write_text("checking\n")
    board.profiles_create("sh", command=f"{WORK}; kanban complete --summary made --artifact work.txt")
    check = "test -e checking || { touch report.xml checking; sleep 600; }"
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}", verify=check, max_retries=1)
    gateway = kanban.gateway()
    until((workspace(board, card) / "checking").exists, "the check to start")
    return card, gateway


def added(repo, card):
    return git(repo, "diff", "--name-only", "HEAD", card.branch_name).split()


@pytest.mark.parametrize("moment", ["before-fetch", "after-fetch"])
@pytest.mark.parametrize("how", ["gateway stops", "supervisor is killed"])
def test_run_cut_off_in_its_save_is_done_once_with_its_work_on_the_branch(slow_git, board, kanban, repo, how, moment):
    card, gateway, run = held_worktree(board, kanban, repo)
    slow_git.arm(moment)
    (workspace(board, card) / "go").touch()
    slow_git.hangs()
    assert now(board, card).status == "running"
    if how == "gateway stops":
        gateway.terminate()
        gateway.wait()
    else:
        os.kill(run.worker_pid, signal.SIGKILL)
    assert reaches(board, card, "done").result == "finished"
    assert git(repo, "show", f"{card.branch_name}:work.txt") == str(run.id)
    assert outcomes(board, card) == ["completed"]


@pytest.mark.parametrize("how", ["gateway stops", "supervisor is killed", "brief is edited"])
def test_check_that_is_cut_off_runs_again_without_the_work(sandbox, board, kanban, repo, how):
    card, gateway = in_its_check(board, kanban, repo)
    if how == "supervisor is killed":
        os.kill(board.runs(card.id)[0].worker_pid, signal.SIGKILL)
    else:
        gateway.terminate()
        gateway.wait()
        assert now(board, card).status == "ready"
        if how == "brief is edited":
            board.edit(card.id, body="Something else")
        kanban("dispatch")
    assert reaches(board, card, "done").result == "made"
    assert git(repo, "show", f"{card.branch_name}:work.txt") == ("1\n2" if how == "brief is edited" else "1")
    assert added(repo, card) == ["work.txt"]
    assert outcomes(board, card) == ["reclaimed", "completed"]
    assert [(file.name, file.run_id) for file in board.attachments(card.id)] == [("work.txt", 2)]


def test_persons_complete_during_a_check_commits_nothing_of_the_check(sandbox, board, kanban, repo):
    card, _ = in_its_check(board, kanban, repo)
    assert board.complete(card.id)[0].status == "done"
    assert added(repo, card) == ["work.txt"]


@pytest.mark.parametrize("ending", ["complete", "dispatch"])
def test_what_a_person_adds_after_a_cut_off_check_is_kept(sandbox, board, kanban, repo, ending):
    card, gateway = in_its_check(board, kanban, repo)
    gateway.terminate()
    gateway.wait()
    mine = workspace(board, card) / "mine.txt"
    ended_at = board.runs(card.id)[0].ended_at
    until(lambda: mine.write_text("mine") and mine.stat().st_ctime > ended_at, "the files' clock to tick")
    if ending == "complete":
        board.complete(card.id)
    else:
        kanban("dispatch")
    assert now(board, card).status == "done"
    assert added(repo, card) == ["mine.txt", "work.txt"]


def test_persons_complete_is_done_only_after_the_save(slow_git, board, kanban, repo):
    card, _, run = held_worktree(board, kanban, repo)
    slow_git.arm("before-fetch")
    command = kanban.start("complete", card.id, "--summary", "Enough")
    hanging = slow_git.hangs()
    assert now(board, card).status == "running"
    os.kill(hanging, signal.SIGKILL)
    command.wait()
    assert "could not be committed" in reaches(board, card, "blocked").block_reason
    assert "Enough" in now(board, card).block_reason
    assert board.complete(card.id)[0].status == "done"
    assert git(repo, "show", f"{card.branch_name}:work.txt") == str(run.id)


def test_claimed_card_whose_save_fails_is_blocked_with_the_reason(board, repo):
    card = board.claim(board.create("card", workspace=f"worktree:{repo}").id)
    (workspace(board, card) / "work.txt").write_text("by hand")
    git(repo, "switch", card.branch_name)
    with pytest.raises(Conflict, match="is blocked, not done"):
        board.complete(card.id)
    assert "checked out" in now(board, card).block_reason
    git(repo, "switch", "-")
    assert board.complete(card.id)[0].status == "done"
    assert git(repo, "show", f"{card.branch_name}:work.txt") == "by hand"


def test_claimed_card_that_waits_for_its_subtask_has_saved_its_work(board, kanban, repo):
    board.profiles_create("sh", command="true", may_assign="sh")
    card = board.claim(board.create("card", assignee="sh", workspace=f"worktree:{repo}").id)
    (workspace(board, card) / "plan.txt").write_text("plan")
    with Board(run_id=card.current_run_id) as worker:
        worker.create("part", assignee="sh")
        worker.wait()
    assert git(repo, "show", f"{card.branch_name}:plan.txt") == "plan"


def test_worker_that_deletes_its_worktree_is_not_done(board, kanban, repo):
    board.profiles_create("sh", command=f'{WORK}; [ $KANBAN_RUN = 2 ] || rm -rf "$PWD"')
    card = board.create("card", assignee="sh", workspace=f"worktree:{repo}")
    kanban("dispatch")
    assert outcomes(board, card) == ["check_failed", "completed"]
    assert "is gone" in board.runs(card.id)[0].error
    assert git(repo, "show", f"{card.branch_name}:work.txt") == "2"


def test_conflict_that_a_worker_leaves_goes_back_to_it_with_the_files(board, kanban, repo):
    board.profiles_create("side", command="echo $KANBAN_TASK > same.txt")
    board.profiles_create("joiner", command="if grep -q 'remain in: same.txt'; then echo both > same.txt; fi")
    parents = [board.create("side", assignee="side", workspace=f"worktree:{repo}").id for _ in range(2)]
    join = board.create("join", assignee="joiner", workspace="worktree", parents=parents)
    kanban("dispatch")
    board.unblock(join.id)
    kanban("dispatch")
    assert outcomes(board, join) == ["blocked", "check_failed", "completed"]
    assert git(repo, "show", f"{join.branch_name}:same.txt") == "both"


@pytest.mark.parametrize(("by", "status"), [(None, "ready"), ("ada", "blocked")])
def test_restored_board_calls_no_unsaved_work_done(board, repo, by, status):
    card = board.create("card", workspace=f"worktree:{repo}")
    with board.write() as tx:
        worker = claims.Worker(board.home.host, 2**30, 0)
        run = claims.claim(tx, tasks.get(tx, card.id), str(workspace(board, card)), 60, worker)
        runs.decide(tx, run, Verdict(Outcome.COMPLETED, "done", by=by))
        backups.quieten(tx, "the backup was made", "ada", board.home.host)
    assert now(board, card).status == status
    [run] = board.runs(card.id)
    assert "before its work was saved" in (run.error or run.summary)


def test_cancel_from_a_copy_of_the_home_releases_no_card_whose_worker_lives(postgres_url, tmp_path):
    with Board() as board:
        card = board.create("card")
        with board.write() as tx:
            elsewhere = claims.Worker(board.home.host, 2**30, 0)  # a pid of the other machine
            claims.claim(tx, tasks.get(tx, card.id), str(workspace(board, card)), 60, elsewhere)
        assert board.reclaim(card.id).status == "running"
        assert board.cancel(card.id)[0].status == "running"
        assert board.runs(card.id)[0].verdict.outcome == "cancelled"


def test_dispatcher_finishes_a_cancel_whose_command_died(board, kanban):
    board.profiles_create("sh", command=HELD)
    card = board.create("card", assignee="sh")
    kanban.gateway()
    run, pid = working(board, card)
    with board.write() as tx:
        runs.decide(tx, run, Verdict(Outcome.CANCELLED, by="ada"))
        tx.changed = True
    assert reaches(board, card, "archived").ending == "cancelled"
    assert not alive(pid)
