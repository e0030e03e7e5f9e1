"""The home's own tables, and the chat rows that release 0.1 kept on the default board."""

import io
import json
import os
import signal
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from crewboard import Board
from crewboard.board import inbox
from crewboard.board.connection import HOME
from crewboard.chat import handling
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import Conflict, StorageError
from crewboard.store import database, dumps, old_chat_rows
from tests.store.release import RELEASES, assert_kept, contents, install
from tests.support.cli import until
from tests.support.kernel import card, on_sqlite

RELEASE = RELEASES / "schema-1"
CHAT = Address("telegram", "7", "")
OLD_FOLDER = "/tmp/ada/.kanban/threads/telegram-7"
# More than a page of messages, whose keys do not sort as they arrived. The last two are waiting.
OLD_ROWS = {
    "inbox": [
        [
            n,
            *CHAT,
            str(900 - n),
            "7",
            "Ada",
            None,
            n,
            n if n < 149 else None,
            f"/kanban create 第{n} --workspace scratch",
        ]
        for n in range(1, 151)
    ],
    "threads": [[*CHAT, "default", OLD_FOLDER, "default/t_00000000"]],
}
TEXTS = [row[-1] for row in OLD_ROWS["inbox"]]
KILLED_AT = """
import os, signal, sys, crewboard
from crewboard.store import database, old_chat_rows

def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)

def then_die(function, when=lambda *_: True):
    return lambda *arguments, **options: (function(*arguments, **options), when(*arguments) and die())

if sys.argv[1] == "copying":
    old_chat_rows._insert = then_die(old_chat_rows._insert)
else:
    database.Database.apply = then_die(database.Database.apply, lambda self, *_: self.name == "default")
crewboard.Board().list()
"""


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


def old_archive(path, kind):
    """The release's backup with chat rows added, or its default board as an export."""
    with tarfile.open(RELEASE / "backup.tar.gz") as source, tarfile.open(path, "w:gz") as target:
        for entry in source:
            content = source.extractfile(entry).read() if entry.isfile() else b""
            table = entry.name.removeprefix("databases/default/").removesuffix(".jsonl")
            if table in OLD_ROWS:
                content = "".join(f"{json.dumps(row)}\n" for row in OLD_ROWS[table]).encode()
            elif table == "tables.json":
                listing = json.loads(content)
                for name, rows in OLD_ROWS.items():
                    listing["tables"][name]["rows"] = len(rows)
                content = json.dumps(listing).encode()
            elif entry.name == "crewboard.json":
                content = json.dumps({**json.loads(content), "kind": kind}).encode()
            entry.size = len(content)
            target.addfile(entry, io.BytesIO(content))
    return str(path)


def chat_rows(board):
    """Every message's text, the texts of those that wait, and the chat's tie."""
    with board.home_read() as tx:
        waiting = [message.text for message in inbox.waiting_from(tx, CHAT, 200)]
        return tx.column("SELECT text FROM inbox ORDER BY id"), waiting, inbox.thread(tx, CHAT)


def add_chat(board, text="hello", workspace=None):
    with board.home_write() as tx:
        inbox.store(tx, Incoming(CHAT, text, "7", "Ada", text))
        inbox.tie(tx, CHAT, inbox.Thread("default", workspace))


def assert_old_home_is_whole():
    with Board() as board:
        tie = inbox.Thread("default", OLD_FOLDER, "default/t_00000000")
        assert chat_rows(board) == (TEXTS, TEXTS[-2:], tie)
        assert_kept(json.loads((RELEASE / "contents.json").read_text()), contents(board))


def read_at_once(readers):
    def read(_):
        with Board() as board:
            board.catalog.open_home().close()  # on Python 3.11, sessions take turns to open their own connections
            return chat_rows(board)[0]

    with ThreadPoolExecutor(readers) as pool:
        return list(pool.map(read, range(readers)))


def test_schema_1_opens_whole_in_place_however_many_open_it_at_once(home, url):
    install(RELEASE, home, url, OLD_ROWS)
    assert read_at_once(4) == [TEXTS] * 4
    assert_old_home_is_whole()


def test_an_upgrade_does_not_deadlock_with_those_that_wait_for_it(home, postgres_url, monkeypatch):
    install(RELEASE, home, postgres_url, OLD_ROWS)
    copy = old_chat_rows.copy_from_board

    def copy_once_the_others_wait(board, *arguments, **options):
        until(lambda: board.rows("SELECT count(*) FROM pg_locks WHERE NOT granted") == [(2,)], "the other two")
        copy(board, *arguments, **options)

    monkeypatch.setattr(old_chat_rows, "copy_from_board", copy_once_the_others_wait)
    assert read_at_once(3) == [TEXTS] * 3
    assert_old_home_is_whole()


@pytest.mark.parametrize("step", ["copying", "dropping"])
def test_chat_rows_of_schema_1_arrive_once_whenever_the_upgrade_is_killed(home, url, step):
    install(RELEASE, home, url, OLD_ROWS)
    assert subprocess.run([sys.executable, "-c", KILLED_AT, step]).returncode == -signal.SIGKILL
    assert_old_home_is_whole()
    with Board() as board:
        handling.drain(board, CHAT)
    with Board() as board:
        assert sorted(task.title for task in board.list() if "第" in task.title) == ["第149", "第150"]
        assert chat_rows(board)[:2] == (TEXTS, [])


def test_upgraded_schema_equals_a_fresh_one(home, url):
    def schema(board):
        columns = """SELECT table_name, column_name, data_type, is_nullable, column_default, is_identity
                     FROM information_schema.columns WHERE table_schema = current_schema()"""
        indexes = "SELECT replace(indexdef, schemaname, '') FROM pg_indexes WHERE schemaname = current_schema()"
        queries = [columns, indexes] if url else ["SELECT sql FROM sqlite_schema"]
        with Board(board) as opened, opened.read() as tx:
            assert not {"inbox", "threads"} & dumps.tables(tx.rows, postgres=bool(url)).keys()
            return [set(tx.rows(query)) for query in queries]

    install(RELEASE, home, url, OLD_ROWS)
    with Board() as board:
        board.boards_create("fresh")
    assert schema("default") == schema("fresh")


def test_backup_of_schema_1_brings_its_chat_rows(home, url, tmp_path):
    with Board() as board:
        board.restore(old_archive(tmp_path / "old", "backup"))
        texts, waiting, tie = chat_rows(board)
    assert (texts, waiting, tie.workspace) == (TEXTS, [], str(home / "threads/telegram-7"))


def test_export_of_schema_1_adds_its_messages_once_and_its_ties_only_as_the_default_board(url, tmp_path):
    export = old_archive(tmp_path / "old", "export")
    with Board() as board:
        board.boards_import(export, as_slug="other")
        assert chat_rows(board) == (TEXTS, [], inbox.Thread())
        board.boards_import(export)
        assert chat_rows(board) == (TEXTS, [], inbox.Thread("default", OLD_FOLDER, "default/t_00000000"))


@pytest.mark.parametrize("from_postgres", [False, True])
def test_chat_rows_are_in_a_backup_for_either_database_and_in_no_export(
    home, postgres_url, from_postgres, tmp_path, monkeypatch
):
    def use_postgres(wanted):
        monkeypatch.delenv("KANBAN_DATABASE_URL", raising=False)
        if wanted:
            monkeypatch.setenv("KANBAN_DATABASE_URL", postgres_url)

    use_postgres(from_postgres)
    with Board() as board:
        add_chat(board, "a private word", str(home / "threads/chat"))
        board.backup(str(tmp_path / "backup"))
        board.boards_export("default", str(tmp_path / "export"))
    with tarfile.open(tmp_path / "export") as export:
        assert not any(b"private word" in export.extractfile(entry).read() for entry in export if entry.isfile())

    use_postgres(not from_postgres)
    with Board(home=tmp_path / "new") as new:
        add_chat(new, "in the way")
        with pytest.raises(Conflict, match="chat messages or ties"):
            new.restore(str(tmp_path / "backup"))
        assert "removed/database-" in str(new.restore(str(tmp_path / "backup"), replace=True))
        assert chat_rows(new) == (["a private word"], [], inbox.Thread("default", str(tmp_path / "new/threads/chat")))
        add_chat(new, "next")
        assert chat_rows(new)[1] == ["next"]


def test_a_card_needs_no_home_database_and_no_board_can_take_its_name(board):
    card(board)
    assert not board.catalog.exists(HOME)
    board.boards_create("home")
    add_chat(board)
    board.boards_rm("home")
    assert board.catalog.names() == ["default"]
    assert chat_rows(board)[0] == ["hello"]


@on_sqlite
def test_chat_rows_outlive_the_default_board(board, home):
    card(board)
    add_chat(board)
    board.close()
    (home / "boards/default/kanban.db").write_text("ruined")
    assert chat_rows(board)[0] == ["hello"]
    board.boards_rm("default")
    board.close()
    assert board.list() == []
    assert chat_rows(board) == (["hello"], ["hello"], inbox.Thread("default"))


@on_sqlite
@pytest.mark.parametrize("kept", [0, 5000])
def test_damaged_home_database_is_reported_and_left_until_a_restore(board, home, tmp_path, kept):
    add_chat(board)
    board.backup(str(tmp_path / "backup"))
    board.close()
    file = home / "database/home.db"
    os.truncate(file, kept)
    with pytest.raises(StorageError, match=r"home\.db.*Nothing was erased.*kanban restore"):
        chat_rows(board)
    doctor = subprocess.run([sys.executable, "-m", "crewboard", "doctor"], capture_output=True, text=True)
    assert "The home's database is damaged" in doctor.stdout
    card(board)
    assert file.stat().st_size == kept
    board.restore(str(tmp_path / "backup"), replace=True)
    assert chat_rows(board)[0] == ["hello"]


def test_newer_home_schema_is_refused(board):
    with board.home_write() as tx:
        tx.rows("UPDATE home SET schema_version = ?", len(database.migrations(HOME)) + 1)
    with Board() as later, pytest.raises(StorageError, match="Upgrade Crewboard"):
        chat_rows(later)


def test_a_stored_message_wakes_listeners(board):
    with closing(board.catalog.listen()) as listener:
        add_chat(board)
        assert listener.wait(30) == {HOME}
