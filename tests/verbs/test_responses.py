"""Only an exact choice acts, and an approval is held to the work that was shown."""

import json
from pathlib import Path

import pytest

from crewboard.access.actor import Actor, Surface
from crewboard.board import notices, run_ending
from crewboard.delivery import parts
from crewboard.domain.chat import Address
from crewboard.domain.choices import Choice, named
from crewboard.domain.errors import Conflict, Forbidden
from crewboard.domain.records import Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.mcp import editor
from crewboard.runs import finalize, permissions
from crewboard.services import approvals
from crewboard.services.doctor import tasks as task_checks
from crewboard.workspaces import file_stamps
from tests.support.git import add_commit, git
from tests.support.kernel import ask, card, end, latest, on_sqlite, statuses

NO_CHOICE = ["No, too expensive", "nope", "不行", "Why did this cost so much?", "yes", "continue?", "don't continue"]


def offered(board, task):
    return [action.words for action in board.show(task.id).offer.actions]


def approved(board, task):
    return [event.payload for event in board.show(task.id).events if event.kind == "approved"]


def in_review(board, start, **options):
    """A card whose worker wrote report.txt and handed it in."""
    worker = start(task := card(board, **{"reviewer": "human", **options}))
    folder = Path(latest(board, task).workspace_path)
    (folder / "report.txt").write_text("first")
    worker.complete(summary="draft", artifacts=["report.txt"])
    assert statuses(board, task) == "review"
    return task, folder


def test_a_choice_is_its_exact_word_in_any_case_and_width():
    for words in ("Send back", " ＳＥＮＤ　ＢＡＣＫ！", "“send back”.", "退回。"):
        assert named(words) is Choice.SEND_BACK
    assert [named(words) for words in ("approve?", "批准？", "approve it", "不批准", "❌ approve", "")] == [None] * 6


@on_sqlite
@pytest.mark.parametrize("kind", [kind for kind in BlockKind if kind is not BlockKind.QUESTION])
def test_other_words_to_a_stopped_card_are_comments(board, kind):
    ask(board, task := card(board), "It has stopped.", kind)
    for words in [*NO_CHOICE, "approve"]:
        assert board.respond(task.id, words).offer == board.show(task.id).offer
        assert "kanban respond" in board.answer(task.id, words).waiting
    assert (statuses(board, task), len(board.show(task.id).comments)) == ("blocked", 16)
    board.respond(task.id, offered(board, task)[0])
    assert statuses(board, task) == "ready"


@pytest.mark.parametrize(
    "verdict",
    [
        Verdict(Outcome.LIMITED, "Its budget is spent.", block_kind=BlockKind.LIMIT),
        run_ending.held_back(Verdict(Outcome.COMPLETED), "It could not be saved."),
    ],
)
def test_the_word_that_a_stop_advises_is_a_choice(board, start, verdict):
    task = card(board)
    worker = start(task)
    finalize.finish(worker, worker.run_id, verdict)
    assert "Continue " in board.show(task.id).task.block_reason
    board.respond(task.id, "Continue")
    assert statuses(board, task) == "ready"


def test_spent_budget_is_reset_only_by_its_choice(board):
    task = card(board, budget="1000 tokens")
    with board.write() as tx:
        tx.rows("INSERT INTO allowances (task_id, tokens) VALUES (?, 5000)", task.id)
    ask(board, task, "Its budget is spent.", BlockKind.TREE_LIMIT)

    def used():
        with board.read() as tx:
            return tx.value("SELECT tokens FROM allowances")

    board.answer(task.id, "No, too expensive")
    with pytest.raises(Conflict, match="waits for a choice"):
        board.promote(task.id)
    assert (statuses(board, task), used()) == ("blocked", 5000)
    board.respond(task.id, "继续")
    assert (statuses(board, task), used()) == ("ready", 0)


@on_sqlite
def test_choice_made_on_an_earlier_stop_does_nothing(board):
    ask(board, task := card(board), "$1 is spent.", BlockKind.LIMIT)
    shown = board.show(task.id).offer.state
    board.unblock(task.id)
    ask(board, task, "$2 are spent.", BlockKind.LIMIT)
    for act in (
        lambda: board.respond(task.id, "continue", state=shown),
        lambda: board.move(task.id, "ready", state=shown),
    ):
        with pytest.raises(Conflict, match="has moved on"):
            act()
    assert statuses(board, task) == "blocked"


@on_sqlite
@pytest.mark.parametrize(
    ("words", "then"), [("skip", "done archived"), ("retry", "todo ready"), ("no", "blocked archived")]
)
def test_cancelled_subtask_is_skipped_or_run_again_only_by_choice(board, start, words, then):
    worker = start(task := card(board))
    part = card(worker, "part")
    worker.complete(summary="planned")
    board.cancel(part.id)
    board.respond(task.id, words)
    assert statuses(board, task, part) == then


@on_sqlite
def test_permission_is_a_recorded_choice_that_no_comment_or_editor_makes(board, start):
    def request():
        permissions.ask(worker := start(task), "key", "execute: make")
        end(worker)

    task = card(board)
    request()
    (answer,) = [offer for offer in editor.OFFERS if offer.verb.name == "answer"]
    with board.on(board.board, Actor.person(Surface.MCP)) as mcp, pytest.raises(Forbidden, match="Only a person"):
        editor.call(answer, mcp, {"task_id": task.id, "text": "allow"})
    board.unblock(task.id, reason="allow")
    worker = start(task)
    assert permissions.answers(worker) == {}
    end(worker, Outcome.RECLAIMED)
    request()
    board.respond(task.id, "allow")
    assert permissions.answers(start(task)) == {"key": True}


@on_sqlite
def test_work_that_could_not_be_handed_on_is_no_question_for_any_words_to_answer(board, start):
    task = card(board)
    run_id = start(task).run_id
    with board.write() as tx:
        run_ending.finish(tx, run_id, run_ending.held_back(Verdict(Outcome.COMPLETED), "The branch has a conflict."))
    assert board.answer(task.id, "Wait, I will fix that myself").status == "blocked"


APPROVALS = {
    "approve": lambda board, task: board.approve(task.id),
    "respond": lambda board, task: board.respond(task.id, "批准"),
    "complete": lambda board, task: board.complete(task.id),
    "move": lambda board, task: board.move(task.id, "done"),
}


@on_sqlite
@pytest.mark.parametrize("approve", APPROVALS.values(), ids=APPROVALS)
def test_commit_added_during_review_is_refused_until_it_has_been_shown(board, start, repo, approve):
    task, _ = in_review(board, start, workspace=f"worktree:{repo}")
    added = add_commit(repo, task.branch_name)
    with pytest.raises(Conflict, match=f"to {added[:10]}"):
        approve(board, task)
    assert (statuses(board, task), approved(board, task)) == ("review", [])
    approve(board, task)
    assert (statuses(board, task), approved(board, task)[0]["commits"]) == ("done", [added])


@on_sqlite
def test_edit_by_hand_in_a_worktree_is_on_the_branch_that_is_approved(board, start, repo):
    task, folder = in_review(board, start, workspace=f"worktree:{repo}")
    (folder / "report.txt").write_text("by hand")
    with pytest.raises(Conflict, match="went from"):
        board.approve(task.id)
    board.approve(task.id)
    assert git(repo, "show", f"{task.branch_name}:report.txt") == "by hand"


@on_sqlite
@pytest.mark.parametrize("workspace", ["scratch", "dir"])
@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda board, task, folder: (folder / "report.txt").write_text("second"), "report.txt changed"),
        (lambda board, task, folder: (folder / "report.txt").unlink(), "removed"),
        (lambda board, task, folder: Path(board.attachments(task.id)[0].path).write_text("x"), "report.txt changed"),
    ],
)
def test_changed_file_or_artifact_is_refused_by_name(board, start, tmp_path, workspace, change, told):
    task, folder = in_review(board, start, workspace=f"dir:{tmp_path / 'mine'}" if workspace == "dir" else workspace)
    shown = board.show(task.id).offer.state
    change(board, task, folder)
    with pytest.raises(Conflict, match=told):
        board.approve(task.id, state=shown)
    with pytest.raises(Conflict, match="has moved on"):
        board.approve(task.id, state=shown)
    board.approve(task.id, state=board.show(task.id).offer.state)
    assert "report.txt" in approved(board, task)[0]["work"]


def test_changed_result_is_refused_and_unchanged_work_is_approved_at_once(board, start):
    same, _ = in_review(board, start)
    assert board.approve(same.id).status == "done"
    task, _ = in_review(board, start)
    with board.write() as tx:
        tx.rows("UPDATE tasks SET result = 'other' WHERE id = ?", task.id)
    with pytest.raises(Conflict, match='the result is now "other"'):
        board.approve(task.id)
    assert board.approve(task.id).result == "other"


@on_sqlite
def test_approval_covers_every_file_and_the_board_does_not_wait_for_the_list(board, start, monkeypatch, tmp_path):
    big = tmp_path / "big"
    (big / "z").mkdir(parents=True)
    for name in [*map(str, range(10_001)), "z/last"]:
        (big / name).touch()
    of_folder = file_stamps.of_folder

    def unlocked(folder):
        with board.on(board.board) as other:
            other.create("written meanwhile")
        return of_folder(folder)

    monkeypatch.setattr(file_stamps, "of_folder", unlocked)
    task, _ = in_review(board, start, workspace=f"dir:{big}")
    assert "10,003 files" in board.show(task.id).offer.work
    (big / "z/last").write_text("changed")
    with pytest.raises(Conflict, match="shown: z/last changed"):
        board.approve(task.id)
    assert board.approve(task.id).status == "done"


def test_large_workspace_is_approved_from_its_notice_whatever_its_caches_do(board, start, monkeypatch, tmp_path):
    monkeypatch.setattr(approvals, "LISTED_AT_ONCE", 0)
    list_submitted = approvals._list_submitted
    put_off = []
    monkeypatch.setattr(approvals, "_list_submitted", lambda _, *rest: put_off.append(rest))
    task, folder = in_review(board, start, workspace=f"dir:{tmp_path / 'mine'}")
    announced = board.show(task.id).offer.state
    list_submitted(board, *put_off[0])
    for name in ("__pycache__/a.pyc", "node_modules/a.js", "env/pyvenv.cfg", ".git/index"):
        (folder / name).parent.mkdir()
        (folder / name).touch()
    assert board.approve(task.id, state=announced).status == "done"

    never_listed, _ = in_review(board, start, workspace=f"dir:{tmp_path / 'mine'}")
    with pytest.raises(Conflict, match="had not all been listed"):
        board.approve(never_listed.id)
    assert board.approve(never_listed.id).status == "done"


@on_sqlite
def test_reviewing_profile_approves_only_the_commit_of_its_diff(board, start, repo):
    board.profiles_create("critic", model="ollama:small")
    task, _ = in_review(board, start, workspace=f"worktree:{repo}", reviewer="critic")
    add_commit(repo, task.branch_name)
    reviewer = start(board.show(latest(board, task).review_id).task)
    added = add_commit(repo, task.branch_name)
    with pytest.raises(Conflict, match="has changed"):  # that a person has been shown it does not count for the profile
        board.approve(task.id)
    with pytest.raises(Conflict, match=f"from {git(repo, 'rev-parse', f'{added}^')[:10]} to {added[:10]}"):
        reviewer.approve()
    reviewer.approve()
    assert (statuses(board, task), approved(board, task)[0]["commits"]) == ("done", [added])


@on_sqlite
def test_commit_is_refused_for_a_card_that_the_first_release_put_in_review(board, start, repo):
    task, _ = in_review(board, start, workspace=f"worktree:{repo}")
    with board.write() as tx:
        tx.rows("DELETE FROM shown_work")
    add_commit(repo, task.branch_name)
    with pytest.raises(Conflict, match="went from"):
        board.approve(task.id)


@on_sqlite
def test_webhooks_notice_has_the_words_and_the_state_that_approve(board, start):
    hook = Address("webhook", "https://hooks.invalid/a")
    with board.write() as tx:
        notices.subscribe(tx, notices.BOARD, hook)
    task, _ = in_review(board, start)
    with board.read() as tx:
        [[posted]] = parts.of(board.board, None, notices.next_for(tx, hook), [], is_output=False)
    body = json.loads(posted.text)
    assert (body["kind"], body["task_id"]) == ("review", task.id)
    assert [action["words"] for action in body["actions"]] == ["approve", "send back"]
    assert body["actions"][0]["effect"] == "accept the work"
    board.respond(task.id, body["actions"][0]["words"], state=body["state"])
    assert statuses(board, task) == "done"


@on_sqlite
@pytest.mark.parametrize(
    ("kind", "level"), [(BlockKind.LIMIT, "note"), (BlockKind.TREE_LIMIT, "note"), (BlockKind.GAVE_UP, "problem")]
)
def test_spent_budget_is_no_problem_to_doctor(board, kind, level):
    ask(board, card(board), "Stopped.", kind)
    assert [finding.level for finding in task_checks.check(board, "cards")] == [level]
