import json
from functools import reduce
from pathlib import Path

import pytest

from crewboard import Board
from crewboard.board import tasks
from crewboard.domain.errors import Conflict, Invalid, NotFound, StorageError, TimedOut, TooLarge
from crewboard.domain.serialization import plain
from tests.support.kernel import card, kinds, latest, on_sqlite

MB = 1024 * 1024


def nested(depth):
    return reduce(lambda inner, _: {"in": inner}, range(depth), 1)


def test_bad_input_is_refused_with_its_cause_and_changes_nothing(board):
    board.config_set("max_parents", "1")
    one, two = card(board), card(board)
    task = card(board, "child", one)
    for attempt, error, cause in [
        (lambda: card(board, " \u3000"), Invalid, "title is empty"),
        (lambda: card(board, "x" * 501), TooLarge, "500"),
        (lambda: card(board, body="中" * (MB // 3 + 1)), TooLarge, "1,048,576"),
        (lambda: card(board, tenant="x" * 501), TooLarge, "500"),
        (lambda: card(board, priority=2**63), Invalid, "priority"),
        (lambda: card(board, max_retries=0), Invalid, "max_retries"),
        (lambda: card(board, max_runtime="0"), Invalid, "more than zero"),
        (lambda: card(board, at="soonish"), Invalid, "not a time"),
        (lambda: card(board, initial_status="done"), Invalid, "initial status"),
        (lambda: card(board, assignee="writter"), NotFound, 'Did you mean "writer"'),
        (lambda: card(board, model="deepsek:chat"), Invalid, 'Did you mean "deepseek"'),
        (lambda: card(board, "join", one, two), TooLarge, "max_parents"),
        (lambda: board.link(two.id, task.id), TooLarge, "max_parents"),
        (lambda: board.comment(task.id, "x" * (MB + 1)), TooLarge, "text_bytes"),
        (lambda: board.answer(task.id, ""), Invalid, "empty"),
        (lambda: board.edit(task.id), Invalid, "what to change"),
        (lambda: board.complete(task.id, summary="x" * (MB + 1)), TooLarge, "text_bytes"),
        (lambda: board.complete(task.id, metadata={"a": "x" * 262_144}), TooLarge, "262,144"),
        (lambda: board.complete(task.id, metadata=nested(33)), TooLarge, "32"),
        (lambda: board.complete(task.id, metadata=nested(5000)), TooLarge, "32"),
        (lambda: board.complete(task.id, metadata={"a": float("nan")}), Invalid, "not JSON"),
        (lambda: board.complete(task.id, metadata=[1]), Invalid, "JSON object"),
        (lambda: board.cancel([]), Invalid, "at least one"),
        (lambda: board.list(status="redy"), Invalid, 'Did you mean "ready"'),
        (lambda: board.list(limit=-1), Invalid, "limit"),
    ]:
        with pytest.raises(error, match=cause):
            attempt()
    assert (len(board.list()), kinds(board, task)) == (3, ["created", "linked"])


def test_metadata_that_contains_itself_is_refused(board):
    loop = {}
    loop.update(left=loop, right=loop)
    with pytest.raises(Invalid, match="contains itself"):
        board.complete(card(board).id, metadata=loop)


def test_input_at_the_limits_and_awkward_text_are_kept(board):
    task = card(board, "题" * 500, body="x" * MB, assignee="WRITER")
    board.complete(task.id, metadata=nested(32))
    assert (latest(board, task).body, board.runs(task.id)[0].metadata) == ("x" * MB, nested(32))
    odd = card(board, "调研——Bob’s 100% ?'; --", body="a\0b\ud800")
    assert (latest(board, odd).title, latest(board, odd).body) == ("调研——Bob’s 100% ?'; --", "a\ufffdb\ufffd")
    for words in ("调研 BOB", "%", "?'", odd.id):
        assert [found.id for found in board.list(search=words)] == [odd.id]
    accented, _ = card(board, "Étude Привет"), card(board, "Atude Пример")
    # PostgreSQL knows the case of other letters from its locale, and the tests' server has none.
    for words in ("ÉTUDE", "Привет", *(() if board.in_fleet else ("éTUDE", "пРИВЕТ"))):
        assert [found.id for found in board.list(search=words)] == [accented.id]


def test_each_tenant_has_its_own_idempotency_keys(board):
    def weekly():
        return [card(board, tenant=tenant, idempotency_key="weekly") for tenant in ("acme", "beta", None)]

    first = weekly()
    assert [one.tenant for one in first] == ["acme", "beta", None]
    assert [one.id for one in weekly()] == [one.id for one in first]


def test_idempotency_key_returns_the_first_card_even_when_archived(board):
    first = card(board, idempotency_key="nightly")
    board.archive(first.id)
    assert card(board, "again", idempotency_key="nightly").id == first.id
    assert card(board, idempotency_key="").id != card(board, idempotency_key="").id


def test_unambiguous_prefix_names_a_card(board, monkeypatch):
    ids = iter(["t_abc00000", "t_abcfffff"])
    monkeypatch.setattr(tasks, "new_id", lambda tx: next(ids))
    card(board), card(board)
    assert {board.show(typed).task.id for typed in ("t_abcf", "abcf", " T_ABCFFFFF ")} == {"t_abcfffff"}
    for typed, error in [("t_abc", Invalid), ("t_abd", NotFound), ("t_%", NotFound), ("t_abc000000", NotFound)]:
        with pytest.raises(error):
            board.show(typed)


def test_list_filters_and_sorts(board):
    card(board, "b", tenant="acme"), card(board, "A", priority=1, assignee=None)
    board.cancel(card(board, "c").id)
    for options, titles in [
        ({}, "Ab"),
        ({"archived": True, "sort": "created-desc"}, "cAb"),
        ({"archived": True, "sort": "title", "limit": 1, "offset": 1}, "b"),
        ({"assignee": "Writer"}, "b"),
        ({"tenant": "acme"}, "b"),
        ({"status": "ARCHIVED"}, "c"),
    ]:
        assert "".join(task.title for task in board.list(**options)) == titles


def test_reads_never_write(board, advance):
    task = card(board, "due", card(board), at="1m")
    board.claim(card(board).id, ttl="1m")
    advance(3600)

    def rows():
        with board.read() as tx:
            return [tx.rows(f"SELECT * FROM {table}") for table in ("board", "tasks", "links", "runs", "events")]

    before = rows()
    # A read that wanted the lock would fail.
    with Board() as writer, writer.write(), Board(timeout=0.05) as reader:
        seen = [read(task.id) for read in (reader.show, reader.why, reader.context, reader.runs, reader.graph)]
        seen += [reader.list(), reader.stats(), reader.boards_list(), reader.profiles_list()]
    assert task.id in json.dumps(plain(seen))
    assert rows() == before


def test_watch_and_wait_follow_the_board(board):
    events = board.watch(kinds="created,completed", tenant="acme")
    card(board)
    task = card(board, tenant="acme")
    with pytest.raises(TimedOut, match="no gateway"):
        board.wait(task.id, timeout=0)
    board.block(task.id, "Which one?")
    with pytest.raises(Conflict, match="Which one"):
        board.wait(task.id)
    board.complete(task.id, summary="this one")
    assert board.wait(task.id)[0].result == "this one"
    seen = [next(events), next(events)]
    assert [(event.task_id, event.kind) for event in seen] == [(task.id, "created"), (task.id, "completed")]


def test_boards_are_separate_and_removal_erases_nothing(board):
    with Board("sales") as unknown, pytest.raises(NotFound, match="boards create sales"):
        unknown.list()
    board.boards_create("Sales", name="销售", switch=True)
    with Board() as sales:
        task = sales.claim(card(sales).id)
        Path(task.workspace_path, "notes").write_text("kept")
        assert (sales.board, board.list(), sales.boards_show().name) == ("sales", [], "销售")
        for refused, name in [(board.boards_rm, "sales"), (board.boards_rm, "default"), (board.boards_create, "sales")]:
            with pytest.raises(Conflict):
                refused(name)
        sales.complete(task.id)
    moved = Path(board.boards_rm("sales").moved_to)
    assert (moved / "workspaces" / task.id / "notes").read_text() == "kept"
    assert (Board().board, [one.slug for one in board.boards_list()]) == ("default", ["default"])
    assert board.boards_create("sales").counts == {}


@on_sqlite
def test_home_is_owner_only(board, home):
    board.config_set("SOME_TOKEN", "0123456789")
    assert [path.stat().st_mode & 0o777 for path in (home, home / ".env")] == [0o700, 0o600]


def test_home_that_is_a_file_gives_a_clear_error(home):
    home.write_text("")
    with pytest.raises(StorageError, match=home.name):
        Board().list()
