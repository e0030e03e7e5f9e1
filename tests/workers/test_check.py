import os
import signal
import sys

import pytest

from crewboard.board import tasks
from tests.support import needs
from tests.support.cli import until
from tests.support.git import git
from tests.support.model import call, say
from tests.support.workers import now, outcomes, reaches, workspace


@pytest.fixture(autouse=True)
def confinement():
    if sys.platform == "linux":
        needs.program("bwrap", "bubblewrap")


def test_a_coder_fails_its_check_is_sent_back_once_and_its_child_starts_from_the_approved_commit(
    board,
    kanban,
    model,
    repo,
):
    def write(text):
        return call("write_file", path="answer.txt", content=text) + call("kanban_complete", summary=text)

    def script(request):
        if request.title == "Prose":
            return say("42")
        if request.title == "Answer":
            return write(["41\n", "42\n", "42\nwith reasons\n"][request.turns])
        if request.turns == 0:
            tamper = call("write_file", path=str(workspace(board, task) / "answer.txt"), content="spoilt")
            return tamper + call("read_file", path="changes.diff")
        if "+with reasons" in request.results[1]:
            return call("kanban_approve")
        return call("kanban_request_changes", feedback="Give your reasons.")

    model.script = script
    board.profiles_create("coder")
    board.profiles_create("reviewer")
    board.profiles_create("sh", command="git rev-parse HEAD; cat answer.txt")
    check = "grep -q 42 answer.txt || { echo expected 42, got $(cat answer.txt); exit 1; }"
    task = board.create("Answer", assignee="coder", workspace=f"worktree:{repo}", verify=check, reviewer="reviewer")
    child = board.create("Use it", assignee="sh", workspace="worktree", parents=[task.id])
    prose = board.create("Prose", assignee="coder", verify="false")
    kanban.gateway()

    board.wait(child.id, timeout=60)
    commit = git(repo, "rev-parse", task.branch_name)
    assert now(board, child).result == f"{commit}\n42\nwith reasons"
    assert outcomes(board, task) == ["check_failed", "completed", "completed"]
    coding = [request for request in model.requests if request.title == "Answer"]
    reviewing = [request for request in model.requests if request.title == "Review: Answer"]
    assert "expected 42, got 41" in coding[1].text
    assert "Your next summary replaces the last" in coding[1].text
    assert "the check failed" in coding[1].results[-1]
    assert "Give your reasons." in coding[2].text
    assert "kanban_approve" not in coding[0].tools
    assert f"at commit {commit[:12]}" in reviewing[-1].context
    reaches(board, prose, "blocked")
    assert outcomes(board, prose) == ["check_failed"] * 3


def test_no_way_of_saying_done_gets_round_the_check(board, kanban, tmp_path):
    board.profiles_create("quiet", command="true")
    board.profiles_create("eager", command="kanban complete --summary sure")
    board.profiles_create("judge", command="kanban approve --note fine")
    (tmp_path / "private.txt").write_text("mine")

    def card(assignee, verify, **options):
        return board.create("work", assignee=assignee, verify=verify, max_retries=1, **options)

    failing = [card(name, "echo not yet; exit 3") for name in ("quiet", "eager")]
    child = board.create("next", assignee="quiet", parents=[failing[0].id])
    confined = card("quiet", f"cat {tmp_path}/private.txt")
    slow = card("quiet", "echo begun; sleep 60", max_runtime=3)
    killed, cancelled = (card("eager", "touch checking; sleep 60") for _ in range(2))
    passing = card("eager", "test \"$WORD\" = 'a; $(b)'", reviewer="judge")
    with board.write() as tx:
        tasks.update(tx, passing, verify_env={"WORD": "a; $(b)"})
    kanban.gateway()

    for task in (killed, cancelled):
        until((workspace(board, task) / "checking").exists, "the check to start")
    os.kill(board.runs(killed.id)[0].worker_pid, signal.SIGKILL)
    assert board.cancel(cancelled.id)[0].ending == "cancelled"
    until(lambda: outcomes(board, killed) == ["reclaimed", None], "the check to be run again")
    assert "before its check had passed" in board.runs(killed.id)[0].error
    for task in failing:
        assert "exit code 3, so the work is not done.\nnot yet" in reaches(board, task, "blocked").block_reason
        assert outcomes(board, task) == ["failed"]
    assert "mine" not in reaches(board, confined, "blocked").block_reason
    assert "time limit" in reaches(board, slow, "blocked").block_reason
    assert reaches(board, passing, "done").result == "sure"
    assert "[check passed]" in "".join(board.log(passing.id))
    assert now(board, child).status == "todo"


def test_failed_check_shows_its_values_and_its_runs_artifacts_are_not_delivered(board, kanban):
    board.profiles_create("twice", command="touch v$KANBAN_RUN; kanban complete --artifact v$KANBAN_RUN")
    text = "{params: {file: v2}, steps: {a: {assignee: twice, verify: 'test -e {{ file }}'}}}"
    [step] = board.workflow(text).steps["a"]
    assert "=v2; test -e" in board.context(step)
    kanban("dispatch")
    assert "=v2; test -e" in board.runs(step)[0].error
    assert [file.name for file in board.attachments(step)] == ["v2"]
    board.profiles_edit("twice", command="mkdir new; mv v2 new; kanban complete --artifact new/v2")
    board.retry(step)
    kanban("dispatch", "--max", "1")
    assert [file.run_id for file in board.attachments(step)] == [2]


def test_quorum_cancels_a_parent_whose_check_is_still_running(board, kanban):
    board.profiles_create("hasty", command="kanban complete")
    poor = board.create("poor", assignee="hasty", verify="touch checking; sleep 600")
    good = board.create("good")
    board.create("join", parents=[poor.id, good.id], quorum=1, cancel_rest=True)
    kanban.gateway()
    until((workspace(board, poor) / "checking").exists)
    board.complete(good.id)
    assert reaches(board, poor, "archived").ending == "cancelled"
