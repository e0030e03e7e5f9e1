"""Files between two hosts that share a database and a store."""

import os
import shutil
import signal
import tarfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from crewboard import Board
from crewboard.board import claims, hosts, run_ending, tasks, transcripts
from crewboard.dispatch.approver import Approver
from crewboard.dispatch.edit_sharer import EditSharer
from crewboard.domain.errors import Conflict, Invalid, NotFound, StorageError
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome
from crewboard.runs import finalize, reporting, workspaces
from crewboard.services import file_storage, shared_files
from tests.support.cli import until
from tests.support.fleet import Host
from tests.support.workers import HELD, now, outcomes, reaches, release, working, workspace


@pytest.fixture
def store(tmp_path):
    (tmp_path / "store").mkdir()
    return tmp_path / "store"


@pytest.fixture
def pair(postgres_url, store, tmp_path, monkeypatch):
    monkeypatch.setenv("KANBAN_FILES_URL", str(store))
    with Board(home=tmp_path / "one") as one, Board(home=tmp_path / "two") as two:
        yield one, two


class Attempt:
    """A run that the test takes through a supervisor's steps."""

    def __init__(self, board, card):
        with board.write() as tx:
            task = tasks.get(tx, card.id)
            tasks.TASKS.update(tx, task, assignee="maker")
            self.run = claims.claim(tx, task, str(workspace(board, card)), 60, claims.Worker(board.home.host, 1, 0))
        self.board = Board(board.board, home=board.home, run_id=self.run.id)
        shared_files.begin(self.board, task, self.run)
        self.folder = workspaces.prepare(self.board, task)
        with board.read() as tx:
            self.found = transcripts.of(tx, card.id), sorted(os.listdir(self.folder))

    def step(self, name):
        (self.folder / name).write_text(name)
        reporting.save(self.board, reporting.Unsaved([name]))
        return self

    def end(self, outcome=Outcome.RECLAIMED, *, lost=False):
        verdict = Verdict(outcome)
        with self.board:
            if lost:
                with self.board.unfenced() as tx:
                    run_ending.finish(tx, self.run.id, verdict)
            else:
                finalize.finish(self.board, self.run.id, verdict)


def test_a_retry_resumes_only_with_the_files_that_its_steps_made(pair):
    one, two = pair
    card = one.create("travels")

    def attempt(board, found):
        started = Attempt(board, card)
        assert started.found == found
        return started

    attempt(one, ([], [])).step("a").end()
    moved = attempt(two, (["a"], ["a"]))
    (moved.folder / "a").unlink()
    moved.step("b").end()
    attempt(one, (["a", "b"], ["b"])).step("c").end(lost=True)  # its stale folder gave way
    attempt(one, (["a", "b", "c"], ["b", "c"])).step("d").end(lost=True)  # its newer folder did not
    attempt(two, ([], ["b"])).end()


def test_files_that_a_person_adds_to_a_scratch_folder_reach_the_other_host(pair):
    one, two = pair
    card = one.create("asks")
    Attempt(one, card).step("a").end(Outcome.BLOCKED)
    (workspace(one, card) / "by-hand").write_text("mine")
    one.unblock(card.id)
    moved = Attempt(two, card)
    assert moved.found == (["a"], ["a", "by-hand"])
    moved.end(Outcome.BLOCKED)
    two.unblock(card.id)
    assert len(two.runs(card.id)) == 3  # nothing was changed this time
    one.claim(card.id)
    (workspace(one, card) / "claimed").write_text("mine")
    one.complete(card.id)
    shared_files.fetch(two, card)
    assert sorted(os.listdir(workspace(two, card))) == ["a", "by-hand", "claimed"]


def test_changes_by_hand_that_were_never_uploaded_are_kept_until_a_purge(pair):
    one, two = pair
    card = one.create("asks")
    Attempt(one, card).step("a").end(Outcome.BLOCKED)
    (workspace(one, card) / "by-hand").write_text("mine")
    two.unblock(card.id)
    Attempt(two, card).step("b").end(Outcome.BLOCKED)
    shared_files.fetch(one, card)
    assert sorted(os.listdir(workspace(one, card))) == ["a", "b"]
    [kept] = one.home.path.rglob("by-hand")
    one.unblock(card.id)
    Attempt(one, card).step("c").end(Outcome.BLOCKED)
    shared_files.fetch(two, card)  # its copy is old too, but nobody changed it
    [comment] = one.show(card.id).comments
    assert str(kept.parent) in comment.body
    assert kept.read_text() == "mine"
    one.purge([card.id], yes=True)
    assert not kept.exists()


def test_agent_starts_over_on_any_host_once_its_folder_is_collected(pair):
    one, two = pair
    card = one.create("collected")
    Attempt(one, card).step("a").end()
    one.attach(card.id, str(workspace(one, card) / "a"))
    one.cancel(card.id)
    one.gc()
    one.retry(card.id)
    again = Attempt(two, card)
    again.end()
    assert again.found == ([], [])


def test_work_whose_host_was_lost_before_the_upload_runs_again(pair):
    one, two = pair
    card = one.create("lost")
    attempt = Attempt(one, card).step("a")
    attempt.board.complete(artifacts=["a"])
    attempt.board.close()
    finalize.stop(two, [attempt.run], Verdict(Outcome.RECLAIMED))
    assert (now(two, card).status, two.attachments(card.id)) == ("ready", [])
    assert "did not reach the file store" in two.runs(card.id)[0].error


def test_a_workers_call_waits_for_a_database_that_is_restarting(pair, postgres, monkeypatch):
    one, _ = pair
    attempt = Attempt(one, card := one.create("patient"))
    attempt.board.close()
    postgres.stop()
    monkeypatch.setattr(
        "crewboard.access.session.time", SimpleNamespace(monotonic=float, sleep=lambda _: postgres.start())
    )
    with attempt.board:
        attempt.board.comment(card.id, "still here")
    assert [comment.body for comment in one.show(card.id).comments] == ["still here"]


def test_a_missing_or_oversized_workspace_is_never_an_empty_handoff(pair, store):
    one, two = pair
    parent = one.create("parent")
    child = one.create("child", parents=[parent.id])
    Attempt(one, parent).step("a").end(Outcome.COMPLETED)
    shutil.rmtree(store / "default/snapshots")
    with pytest.raises(NotFound, match=f"workspace of {parent.id} is not in the file store"):
        two.context(child.id)
    one.config_set("scratch_bytes", "100")
    Attempt(one, child).step("b").end(Outcome.COMPLETED)
    assert "scratch_bytes" in now(one, child).block_reason


def test_gc_removes_snapshots_once_their_files_are_stored(pair, store):
    one, two = pair
    card = one.create("old")
    Attempt(two, card).step("a").end()
    Attempt(one, card).step("b").end(Outcome.COMPLETED)
    assert (two.gc().workspaces, len([*store.rglob("*.tar")])) == ([], 2)
    one.archive(card.id)
    assert (two.gc().workspaces, two.gc().workspaces, one.gc().kept) == ([card.id], [], [card.id])
    assert len([*store.rglob("*.tar")]) == 2
    for name in "ab":
        one.attach(card.id, str(workspace(one, card) / name))
    assert (one.gc().workspaces, [*store.rglob("*.tar")]) == ([card.id], [])


def test_gc_keeps_an_older_copy_that_was_changed_by_hand(pair):
    one, two = pair
    card = one.create("old")
    Attempt(two, card).step("a").end()
    Attempt(one, card).step("b").end(Outcome.COMPLETED)
    (workspace(two, card) / "a").write_text("mine")
    one.archive(card.id)
    assert two.gc().kept == [card.id]


def in_review(board):
    card = board.create("reviewed", reviewer="human")
    Attempt(board, card).step("a").end(Outcome.COMPLETED)
    assert now(board, card).status == "review"
    return card


def test_hand_edit_is_uploaded_while_its_card_waits_so_that_any_host_can_let_it_go_on(pair):
    one, two = pair
    card = in_review(one)
    (workspace(one, card) / "a").write_text("mine")
    with closing(EditSharer()) as sharer:
        sharer.inspect(one)
        until(lambda: [run.snapshot_bytes is not None for run in two.runs(card.id)] == [True] * 2, "the upload")
    two.request_changes(card.id, "Go on from my edit")
    Attempt(two, card)
    assert (workspace(two, card) / "a").read_text() == "mine"


def test_approval_from_another_host_waits_for_the_scratch_folder_to_be_compared(pair):
    one, two = pair
    card = in_review(one)
    identity = file_storage.identity(one)
    with one.write() as tx:
        hosts.register(tx, hosts.Host(one.home.host, "up", 1, identity))
    (workspace(one, card) / "a").write_text("unseen")
    for status in ("review", "done"):  # the refusal shows the change
        assert one.home.host in two.respond(card.id, "approve").remark
        with closing(Approver()) as approver:
            approver.inspect(one)
        assert now(two, card).status == status
    two.context(card.id)
    assert (workspace(two, card) / "a").read_text() == "unseen"


def test_approval_without_the_last_host_is_held_to_the_stored_copy(pair):
    one, two = pair
    unchanged, changed = in_review(one), in_review(one)
    (workspace(one, changed) / "a").write_text("unseen")
    one.respond(changed.id, "I have edited it")
    two.respond(unchanged.id, "approve")
    with pytest.raises(Conflict, match="changed by hand"):
        two.respond(changed.id, "approve")
    assert (now(two, unchanged).status, now(two, changed).status) == ("done", "review")
    two.respond(changed.id, "approve")
    assert now(two, changed).status == "done"


@pytest.mark.parametrize("way", ["restore", "import"])
def test_another_host_has_the_restored_files_and_not_those_that_were_undone(pair, tmp_path, way):
    pair[0].boards_create("work")
    with Board("work", home=pair[0].home) as one, Board("work", home=pair[1].home) as two:

        def work(board, card, name):
            attempt = Attempt(board, card)
            (log := board.home.log("work", card.id, attempt.run.id)).parent.mkdir(exist_ok=True)
            log.write_text(name)
            attempt.step(name).end()
            return attempt.found[1]

        again, idle, fresh = (one.create(title) for title in ("runs again", "does not", "had not run"))
        work(one, again, "kept")
        work(one, idle, "kept")
        file = str(tmp_path / "archive")
        one.backup(file) if way == "restore" else one.boards_export("work", file)
        for card in (again, idle, fresh):
            work(two, card, "undone")
        if way == "restore":
            one.restore(file, replace=True)
        else:
            pair[0].boards_rm("work")
            pair[0].boards_import(file, replace=True)
        one.resume()
        work(one, again, "new")
        for card, names in ((again, ["kept", "new"]), (idle, ["kept"])):
            two.context(card.id)
            assert sorted(os.listdir(workspace(two, card))) == names
            assert "undone" not in "".join(two.log(card.id))
        assert work(two, fresh, "new") == []


def test_an_export_holds_nothing_of_a_removed_board_of_the_same_name(pair, tmp_path):
    cards = []
    for last in (False, True):
        pair[0].boards_create("work")
        with Board("work", home=pair[1].home) as two:
            cards.append(two.create("work"))
            Attempt(two, cards[-1]).step("a").end(Outcome.COMPLETED)
        if not last:
            pair[0].boards_rm("work")
    pair[1].boards_export("work", str(tmp_path / "out"))
    with tarfile.open(tmp_path / "out") as archive:
        assert [any(card.id in name for name in archive.getnames()) for card in cards] == [False, True]


def test_files_from_before_the_store_reach_it_when_their_gateway_joins(pair, kanban, tmp_path):
    one, two = pair
    (note := tmp_path / "note.txt").write_text("early")
    parent = one.create("parent")
    at_one = {"KANBAN_HOME": str(one.home.path)}
    kanban("attach", parent.id, note, env={**at_one, "KANBAN_FILES_URL": ""})
    one.complete(parent.id)
    kanban.gateway(env=at_one)
    two.context(two.create("child", parents=[parent.id]).id)
    assert [file.read_text() for file in two.file_store.rglob("note.txt")] == ["early"]
    kanban.close()


def test_a_home_without_the_fleets_store_neither_attaches_nor_backs_up(pair, kanban, tmp_path):
    one, _ = pair
    card, files = one.create("work"), file_storage.identity(one)
    (tmp_path / "another").mkdir()
    (note := tmp_path / "note.txt").write_text("note")
    for url in ("", str(tmp_path / "another")):
        for command in (("attach", card.id, note), ("backup", tmp_path / "out")):
            with one.write() as tx:
                hosts.register(tx, hosts.Host(one.home.host, "up", 2, files))
            assert f"{one.home.host} works with" in kanban.refused(*command, env={"KANBAN_FILES_URL": url})
    assert (one.attachments(card.id), os.listdir(tmp_path / "another")) == ([], [])


def test_a_lost_mount_is_no_new_store_until_the_hosts_that_are_down_are_forgotten(pair, kanban, store, tmp_path):
    one, two = pair
    here = {"KANBAN_HOME": str(one.home.path)}
    kanban("doctor", env=here)
    assert os.listdir(store) == []
    files = file_storage.identity(one)
    with one.write() as tx:
        for host in pair:
            hosts.register(tx, hosts.Host(host.home.host, "down", 2, files))
    one.boards_create("later")
    one.backup(whole := str(tmp_path / "whole"))
    store.rename(tmp_path / "real")
    store.mkdir()
    for command in (("backup", tmp_path / "out", "--board", "later"), ("restore", whole, "--replace")):
        assert "kanban hosts rm" in kanban.refused(*command, env=here)
    assert "problem  file store" in kanban.run("doctor", env=here).stdout
    for host in (two, one):
        assert "kanban hosts rm" in kanban.refused("gateway", "run", env=here)
        assert os.listdir(store) == []
        kanban("hosts", "rm", host.home.host, "--board", "later", env=here)
    kanban.gateway(env=here)
    assert file_storage.identity(one, make=False) not in (None, files)
    kanban.close()


@pytest.mark.parametrize("change", ["unmounted", "unset"])
def test_finished_work_waits_for_the_store_that_its_host_registered(postgres_url, kanban, store, tmp_path, change):
    with Board() as board:
        board.config_set("files_url", str(store))
        board.profiles_create("maker", command=HELD)
        kanban.gateway()
        run, _ = working(board, card := board.create("work", assignee="maker"))
        if change == "unmounted":
            store.rename(tmp_path / "away")
            store.mkdir()
            (workspace(board, card) / "go").touch()
            until(lambda: "is not the one" in (board.runs(card.id)[0].step or ""), "the reason")
        else:
            board.home.config.write_text("")
            with Board(run_id=run.id) as worker, pytest.raises(StorageError, match="no file store"):
                shared_files.upload(worker, card, run)
        assert "problem  file store" in kanban.run("doctor").stdout
        if change == "unmounted":
            store.rmdir()
            (tmp_path / "away").rename(store)
        board.config_set("files_url", str(store))
        release(board, card)
        assert (outcomes(board, card), len([*store.rglob("*.tar")])) == (["completed"], 1)
        kanban.close()


def test_a_store_that_cannot_be_used_says_why(s3, tmp_path):
    def identity(**changes):
        return file_storage.identity(Board(private={**variables, **changes}))

    variables = s3.fresh()
    assert identity() == identity() != identity(**s3.fresh())
    assert file_storage.identity(Board()) is None
    for changes, error, words in [
        ({"KANBAN_FILES_URL": "s3://absent"}, StorageError, "NoSuchBucket"),
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, StorageError, "SignatureDoesNotMatch"),
        ({"KANBAN_FILES_URL": str(tmp_path / "unmounted")}, StorageError, "no such folder"),
        ({"KANBAN_FILES_URL": "crew-files"}, Invalid, "Write s3://"),
    ]:
        with pytest.raises(error, match=words):
            identity(**changes)


def test_another_host_sees_a_runs_log_and_files_and_its_programs_no_key(postgres_url, s3, kanban, tmp_path):
    shared = s3.fresh()
    busy, other = (Host(kanban, tmp_path / name, shared) for name in ("busy", "other"))
    busy("profiles", "create", "maker", "--command", f"env > seen; cat ../../files/*/*/*; {HELD}")
    busy.start()
    (note := tmp_path / "报告 #1%.txt").write_text("from afar\n")
    card = other.board.create("work")
    other.board.attach(card.id, str(note))
    other.board.assign(card.id, "maker")
    run, _ = working(busy.board, card)
    until(lambda: "from afar" in "".join(other.board.log(card.id)), "the live log")
    os.kill(run.worker_pid, signal.SIGKILL)
    working(busy.board, card, 2)
    assert other.board.runs(card.id)[0].snapshot_bytes
    release(busy.board, card)
    assert "finished" in other("log", card.id)
    child = other.board.create("child", parents=[card.id])
    assert f"Workspace: {workspace(other.board, card)}\n" in other("context", child.id)
    assert "AWS_" not in (workspace(other.board, card) / "seen").read_text()
    shutil.rmtree(other.board.file_store)
    assert Path(other.board.attachments(card.id)[0].path).read_text() == "from afar\n"
    kanban.close()


def test_finished_work_waits_for_the_store(kanban, store, tmp_path):
    board = Board()
    board.config_set("files_url", str(store))
    kanban("profiles", "create", "maker", "--command", HELD)
    kanban.gateway()
    working(board, card := board.create("work", assignee="maker"))
    store.rename(tmp_path / "away")
    (workspace(board, card) / "go").touch()
    until(lambda: "cannot be used" in (board.runs(card.id)[0].step or ""), "the reason")
    assert now(board, card).status == "running"
    (tmp_path / "away").rename(store)
    reaches(board, card, "done")
    assert (outcomes(board, card), len([*store.rglob("*.tar")])) == (["completed"], 1)
