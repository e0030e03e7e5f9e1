"""`purge`, judged by searching every byte for a marker."""

import lzma
import os
import re
import subprocess
import sys
from itertools import count
from pathlib import Path

import psycopg
import pytest

from crewboard import Board
from crewboard.board import events, home_tables, inbox, notices
from crewboard.board.purging import deletion
from crewboard.chat import handling
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import Conflict, Forbidden, Invalid, NotFound, StorageError
from crewboard.domain.spend import Spend
from crewboard.runs import reporting
from crewboard.services import file_storage
from crewboard.store import dumps
from crewboard.workspaces.git import tenancy
from tests.support.git import repository
from tests.support.kernel import card, latest, long_run, on_sqlite
from tests.support.model import call
from tests.support.workers import reaches

MARK = "zq7marker"
CHAT = Address("telegram", "7")
LEAVES_TRACES = "echo $KANBAN_TENANT | tee $KANBAN_TASK-$KANBAN_TENANT.txt"


def traces(board, *folders, mark=MARK):
    """Where the marker is. Another process looks, as closing a SQLite file here would drop this one's locks."""
    folders = [board.home.path, *folders]
    commands = [
        ["env", "LC_ALL=C", "grep", "-rlaF", "-D", "skip", "-e", mark, *folders],
        ["find", *folders, "-name", f"*{MARK}*"],
    ]
    found = [line for one in commands for line in subprocess.run(one, capture_output=True, check=False).stdout.split()]
    if board.in_fleet:
        with psycopg.connect(board.current.variables["KANBAN_DATABASE_URL"], autocommit=True) as server:
            server.execute("CHECKPOINT")
            sql = """SELECT relname, current_setting('data_directory') || '/' || pg_relation_filepath(oid) FROM pg_class
                     WHERE oid IN (SELECT unnest(ARRAY[oid, reltoastrelid]) FROM pg_class
                                   WHERE relnamespace::regnamespace::text LIKE 'kanban%' AND relkind <> 'S')"""
            found += [name for name, path in server.execute(sql) if os.fsencode(mark) in Path(path).read_bytes()]
    with board.read() as tx:
        packed = tx.rows("SELECT run_id, data FROM packed_runs")
    return found + [f"run {run_id}" for run_id, data in packed if os.fsencode(mark) in lzma.decompress(data)]


def finished(board, title, *parents, summary="ok", **options):
    task = card(board, title, *parents, **options)
    board.complete(task.id, summary=summary)
    return task


def test_every_table_is_purged_or_declared_free_of_card_text(board):
    with board.read() as tx:
        tables = dumps.tables(tx.rows, postgres=board.in_fleet)
        by_card = deletion.tables_by_card(tx, postgres=board.in_fleet)
    assert sorted([*by_card, *deletion.PURGED_OTHERWISE, *deletion.FREE_OF_CARD_TEXT]) == sorted(tables)
    with board.home_read() as tx:
        tables = dumps.tables(tx.rows, postgres=board.in_fleet)
    assert sorted([*home_tables.PURGED_TABLES, *home_tables.FREE_OF_CARD_TEXT]) == sorted(tables)


def test_a_tenant_leaves_no_byte_beside_a_running_gateway(board, kanban, tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "own.txt").write_text(MARK)
    repo = repository(tmp_path)
    board.profiles_create("maker", command=LEAVES_TRACES)
    board.profiles_create("plain", command="echo fine")
    board.notify_subscribe(platform="telegram", chat_id="7")
    board.memory_add(f"note {MARK}", profile="writer", tenant=MARK)
    board.memory_add("a note that stays", profile="writer")
    board.cron_add("@yearly", f"yearly {MARK}", assignee="plain", tenant=MARK, platform="telegram", chat_id="7")
    kanban.gateway()
    going = [
        board.create(f"{MARK} in {place}", body=MARK, assignee="maker", tenant=MARK, workspace=place)
        for place in ("scratch", f"dir:{folder}", f"worktree:{repo}")
    ]
    staying = board.create("stays", assignee="plain", tenant="other")
    for task in (*going, staying):
        reaches(board, task, "done")
    board.attach(going[0].id, str(folder / "own.txt"))
    board.comment(going[0].id, MARK)
    board.edit(going[0].id, body="replaced")
    board.undo(going[1].id)
    preview = kanban("purge", "--tenant", MARK)
    assert "This would erase 3 cards, 1 memory note, 1 schedule" in preview
    assert f"the folder {folder}" in preview and f"the branch kanban/{going[2].id}" in preview
    assert len(board.list()) == 4
    assert traces(board)

    assert "Erased 3 cards" in kanban("purge", "--tenant", MARK, "--yes")
    assert traces(board) == []
    assert not tenancy.stores(board.home, board.board, MARK).exists()  # compressed, so no search would show it
    assert (folder / "own.txt").read_text() == MARK
    subprocess.run(["git", "rev-parse", "--verify", f"kanban/{going[2].id}"], cwd=repo, check=True)
    assert [note.text for note in board.memory_list()] == ["a note that stays"]
    assert "fine" in kanban("log", staying.id)
    assert reaches(board, board.create("later", assignee="plain"), "done").result == "fine"


def test_packed_runs_go_with_their_card_and_from_its_readers(board):
    """No search finds compressed text, so this also looks for a piece of each compressed stream."""
    going, reader, staying = (card(board) for _ in range(3))
    for task, words in ((going, MARK), (reader, f"{going.id} says {MARK}"), (staying, "harmless")):
        long_run(board, task, words)
    board.gc()
    with board.read() as tx:
        streams = tx.column("SELECT data FROM packed_runs WHERE task_id <> ?", staying.id)
    pieces = [re.search(rb"[^\0\n]{12}", stream[100:])[0] for stream in streams]
    assert len(pieces) == 2 and all(traces(board, mark=piece) for piece in pieces)

    assert board.purge(going.id, yes=True).readers == [reader.id]

    assert [traces(board, mark=mark) for mark in (MARK, *pieces)] == [[], [], []]
    assert "harmless" in "".join(board.log(staying.id))


@on_sqlite
def test_a_subtask_goes_from_its_goal_and_from_the_agents_that_read_it(board, kanban, model):
    def script(request):
        title = request.context.partition("\n")[0]
        if "goal" in title and request.turns < 2:
            name = (f"part {MARK}", "harmless")[request.turns]
            return call("kanban_create", title=name, assignee="agent")
        return call("kanban_complete", summary=f"found {MARK}" if MARK in title else f"done with {title[14:]}")

    model.script = script
    kanban("profiles", "create", "agent", "--toolsets", "kanban")
    board.notify_subscribe(platform="telegram", chat_id="7")
    goal = board.create("goal", assignee="agent")
    child = board.create("follower", assignee="agent", parents=[goal.id])
    kanban.gateway()
    reaches(board, child, "done")
    board.edit(goal.id, result=latest(board, goal).result + "\n\nA person's remark.")
    before = board.show(goal.id)
    assert MARK in before.task.result
    assert {goal.id, child.id} <= set(board.purge(before.subtasks[0], yes=True).readers)
    assert traces(board) == []
    after = board.show(goal.id)
    assert after.task.result.endswith("[purged]\n\n## harmless\n\ndone with harmless\n\nA person's remark.")
    assert after.tree_spend == before.tree_spend
    assert latest(board, child).result == "done with follower"


@on_sqlite
@pytest.mark.parametrize("name", ["default", "second"])
def test_a_card_goes_from_the_chat_that_asked_for_it_and_from_later_turns(board, model, name):
    board.boards_create("second")
    board.boards_switch(name)
    keys = count()
    with Board(name) as working:

        def say(text, quoting=None, key=None):
            with working.write() as tx:
                if quoting:
                    notices.note_part(tx, quoting, 0, "quoted")
            with board.home_write() as tx:
                inbox.store(tx, Incoming(CHAT, key or str(next(keys)), "7", "Ada", text, quoting and "quoted"))
            handling.drain(board, CHAT)
            return told()

        def told():
            with working.read() as tx:
                return notices.latest_for(tx, CHAT, 1)[0]

        task_id = say(f"@writer Report on {MARK}", key="first").task_id
        working.complete(task_id, summary=f"{MARK} costs 41")
        reply = working.show(say("@writer Shorten it", quoting=told()).task_id).task
        working.edit(reply.id, body=f"{reply.body}\n\nOne page.")
        say("/kanban list")
        say("What next?")
        working.purge(task_id, yes=True)
        assert traces(board) == []
        say(f"@writer Report on {MARK}", key="first")  # the platform delivers it again
        assert sorted(task.title for task in working.list()) == ["Shorten it", "What next?"]


@on_sqlite
def test_an_idea_takes_the_card_that_specified_it_along(board, model):
    idea = board.create(f"idea {MARK}", triage=True)
    board.specify(idea.id)
    assert len(board.purge(idea.id, yes=True).cards) == 2
    assert traces(board) == []


@on_sqlite
@pytest.mark.usefixtures("no_writer")
def test_a_purged_cards_file_goes_from_a_later_cards_snapshot(board, kanban, tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "own.txt").write_text("mine")
    board.profiles_create("maker", command="echo $KANBAN_TENANT > report.txt")
    board.profiles_create("careless", command="rm ./*")
    first = board.create("write", assignee="maker", tenant=MARK, workspace=f"dir:{folder}")
    second = board.create("tidy", assignee="careless", workspace=f"dir:{folder}", parents=[first.id])
    kanban.gateway()
    reaches(board, second, "done")
    board.purge(first.id, yes=True)
    assert traces(board) == []
    assert board.undo(second.id).restored == ["own.txt"]


def test_a_later_cards_undo_gives_back_the_file_as_it_was_before_the_purged_card(board, kanban, tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "thesis.txt").write_text("mine\n")
    board.profiles_create("editor", command="echo $KANBAN_TENANT >> thesis.txt")
    board.profiles_create("careless", command="echo junk > thesis.txt")
    first = board.create("edit", assignee="editor", tenant=MARK, workspace=f"dir:{folder}")
    second = board.create("tidy", assignee="careless", workspace=f"dir:{folder}", parents=[first.id])
    kanban("dispatch")
    board.purge(first.id, yes=True)
    assert traces(board) == []
    undone = board.undo(second.id)
    assert (folder / "thesis.txt").read_text() == "mine\n"
    assert f"may be your only copies: {Path(undone.kept_in).parent}" in str(board.purge(second.id))


@on_sqlite
def test_git_objects_that_a_tenants_unfinished_card_borrows_go_once_it_has_ended(board, repo):
    going, working = (board.claim(card(board, tenant="a", workspace=f"worktree:{repo}").id) for _ in range(2))
    board.complete(going.id)
    board.purge(going.id, yes=True)
    subprocess.run(["git", "log"], cwd=working.workspace_path, check=True)
    board.complete(working.id)
    board.gc()
    assert not tenancy.stores(board.home, board.board, "a").exists()


def test_running_cards_and_unfinished_dependents_are_refused(board, start):
    running = card(board, "running")
    worker = start(running)
    part = card(worker, "part")
    parent = card(board, "parent")
    child = card(board, "child", parent)
    for task, cause in [(running, "Still running"), (part, f"{running.id} needs"), (parent, f"{child.id} needs")]:
        with pytest.raises(Conflict, match=cause):
            board.purge(task.id, yes=True)
    with pytest.raises(Forbidden):
        worker.purge(child.id, yes=True)
    assert len(board.list()) == 4
    assert latest(board, child).status == "todo"
    board.purge([parent.id, child.id], yes=True)
    assert {task.id for task in board.list()} == {running.id, part.id}


@on_sqlite
def test_a_request_must_say_what_it_means(board):
    task = card(board)
    for arguments in [{}, {"tenant": " "}, {"task_ids": [task.id], "tenant": "a"}, {"older_than": "soon"}]:
        with pytest.raises(Invalid):
            board.purge(**arguments, yes=True)
    with pytest.raises(NotFound):
        board.purge([task.id, "t_00000000"], yes=True)
    assert "No card" in str(board.purge(tenant="nobody", yes=True))
    assert len(board.list()) == 1


def test_older_than_takes_only_ended_cards_that_nothing_needs(board, advance):
    old = finished(board, "weekly report")
    needed = finished(board, "needed")
    waiting = card(board, "waiting", needed)
    advance(91 * 86400)
    recent = finished(board, "weekly report", old)
    done = board.purge(older_than="90d", yes=True)
    assert (done.cards, done.still_needed) == ([old.id], [needed.id])
    assert {task.id: task.title for task in board.list()} == {
        needed.id: "needed",
        waiting.id: "waiting",
        recent.id: "weekly report",
    }


def test_spend_stays_true_and_no_run_or_event_id_is_used_again(board, start, tmp_path):
    task = card(board, tenant=MARK)
    worker = start(task)
    reporting.record_request(worker, "m", Spend(1, 100, 20, 0.5))
    worker.complete(summary="ok")
    spent = board.stats().spend
    with board.read() as tx:
        cursor = events.latest_id(tx)
    board.purge(tenant=MARK, yes=True)
    assert traces(board) == []
    assert board.stats().spend == spent == Spend(1, 100, 20, 0.5)
    with board.read() as tx:
        assert [event.kind for event in events.since(tx, cursor)] == ["purged"]
    board.boards_export("default", str(tmp_path / "copy.tar.gz"))
    board.boards_import(str(tmp_path / "copy.tar.gz"), as_slug="copy")
    with Board("copy") as copy:
        copy.resume()
        for one in (board, copy):
            ids = [one.claim(card(one).id).current_run_id for _ in range(2)]
            assert worker.run_id < ids[0] < ids[1]


def test_a_schedule_fires_again_after_its_last_card_is_purged(board):
    board.cron_add("@daily", "report", assignee="writer", name="report")
    board.cron_run("report")
    board.purge(board.list()[0].id, yes=True)
    board.cron_run("report")
    assert [task.title for task in board.list()] == ["report"]


def test_the_space_comes_back(board):
    def size():
        if not board.in_fleet:
            return sum(file.stat().st_size for file in (board.home.boards / "default").glob("kanban.db*"))
        with board.read() as tx:
            return tx.value("SELECT pg_database_size(current_database())")

    board.list()
    empty = size()
    noise = subprocess.run("head -c 700000 /dev/urandom | base64", shell=True, capture_output=True, check=True).stdout
    going = [card(board, body=noise.decode()).id for _ in range(5)]
    assert size() > empty + 3_000_000
    board.purge(going, yes=True)
    assert size() < empty + 1_000_000


def test_a_purge_that_an_open_transaction_holds_up_says_so_and_is_finished_by_the_next(board):
    task = card(board, MARK)
    with Board(timeout=0.3) as hasty:
        with board.read() as tx:
            tx.rows("SELECT 1 FROM board")
            with pytest.raises(StorageError, match="Run the same purge again"):
                hasty.purge(task.id, yes=True)
        board.purge(task.id, yes=True)
    assert traces(board) == []


@on_sqlite
@pytest.mark.parametrize("step", ["erasing.from_folder", "copies.erase_messages", "deletion.mark_finished"])
def test_a_purge_that_was_killed_is_finished_by_running_it_again(board, kanban, step):
    task = board.claim(card(board, MARK).id)
    Path(task.workspace_path, "notes").write_text(MARK)
    board.complete(task.id)
    program = f"""import os, crewboard.services.purging as purging
from crewboard import Board
purging.{step} = lambda *_: os.kill(os.getpid(), 9)
Board().purge("{task.id}", yes=True)"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == -9
    assert "A purge has not finished" in kanban.run("doctor").stdout
    kanban("purge", task.id[:7], "--yes")
    assert traces(board) == []
    assert "A purge has not finished" not in kanban.run("doctor").stdout


@pytest.mark.parametrize(("kind", "later"), [("folder", "gc"), ("s3", "gateway")])
def test_the_shared_store_is_cleared_at_once_and_another_host_when_it_collects_or_joins(
    postgres_url, request, tmp_path, monkeypatch, kanban, kind, later
):
    (shared := tmp_path / "store").mkdir()
    variables = request.getfixturevalue("s3").fresh() if kind == "s3" else {"KANBAN_FILES_URL": str(shared)}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    (file := tmp_path / "report.txt").write_text(MARK)
    with Board() as one, Board(home=tmp_path / "two") as two:
        one.profiles_create("maker", command="echo $KANBAN_TENANT | tee made.txt")
        gateway = kanban.gateway()
        going, staying = (one.create("make", assignee="maker", tenant=tenant) for tenant in (MARK, "other"))
        one.attach(going.id, str(file))
        for task in (going, staying):
            reaches(one, task, "done")
        gateway.terminate()
        gateway.wait()
        store = file_storage.shared_store(two)
        kept = [key for key in store.keys("default") if staying.id in key]
        assert len(store.keys("default")) == 5
        two.purge(going.id, yes=True)
        assert store.keys("default") == kept
        assert traces(two, shared) == []
        assert traces(one)
        one.gc() if later == "gc" else kanban.gateway()
        assert traces(one) == []
        assert store.keys("default") == kept
