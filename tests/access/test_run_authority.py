import pytest

from crewboard import Board
from crewboard.calls.registry import load
from crewboard.domain.errors import Forbidden, NotFound
from tests.support.kernel import card, on_sqlite


@pytest.mark.parametrize(("mine", "theirs"), [("a", "b"), (None, "b"), ("a", None)])
def test_other_tenants_cards_do_not_exist_for_a_worker(board, start, mine, theirs):
    own, other = card(board, tenant=mine), card(board, tenant=theirs)
    worker = start(own)
    subtask = card(worker)
    for reach in (
        *(worker.show, worker.context, worker.runs, worker.why, worker.attachments, worker.complete, worker.wait),
        lambda task_id: worker.comment(task_id, "hello"),
        lambda task_id: worker.block(task_id, "why?"),
        lambda task_id: worker.link(task_id, subtask.id),
        lambda task_id: worker.create("child", parents=[task_id]),
    ):
        with pytest.raises(NotFound):
            reach(other.id)
    assert [task.id for task in worker.list()] == [own.id, subtask.id]
    assert (subtask.tenant, worker.list(tenant="b")) == (mine, [])


def test_worker_cannot_steer_other_cards_or_give_more_than_it_has(board, start, tmp_path):
    board.profiles_create("shell", command="true")
    worker, other = start(card(board, max_runtime="1m", max_retries=2)), card(board)
    subtask = card(worker, created_by="ada")
    for overreach in (
        lambda: worker.complete(other.id),
        lambda: worker.block(other.id, "why?"),
        lambda: worker.heartbeat(other.id),
        lambda: worker.link(subtask.id, other.id),
        lambda: card(worker, tenant="b"),
        lambda: card(worker, workspace=f"dir:{tmp_path / 'wide'}"),
        lambda: card(worker, max_runtime="2m"),
        lambda: card(worker, max_retries=3),
        lambda: card(worker, assignee="shell"),
    ):
        with pytest.raises(Forbidden):
            overreach()
    assert (subtask.created_by, subtask.max_runtime_seconds, subtask.max_retries) == ("writer", 60, 2)
    assert worker.comment(other.id, "approved", author="ada").author == "writer"
    board.profiles_edit("writer", may_assign="Shell")
    assert card(worker, assignee="shell").assignee == "shell"


@on_sqlite
def test_worker_is_offered_only_its_own_verbs_and_board(board, start, monkeypatch):
    board.boards_create("other")
    monkeypatch.setenv("KANBAN_RUN", str(start(card(board)).run_id))
    offered = {name for name, verb in load().items() if verb.for_runs}
    assert not offered & {"unblock", "answer", "assign", "unlink", "resume", "config set", "gc"}
    worker = Board()
    other = card(board, "other")
    for change in (worker.cancel, worker.retry, worker.skip, lambda task_id: worker.edit(task_id, body="mine")):
        with pytest.raises(Forbidden):
            change(other.id)
    for name in load().keys() - offered:
        with pytest.raises(Forbidden, match="Only a person"):
            load()[name].function(Board())
    with pytest.raises(Forbidden, match="own board"):
        Board("other")


@pytest.mark.parametrize("variable", ["DEEPSEEK_API_KEY", "HOUSE_LLM"])
def test_secret_reaches_no_row(board, start, variable):
    key = "sk-very-secret-123"
    board.config_set("api_key_env", "HOUSE_LLM")
    assert board.config_set(variable, key).value == "[secret]"
    worker = start(task := card(board, f"use {key}", body=key))
    worker.comment(task.id, key)
    worker.heartbeat(note=key)
    worker.complete(summary=key, metadata={key: [{"deep": key}]})
    with board.read() as tx:
        stored = str([tx.rows(f"SELECT * FROM {table}") for table in ("tasks", "runs", "events", "comments")])
    assert "use [secret]" in stored
    assert key not in stored + str(board.config_list())
