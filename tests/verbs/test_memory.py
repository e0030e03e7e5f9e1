from concurrent.futures import ThreadPoolExecutor

import pytest

from crewboard.domain.errors import Forbidden, Invalid, NotFound, RunOver, TooLarge
from tests.support.kernel import card, end, on_sqlite


def texts(actor, **options):
    return [note.text for note in actor.memory_list(**options)]


def test_worker_reaches_only_the_notes_of_its_own_profile_and_tenant(board, start):
    board.profiles_create("editor")
    others = [
        board.memory_add("for b", profile="writer", tenant="b"),
        board.memory_add("for no tenant", profile="Writer"),
        board.memory_add("for the editor", profile="editor", tenant="a"),
    ]
    board.config_set("DEEPSEEK_API_KEY", "sk-very-secret-123")
    worker = start(card(board, tenant="a"))
    own = worker.memory_add("the key is sk-very-secret-123")
    assert (own.profile, own.tenant, texts(worker)) == ("writer", "a", ["the key is [secret]"])
    for note in others:
        with pytest.raises(NotFound):
            worker.memory_edit(note.id, "mine now")
        with pytest.raises(NotFound):
            worker.memory_rm(note.id)
    for choice in ({"tenant": "b"}, {"profile": "editor"}):
        with pytest.raises(Forbidden):
            worker.memory_add("planted", **choice)
        with pytest.raises(Forbidden):
            worker.memory_list(**choice)
    end(worker)
    with pytest.raises(RunOver):
        worker.memory_add("too late")
    assert len(texts(board)) == 4
    assert texts(board, profile="writer", tenant="") == ["for no tenant"]
    with board.on(board.boards_create("other").slug) as other:
        assert type(board).memory_list(other) == []


def test_parallel_runs_lose_no_note_and_cannot_overwrite_what_they_have_not_seen(board, start):
    workers = [start(card(board)) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: workers[n % 4].memory_add(f"note {n}"), range(20)))
    assert sorted(texts(board)) == sorted(f"note {n}" for n in range(20))
    last = board.memory_list()[-1]
    first_edit = workers[0].memory_edit(last.id, "first")
    with pytest.raises(NotFound):
        workers[1].memory_edit(last.id, "second")
    workers[0].memory_rm(first_edit.id)
    assert workers[1].memory_add("later").id > first_edit.id


@on_sqlite
def test_full_memory_refuses_and_keeps_what_it_has(board):
    board.config_set("memory_chars", "20")
    board.config_set("memory_notes", "2")
    note = board.memory_add("fifteen\r\nletters", profile="writer")
    assert board.memory_add("\ufefffifteen\nletters ", profile="writer") == note
    with pytest.raises(TooLarge, match="5 of 20 left"):
        board.memory_add("six ch", profile="writer")
    with pytest.raises(TooLarge, match="memory_chars"):
        board.memory_edit(note.id, "x" * 21)
    with pytest.raises(Invalid, match="empty"):
        board.memory_edit(note.id, " ")
    board.memory_add("b", profile="writer")
    with pytest.raises(TooLarge, match="memory_notes"):
        board.memory_add("c", profile="writer")
    assert texts(board) == ["fifteen\nletters", "b"]
    board.config_set("memory_chars", "3")
    assert board.memory_edit(note.id, "shorter").text == "shorter"


@on_sqlite
def test_person_lists_and_edits_notes(board, kanban):
    assert "--profile" in kanban.refused("memory", "add", "whose?")
    assert 'Did you mean "writer"' in kanban.refused("memory", "--profile", "writter")
    note = kanban.json("memory", "add", "--profile", "writer", "--tenant", "acme", "用", "British", "spelling")
    assert kanban("memory") == f"writer, tenant acme\n{note['id']:>5}  用 British spelling\n"
    edited = kanban.json("memory", "edit", note["id"], "-", stdin="American spelling")
    assert kanban.json("memory", "--tenant", "acme") == [edited]
    assert "American spelling" in kanban("memory", "rm", edited["id"])
    assert kanban.json("memory") == []
    assert "Commands" in kanban("memory", "--help")
