import gzip
import io
import json
import os
import shutil
import tarfile
import threading
import tracemalloc

import pytest

from crewboard import Board, CrewboardError
from crewboard.board import hosts, inbox, notices
from crewboard.domain.chat import Address, Incoming
from crewboard.services import file_storage
from crewboard.store import database, dumps
from tests.support.cli import until
from tests.support.workers import HELD, working

CHAT = Address("telegram", "7", "")


@pytest.fixture
def board(home):
    with Board() as opened:
        yield opened


def everything(board):
    with board.read() as tx:
        tables = dumps.tables(tx.rows, postgres=board.in_fleet)
        return {table: sorted(tx.rows(f"SELECT * FROM {table}"), key=repr) for table in tables if table != "hosts"}


def tree(folder):
    found = (path for path in folder.rglob("*") if "live" not in path.parts and "kanban.db" not in path.name)
    return {str(path.relative_to(folder)): path.read_bytes() for path in found if path.is_file()}


def fill(board, tmp_path):
    board.profiles_create("writer")
    first = board.create("调研 “Bob’s” 100% plan?", assignee="writer", body="a\r\nb\u2028c \\ 😀", priority=-7)
    second = board.create("Write", assignee="writer", parents=[first.id])
    (tmp_path / "数据.bin").write_bytes(bytes(range(256)))
    board.attach(first.id, str(tmp_path / "数据.bin"))
    board.comment(second.id, "Keep it short")
    board.claim(first.id)
    board.complete(first.id, summary="Found three", metadata={"share": 0.1})
    board.memory_add("Use short words", profile="writer")
    return first, second


def rewritten(source, target, change=lambda name, content: content, extra=()):
    with tarfile.open(source) as old, tarfile.open(target, "w:gz") as new:
        for entry in old:
            content = change(entry.name, old.extractfile(entry).read()) if entry.isfile() else b""
            entry.size = len(content)
            new.addfile(entry, io.BytesIO(content))
        for name, link in extra:
            entry = tarfile.TarInfo(name)
            if link:
                entry.type, entry.linkname = tarfile.SYMTYPE, str(link)
            new.addfile(entry, io.BytesIO())
    return str(target)


def test_an_export_into_postgresql_and_back_is_equal(board, home, tmp_path, postgres_url, monkeypatch):
    monkeypatch.delenv("KANBAN_DATABASE_URL")
    board.boards_create("work")
    with Board("work") as work:
        first, _ = fill(work, tmp_path)
        for number in range(250):
            work.comment(first.id, f"Note {number}")
        work.cron_add("0 9 * * *", "Digest", name="digest", assignee="writer")
        work.cron_pause("digest")
        work.pause()
        before, files = everything(work), tree(home / "boards/work")
    board.boards_export("work", str(tmp_path / "out.tar.gz"))
    board.boards_rm("work")

    with monkeypatch.context() as patch:
        patch.setenv("KANBAN_DATABASE_URL", postgres_url)
        with Board(home=tmp_path / "fleet") as fleet:
            fleet.boards_import(str(tmp_path / "out.tar.gz"), as_slug="工作-1")
            fleet.boards_export("工作-1", str(tmp_path / "back.tar.gz"))
        with Board("工作-1", home=tmp_path / "fleet") as moved:
            assert moved.show(first.id).task.workspace_path == str(
                tmp_path / "fleet/boards/工作-1/workspaces" / first.id
            )
            assert moved.comment(first.id, "New").id == 252
            moved.resume()
            assert moved.claim(moved.create("Next").id).current_run_id == 2

    board.boards_import(str(tmp_path / "back.tar.gz"), as_slug="work")
    with Board("work") as work:
        assert everything(work) == before
    assert tree(home / "boards/work") == files
    assert len(before["comments"]) == 251
    assert files


def test_a_backup_taken_under_load_restores_whole(database, kanban, home, tmp_path, monkeypatch):
    board, stop, acknowledged = Board(), threading.Event(), []
    board.profiles_create("shell", command="sh -c 'echo made > made.txt; echo done'")
    (tmp_path / "input.txt").write_text("input")

    def load():
        with Board() as own:
            while not stop.wait(0.005):
                with own.write():
                    parent = own.create("Parent", assignee="shell")
                    own.create("Child", assignee="shell", parents=[parent.id])
                own.attach(parent.id, str(tmp_path / "input.txt"))
                acknowledged.append(parent.id)

    gateway = kanban.gateway()
    (writer := threading.Thread(target=load)).start()
    try:
        done = until(lambda: board.list(status="done"), "a finished card")
        earlier = list(acknowledged)
        kanban("backup", tmp_path / "crew.tar.gz")
        assert "A gateway is running" in kanban.refused("restore", tmp_path / "crew.tar.gz", "--replace")
    finally:
        stop.set()
        writer.join()
        board.close()
        gateway.terminate()
    assert len(acknowledged) > len(earlier)

    monkeypatch.delenv("KANBAN_DATABASE_URL", raising=False)
    assert "paused" in kanban("restore", tmp_path / "crew.tar.gz", env={"KANBAN_HOME": str(tmp_path / "new")})
    with Board(home=tmp_path / "new") as copy:
        with copy.read() as tx:
            ids = tx.column("SELECT id FROM tasks")
            assert set(earlier) <= set(ids)
            assert tx.value("SELECT COUNT(*) FROM links") * 2 == len(ids)
            assert sorted(tx.column("SELECT task_id FROM events WHERE kind = 'created'")) == sorted(ids)
            keys = tx.column("SELECT key FROM files")
            assert len(keys) == tx.value("SELECT COUNT(*) FROM events WHERE kind = 'attached'") >= len(earlier)
            assert not tx.rows("SELECT 1 FROM tasks WHERE status = 'running' OR failures > 0")
            assert not tx.rows("PRAGMA foreign_key_check")
        assert {(copy.file_store / key).read_text() for key in keys} == {"input"}
        assert (copy.home.workspaces("default") / done[0].id / "made.txt").read_text() == "made\n"
        assert "done" in "".join(copy.log(done[0].id))


def test_a_restored_home_has_no_keys_follows_its_new_place_and_does_nothing_unasked(board, home, tmp_path):
    _, second = fill(board, tmp_path)
    board.config_set("max_failures", "5")
    board.boards_create("other")
    (home / ".env").write_text("DEEPSEEK_API_KEY=sk-very-private\n")
    (home / "dashboard-token").write_text("token-very-private")
    (home / "threads/chat").mkdir(parents=True)
    (home / "threads/chat/notes.md").write_text("notes")
    shared = board.create("Shared", workspace=f"dir:{home}/threads/chat")
    board.cron_add("0 9 * * *", "Digest", name="digest", assignee="writer", workspace=f"dir:{home}/threads/chat")
    workspace = home / "boards/default/workspaces" / board.claim(second.id).id
    (workspace / "run.sh").write_text("true")
    (workspace / "run.sh").chmod(0o755)
    (workspace / "keys").symlink_to(home / ".env")
    os.mkfifo(workspace / "pipe")
    with board.write() as tx:
        notices.say(tx, CHAT, "Old news")
    with board.home_write() as tx:
        inbox.store(tx, Incoming(CHAT, "1", "7", "ada", "Old request", None))
    (tmp_path / "out").mkdir()
    board.backup(str(file := tmp_path / "out/crew.tar.gz"))

    assert list(file.parent.iterdir()) == [file]
    assert file.stat().st_mode & 0o777 == 0o600
    assert b"very-private" not in gzip.decompress(file.read_bytes())
    with pytest.raises(CrewboardError, match="exists already"):
        board.backup(str(file))
    with Board(home=(new := tmp_path / "新 home")) as copy:
        assert 'kanban cron resume "digest"' in str(copy.restore(str(file)))
        assert [(one.slug, bool(one.paused)) for one in copy.boards_list()] == [("default", True), ("other", True)]
        assert copy.settings.max_failures == 5
        assert tree(new / "profiles") == tree(home / "profiles")
        assert (new / "threads/chat/notes.md").read_text() == "notes"
        assert copy.home.host != board.home.host
        card = copy.show(second.id).task
        assert (card.status, card.failures, copy.runs(card.id)[0].outcome) == ("ready", 0, "reclaimed")
        assert card.workspace_path == str(new / "boards/default/workspaces" / card.id)
        assert os.access(f"{card.workspace_path}/run.sh", os.X_OK)
        assert os.path.islink(f"{card.workspace_path}/keys")
        card = copy.show(shared.id).task
        assert (card.workspace_path, card.host) == (str(new / "threads/chat"), copy.home.host)
        with copy.home_read() as tx:
            assert inbox.waiting_addresses(tx) == []
        with copy.read() as tx:
            assert notices.waiting_addresses(tx) == []
            [(next_at, work)] = tx.rows("SELECT next_at, work FROM schedules")
        assert (next_at, json.loads(work)["card"]["workspace"]) == (None, f"dir:{new}/threads/chat")


def test_what_is_in_the_way_is_refused_or_moved_aside(database, home, tmp_path):
    with Board() as board:
        fill(board, tmp_path)
        board.backup(file := str(tmp_path / "crew.tar.gz"))
        board.boards_export("default", export := str(tmp_path / "board.tar.gz"))
        board.create("Later")
        (home / "profiles/writer/later.md").write_text("later")
        for load, given, words in [
            (board.restore, file, 'the board "default", profiles/writer.*--replace'),
            (board.boards_import, export, "--as"),
            (board.restore, export, "kanban boards import"),
            (board.boards_import, file, "kanban restore"),
        ]:
            with pytest.raises(CrewboardError, match=words):
                load(given)
        assert len(board.list()) == 3
        old_board, old_profile = board.restore(file, replace=True).moved_aside
        assert len(board.list()) == 2
        assert (home / old_profile / "later.md").read_text() == "later"
        if database == "postgres":
            with board.read() as tx:
                assert tx.value(f'SELECT COUNT(*) FROM "{old_board.split()[-1]}".tasks') == 3
        else:
            shutil.move(old_board, home / "boards/old")
            assert sum(board.boards_show("old").counts.values()) == 3


def test_a_damaged_database_is_replaced_by_its_backup(kanban, home, tmp_path):
    with Board() as board:
        card = board.create("Kept")
        board.backup(str(tmp_path / "crew.tar.gz"))
    (home / "boards/default/kanban.db").write_bytes(b"")
    kanban("restore", tmp_path / "crew.tar.gz", "--replace")
    assert kanban.json("list")[0]["id"] == card.id


@pytest.mark.parametrize("name", ["default", "bad"])
def test_a_damaged_board_can_be_moved_out_of_a_backups_way(kanban, home, tmp_path, name):
    kanban("boards", "create", "bad")
    assert "cannot be removed" in kanban.refused("boards", "rm", "default")
    (home / "boards" / name / "kanban.db").write_bytes(b"")
    assert f"kanban boards rm {name}" in kanban.refused("backup", tmp_path / "crew.tar.gz")
    (home / "current-board").write_text(name, "utf-8-sig")
    kanban("boards", "rm", name)
    assert not (home / "current-board").exists()
    assert [file.read_bytes() for file in home.glob("removed/*/kanban.db")] == [b""]
    kanban("backup", tmp_path / "crew.tar.gz")


def test_a_restore_waits_for_workers_and_gives_no_run_id_twice(database, kanban, tmp_path):
    with Board() as board:
        board.profiles_create("shell", command=HELD)
        other = board.create("Other")
        board.backup(file := str(tmp_path / "crew.tar.gz"))
        gateway = kanban.gateway()
        run, _ = working(board, card := board.create("Later", assignee="shell"))
        gateway.kill()
        gateway.wait()
        try:
            assert f"kanban reclaim {card.id}" in kanban.refused("restore", file, "--replace")
        finally:
            kanban("reclaim", card.id)
        for turn in (1, 2):
            board.restore(file, replace=True)
            board.resume()
            assert board.claim(other.id).current_run_id == run.id + turn
        assert "is over" in kanban.refused("comment", other.id, "stray", env={"KANBAN_RUN": str(run.id)})


def test_a_restored_home_keeps_its_own_file_store(board, tmp_path):
    (live := tmp_path / "live").mkdir()
    fill(board, tmp_path)
    board.config_set("max_failures", "5")
    board.backup(without := str(tmp_path / "without"))
    board.config_set("files_url", str(live))
    board.backup(with_store := str(tmp_path / "with"))
    with Board(home=tmp_path / "spare") as spare:
        assert "file store stays: none" in str(spare.restore(with_store))
        assert (spare.settings.files_url, spare.settings.max_failures, tree(live)) == (None, 5, {})
    assert f"file store stays: {live}" in str(board.restore(without, replace=True))
    assert board.settings.files_url == str(live)


def test_a_trial_restore_is_kept_out_of_a_store_that_is_in_use(board, tmp_path):
    (live := tmp_path / "live").mkdir()
    board.config_set("files_url", str(live))
    fill(board, tmp_path)
    board.backup(file := str(tmp_path / "backup"))
    before = tree(live)
    with Board(home=tmp_path / "trial", private={"KANBAN_FILES_URL": str(live)}) as trial:
        with pytest.raises(CrewboardError, match=r'already has files of "default".*--replace'):
            trial.restore(file)
        assert (trial.list(), tree(live)) == ([], before)
        assert trial.restore(file, replace=True).boards


def test_a_trial_import_is_kept_out_of_a_store_that_is_in_use(board, tmp_path):
    (live := tmp_path / "live").mkdir()
    board.config_set("files_url", str(live))
    fill(board, tmp_path)
    board.boards_export("default", file := str(tmp_path / "export"))
    before = tree(live)
    with Board(home=tmp_path / "trial", private={"KANBAN_FILES_URL": str(live)}) as trial:
        with pytest.raises(CrewboardError, match=r'already has files of "default".*--replace'):
            trial.boards_import(file)
        assert (trial.list(), tree(live)) == ([], before)
        assert trial.boards_import(file, as_slug="other").boards
        assert trial.boards_import(file, replace=True).boards


def test_a_sqlite_board_that_an_import_displaces_is_named(kanban, home, tmp_path, postgres_url, monkeypatch):
    monkeypatch.delenv("KANBAN_DATABASE_URL")
    kanban("create", "Kept")
    kanban("boards", "export", "default", tmp_path / "out")
    said = kanban("boards", "import", tmp_path / "out", env={"KANBAN_DATABASE_URL": postgres_url})
    assert f"Moved aside: {next(home.glob('removed/*/kanban.db')).parent}" in said
    refusal = kanban.refused("list")
    assert "set KANBAN_DATABASE_URL again" in refusal
    assert "damaged" not in refusal


def test_a_bad_archive_changes_nothing(board, home, tmp_path):
    fill(board, tmp_path)
    board.boards_create("other")
    board.backup(str(good := tmp_path / "good"))
    whole, outside, bad = good.read_bytes(), tmp_path / "outside", tmp_path / "bad"
    outside.mkdir()
    before = everything(board), tree(home)

    def refused(file, words="damaged"):
        with pytest.raises(CrewboardError, match=words):
            board.restore(str(file), replace=True)
        assert (everything(board), tree(home)) == before
        assert not list(outside.iterdir())

    def changed(part, old, new):
        return rewritten(good, bad, lambda name, content: content.replace(old, new) if part in name else content)

    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at:][1:] for at in (len(whole) // 2, len(whole) - 6)]
    for content in (b"", b"text", gzip.compress(b"text"), whole[: len(whole) // 2], whole[:-1], *flipped):
        bad.write_bytes(content)
        refused(bad)
    for extra in (
        [("../outside/file", None)],
        [(f"{outside}/file", None)],
        [("profiles/../../../outside/file", None)],
        [(".env", None)],
        [("boards/default/files/link", outside)],
        [("profiles/writer/link", outside), ("profiles/writer/link/file", None)],
    ):
        refused(rewritten(good, bad, extra=extra), "out of place")
    refused(changed("crewboard.json", b'"format": 1', b'"format": 2'), "newer Crewboard")
    refused(changed("crewboard.json", b'"other"', b'"../other"'), "cannot name a board")
    refused(changed("other/tables.json", b'"schema_version": ', b'"schema_version": 9'), "Upgrade Crewboard")
    refused(changed("other/tables.json", b'"rows": 0', b'"rows": 1'), "has 0 rows of 1")
    refused(tmp_path / "absent", "There is no file")


def test_a_later_release_loads_an_archive_through_its_migrations(board, tmp_path, monkeypatch):
    board.create("Old")
    board.boards_export("default", str(tmp_path / "old"))
    later = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
    (later / "9999_later.sql").write_text("ALTER TABLE tasks ADD shout TEXT; UPDATE tasks SET shout = upper(title);")
    monkeypatch.setattr(database, "MIGRATIONS", later)
    board.boards_import(str(tmp_path / "old"), as_slug="new")
    with Board("new") as new, new.read() as tx:
        assert tx.value("SELECT shout FROM tasks") == "OLD"


def test_files_go_into_a_shared_store_and_come_out_of_it(board, home, tmp_path, monkeypatch):
    first, _ = fill(board, tmp_path)
    (home / "boards/default/workspaces" / first.id / "draft.md").write_text("draft")
    (log := board.home.log("default", first.id, 1)).parent.mkdir(exist_ok=True)
    log.write_text("a log")
    key = board.attachments(first.id)[0].key
    board.boards_export("default", str(tmp_path / "in"))
    (tmp_path / "store").mkdir()
    with monkeypatch.context() as patch:
        patch.setenv("KANBAN_FILES_URL", str(tmp_path / "store"))
        with Board(home=tmp_path / "sharing") as sharing:
            sharing.boards_import(str(tmp_path / "in"), as_slug="moved")
            for part in ("files", "workspaces", "logs"):
                shutil.rmtree(tmp_path / "sharing/boards/moved" / part)
            assert sharing.boards_export("moved", str(tmp_path / "out")).missing == []
            shutil.rmtree(tmp_path / "store/moved/files")
            assert sharing.boards_export("moved", str(tmp_path / "short")).missing == [f"moved/{key}"]
    board.boards_import(str(tmp_path / "out"))
    back = {name: content for name, content in tree(home / "boards/moved").items() if ".versions" not in name}
    assert back == tree(home / "boards/default")
    assert len(back) == 3


def test_nothing_is_loaded_while_another_host_is_up(postgres_url, tmp_path):
    (tmp_path / "store").mkdir()
    with Board(private={"KANBAN_FILES_URL": str(tmp_path / "store")}) as board:
        files = file_storage.identity(board)
        with board.write() as tx:
            hosts.register(tx, hosts.Host("gpu-box", "up", 2, files))
        board.backup(file := str(tmp_path / "crew.tar.gz"))
        with pytest.raises(CrewboardError, match="running on gpu-box"):
            board.restore(file, replace=True)
    assert b"gpu-box" not in gzip.decompress((tmp_path / "crew.tar.gz").read_bytes())


def test_memory_does_not_grow_with_the_board(board, home, tmp_path):
    card = board.claim(board.create("Large").id)
    with board.write() as tx:
        sql = "INSERT INTO transcripts (task_id, run_id, message) VALUES (?, 1, ?)"
        tx.many(sql, [(card.id, "x" * 4000)] * 5000)
    (home / "boards/default/workspaces" / card.id / "large").write_bytes(bytes(20_000_000))
    tracemalloc.start()
    try:
        board.boards_export("default", str(tmp_path / "out"))
        board.boards_import(str(tmp_path / "out"), as_slug="copy")
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()
