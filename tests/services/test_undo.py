"""Snapshots of a `dir:` workspace, and `undo`."""

import os
import shutil
import signal
import stat
import subprocess
import tarfile
from pathlib import Path

import pytest

from crewboard import Board
from crewboard.board import claims, run_ending, runs, tasks, transcripts
from crewboard.domain.errors import Conflict, NotFound, StorageError
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome
from crewboard.services import undo_snapshots
from crewboard.workspaces.undo import restoring, scans, snapshots
from tests.support.cli import KANBAN, until
from tests.support.dashboard import Dashboard
from tests.support.git import git
from tests.support.kernel import card, on_sqlite
from tests.support.model import call, steps
from tests.support.workers import reaches

ACCIDENT = "rm -rf $UNSET./*"


@pytest.fixture
def folder(tmp_path):
    """A person's folder, with uncommitted work."""
    made = tmp_path / "project"
    (made / "src/empty").mkdir(parents=True)
    (made / "src/main.py").write_text("print('mine')")
    (made / ".gitignore").write_text("*.secret")
    (made / "notes.secret").write_text("ignored by git")
    (made / "报告 <b>.txt").write_text("draft")
    (made / "run.sh").write_text("#!/bin/sh")
    (made / "run.sh").chmod(0o750)
    (made / "latest").symlink_to("src/main.py")
    return made


def contents(folder):
    def describe(path):
        mode = path.lstat().st_mode
        return mode, os.readlink(path) if stat.S_ISLNK(mode) else stat.S_ISREG(mode) and path.read_bytes()

    return {str(path.relative_to(folder)): describe(path) for path in folder.rglob("*")}


def shell(folder, command):
    subprocess.run(command, shell=True, cwd=folder, check=True)


def begin(board, task):
    with board.write() as tx:
        task = tasks.get(tx, task.id)
        run = claims.claim(tx, task, task.workspace_path, 60, claims.Worker(board.home.host, 2**30, 0))
    assert undo_snapshots.begin(board, task, run) is None
    return run


def close(board, run, outcome=Outcome.COMPLETED):
    with board.write() as tx:
        runs.update(tx, run, snapshot_bytes=0)
        run_ending.finish(tx, run.id, Verdict(outcome))


def work(board, folder, command, task=None, outcome=Outcome.COMPLETED):
    """Take a run through the supervisor's steps."""
    task = task or card(board, workspace=f"dir:{folder}")
    run = begin(board, task)
    shell(folder, command)
    undo_snapshots.record_changes(board, run)
    close(board, run, outcome)
    return task


def stored(board):
    return sorted(path.read_bytes() for path in snapshots.UndoStore(board.home, board.board).contents.iterdir())


@on_sqlite
@pytest.mark.parametrize("worker", ["command", "agent"])
@pytest.mark.usefixtures("no_writer")
def test_a_folder_that_a_worker_emptied_comes_back_whole(board, kanban, model, folder, worker):
    before = contents(folder)
    if worker == "command":
        board.profiles_create("careless", command=ACCIDENT)
    else:
        kanban("profiles", "create", "careless", "--toolsets", "terminal")
        model.script = steps(call("terminal", command=ACCIDENT), call("kanban_complete", summary="Tidied."))
    task = board.create("tidy", assignee="careless", workspace=f"dir:{folder}")
    kanban.gateway()
    reaches(board, task, "done")
    assert list(contents(folder)) == [".gitignore"]
    assert "deleted 7: latest, notes.secret, run.sh, src/, src/empty/" in kanban("show", task.id)
    assert kanban.json("show", task.id)["changes"][0]["deleted_count"] == 7
    assert "Put back 7 paths" in kanban("undo", task.id)
    assert contents(folder) == before
    assert "undone already" in kanban.refused("undo", task.id)


@on_sqlite
@pytest.mark.usefixtures("no_writer")
def test_changes_are_known_after_a_cancel_or_a_killed_supervisor_and_undo_waits_for_the_run(board, kanban, folder):
    board.profiles_create("slow", command="echo x > made-$KANBAN_TASK; exec sleep 100")
    kanban.gateway()
    cancelled = board.create("cancelled", assignee="slow", workspace=f"dir:{folder}")
    until((folder / f"made-{cancelled.id}").exists)
    board.cancel(cancelled.id)
    killed = board.create("killed", assignee="slow", workspace=f"dir:{folder}/src", max_retries=1)
    until((folder / f"src/made-{killed.id}").exists)
    with pytest.raises(Conflict, match=f"{killed.id} .* is writing in"):
        board.undo(cancelled.id)
    os.kill(board.runs(killed.id)[0].worker_pid, signal.SIGKILL)
    reaches(board, killed, "blocked")
    for task in (cancelled, killed):
        assert board.show(task.id).changes[0].added == [f"made-{task.id}"]
        assert board.undo(task.id).removed == [f"made-{task.id}"]


@on_sqlite
@pytest.mark.parametrize(("setting", "value"), [("undo_files", "3"), ("undo_bytes", "10")])
@pytest.mark.usefixtures("no_writer")
def test_past_a_limit_the_card_asks_and_only_an_unblock_runs_it(board, kanban, folder, setting, value):
    board.config_set(setting, value)
    board.profiles_create("maker", command="touch made")
    task = board.create("big", assignee="maker", workspace=f"dir:{folder}")
    kanban.gateway()
    assert setting in reaches(board, task, "blocked").block_reason
    board.cancel(task.id)
    board.retry(task.id)
    assert reaches(board, task, "blocked").block_kind == "no_snapshot"
    assert not (folder / "made").exists()
    board.unblock(task.id)
    reaches(board, task, "done")
    assert (folder / "made").exists()
    assert "had no snapshot" in kanban("show", task.id)
    assert "had no snapshot" in kanban.refused("undo", task.id)


def test_every_kind_of_change_is_undone_and_the_runs_own_versions_are_kept(board, folder, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "main.py").write_text("not the card's")
    (folder / os.fsdecode(b"caf\xe9")).write_text("not UTF-8")
    os.mkfifo(folder / "pipe")
    before = contents(folder)
    task = work(
        board,
        folder,
        f"""printf X | dd of=notes.secret conv=notrunc 2>/dev/null; chmod 600 run.sh; rm -r src latest caf*
        ln -s {outside} src; mkdir latest; echo new > latest/file; chmod 555 latest""",
        outcome=Outcome.RECLAIMED,
    )
    work(board, folder, "echo second >> notes.secret", task)
    first = board.show(task.id).changes[0]
    assert (first.added, first.changed) == (["latest/file"], ["latest/", "notes.secret", "run.sh", "src"])
    undone = board.undo(task.id)
    assert contents(folder) == before
    assert [path.read_text() for path in outside.iterdir()] == ["not the card's"]
    assert Path(undone.kept_in, "undone/notes.secret").read_text() == "Xgnored by gitsecond\n"
    assert Path(undone.kept_in, "undone/latest/file").read_text() == "new\n"
    assert undone.kept_in in board.show(task.id).comments[-1].body


@on_sqlite
def test_what_somebody_changed_since_stays_and_the_earlier_version_is_kept_too(board, folder):
    task = work(board, folder, "echo card > run.sh; rm notes.secret src/main.py; mkdir out; touch out/a out/b")
    shell(folder, "echo person > run.sh; echo person > notes.secret")
    work(board, folder, "echo other > out/b")
    undone = board.undo(task.id)
    assert (undone.restored, undone.removed) == (["src/main.py"], ["out/a"])
    assert undone.left == ["notes.secret", "out", "out/b", "run.sh"]
    assert [(folder / name).read_text() for name in ("run.sh", "out/b")] == ["person\n", "other\n"]
    assert Path(undone.kept_in, "earlier/notes.secret").read_text() == "ignored by git"


@on_sqlite
def test_a_persons_edit_between_two_runs_survives(board, folder):
    task = work(board, folder, "echo one > run.sh", outcome=Outcome.RECLAIMED)
    shell(folder, "echo person > run.sh")
    work(board, folder, "echo two > run.sh", task)
    assert board.undo(task.id).left == ["run.sh"]
    assert (folder / "run.sh").read_text() == "person\n"


@on_sqlite
def test_a_repository_that_a_person_committed_to_since_is_left_whole(board, repo):
    commit = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm"
    task = work(board, repo, f"echo card > card.txt && {commit} card")
    shell(repo, f"echo person > person.txt && {commit} person")
    assert board.undo(task.id).removed == ["card.txt"]
    shell(repo, "git fsck --full && git show HEAD~1:card.txt && git show HEAD:person.txt")


@on_sqlite
@pytest.mark.usefixtures("no_writer")
def test_a_branch_that_another_card_made_meanwhile_outlasts_the_undo(board, kanban, repo):
    board.profiles_create("coder", command="echo made > feature.txt")
    board.profiles_create("slow", command="echo card > card.txt; until test -e ../go; do sleep 0.02; done")
    task = board.create("slow", assignee="slow", workspace=f"dir:{repo}")
    kanban.gateway()
    until((repo / "card.txt").exists, "the first card's run")
    other = reaches(board, board.create("other", assignee="coder", workspace=f"worktree:{repo}"), "done")
    (repo.parent / "go").touch()
    reaches(board, task, "done")
    undone = board.undo(task.id)
    assert undone.removed == ["card.txt"]
    assert "New commits stay" in str(undone)
    shell(repo, f"git fsck --full && git show {other.branch_name}:feature.txt")


@on_sqlite
@pytest.mark.parametrize("accident", ["rm -rf .git", "rm -rf .git && git init -q && git add -A", "git branch -qD side"])
def test_a_repository_that_a_run_damaged_is_put_back(board, repo, accident):
    shell(repo, "git branch side")
    before = contents(repo)
    assert board.undo(work(board, repo, f"echo card > card.txt && {accident}").id).left == []
    assert contents(repo) == before


COMMIT = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m"


@on_sqlite
@pytest.mark.parametrize("packing", ["true", "git pack-refs --all"])
@pytest.mark.parametrize(
    "accident",
    [f"git reset -q --hard HEAD~ && {COMMIT} card", f"git branch -qD side && {COMMIT} card --amend"],
)
def test_branches_that_a_run_deleted_or_rewound_go_back_and_a_new_one_stays(board, repo, packing, accident):
    shell(repo, f"{COMMIT} mine && git branch side && {packing}")
    before = git(repo, "rev-parse", "main", "side")
    board.undo(work(board, repo, f"{accident} && git branch new").id)
    assert git(repo, "rev-parse", "main", "side") == before
    assert git(repo, "log", "-1", "--format=%s", "new") == "card"
    shell(repo, "git fsck --full")


@on_sqlite
@pytest.mark.parametrize("also", ["true", "git branch -qD side"])
def test_a_commit_that_was_made_during_the_run_stays_on_its_branch(board, repo, also):
    shell(repo, "git branch side")
    task = work(board, repo, f"echo card > card.txt && {COMMIT} meanwhile && {also}")
    assert [name for name in board.undo(task.id).removed if name != ".git/packed-refs"] == ["card.txt"]
    assert git(repo, "log", "-1", "--format=%s") == "meanwhile"
    assert git(repo, "rev-parse", "side") == git(repo, "rev-parse", "HEAD~")


@on_sqlite
def test_unchanged_files_are_not_read_again_and_equal_ones_are_stored_once(board, folder, monkeypatch):
    shutil.copy(folder / "run.sh", folder / "copy.sh")
    monkeypatch.setattr(snapshots, "_COARSEST_CLOCK_NS", 0)
    work(board, folder, "true")
    assert stored(board).count(b"#!/bin/sh") == 1
    read, open_file = [], scans.open_file
    monkeypatch.setattr(scans, "open_file", lambda path: read.append(path.name) or open_file(path))
    task = work(board, folder, "cp -p run.sh .time; printf '#!/bin/XX' > run.sh; touch -r .time run.sh; rm .time")
    assert read == ["run.sh"]
    assert board.show(task.id).changes[0].changed == ["run.sh"]


@on_sqlite
def test_an_interrupted_undo_is_finished_by_the_next(board, folder, monkeypatch):
    before = contents(folder)
    task = work(board, folder, f"{ACCIDENT}; echo new > run.sh")
    put = restoring._put

    def fill_the_disk(path, *rest):
        if path.name == "src":
            raise OSError("No space left on device")
        put(path, *rest)

    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(restoring, "_put", fill_the_disk)
        board.undo(task.id)
    assert board.undo(task.id).left == []
    assert contents(folder) == before


@on_sqlite
def test_files_and_folders_that_a_run_closed_are_put_back_without_roots_rights(board, folder):
    (folder / "src/empty").chmod(0o555)
    before = contents(folder)
    command = "chmod 0 src run.sh; mkdir -p cache/a closed; echo x > cache/a/b; chmod -R a-w cache; chmod 0 closed"
    board.profiles_create("careless", command=command)
    task = board.create("close", assignee="careless", workspace=f"dir:{folder}")
    plainly = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    for arguments in (["dispatch"], ["undo", task.id]):
        subprocess.run([*plainly, KANBAN, *arguments], check=True, timeout=60)
    assert contents(folder) == before


@on_sqlite
def test_a_damaged_snapshot_changes_no_file(board, folder):
    task = work(board, folder, "echo card > run.sh; touch new")
    for copy in snapshots.UndoStore(board.home, board.board).contents.iterdir():
        copy.write_text("")
    before = contents(folder)
    with pytest.raises(StorageError, match="damaged"):
        board.undo(task.id)
    assert contents(folder) == before


@on_sqlite
def test_after_an_undo_the_agent_starts_over(board, folder):
    task = work(board, folder, "touch made", outcome=Outcome.BLOCKED)
    with board.write() as tx:
        transcripts.append(tx, runs.of(tx, task.id)[0], ["I made the file"])
    board.undo(task.id)
    with board.read() as tx:
        assert transcripts.of(tx, task.id) == []


def test_a_run_that_another_host_closed_is_undone_on_its_own_host(postgres_url, folder, tmp_path):
    with Board(home=tmp_path / "one") as one, Board(home=tmp_path / "two") as two:
        one.profiles_create("writer", command="true")
        task = card(one, workspace=f"dir:{folder}")
        run = begin(one, task)
        shell(folder, "rm run.sh")
        close(two, run, Outcome.CANCELLED)
        until(lambda: (folder / "mine").touch() or (folder / "mine").stat().st_ctime > one.runs(task.id)[0].ended_at)
        one.gc()
        assert (two.show(task.id).changes[0].added, two.show(task.id).changes[0].deleted) == ([], ["run.sh"])
        with pytest.raises(Conflict, match=f"on the host {one.home.host}"):
            two.undo(task.id)
        assert one.undo(task.id).restored == ["run.sh"]


@on_sqlite
def test_what_a_run_left_in_hidden_folders_does_not_crowd_out_its_other_changes(board, folder):
    task = work(board, folder, "mkdir .cache; for n in $(seq 250); do : > .cache/$n; done; touch .profile zebra")
    assert board.show(task.id).changes[0].added[:2] == [".profile", "zebra"]
    assert "zebra" in str(board.undo(task.id))


def test_another_host_says_once_where_the_runs_are_undone(postgres_url, folder, tmp_path):
    with Board(home=tmp_path / "one") as one, Board(home=tmp_path / "two") as two:
        one.profiles_create("writer", command="true")
        task = card(one, workspace=f"dir:{folder}")
        for name in ("first", "second"):
            run = begin(one, task)
            shell(folder, f"touch {name}")
            close(one, run, Outcome.RECLAIMED)
        one.gc()
        assert len(two.show(task.id).changes) == 2
        with pytest.raises(Conflict, match="no backup has") as refusal:
            two.undo(task.id)
        assert str(refusal.value).count(f"on the host {one.home.host}") == 1


@on_sqlite
def test_gc_keeps_a_snapshot_for_undo_days_and_a_backup_leaves_it_out(board, folder, advance, tmp_path, kanban):
    task = work(board, folder, ACCIDENT, outcome=Outcome.CANCELLED)
    assert board.gc().snapshots == []
    assert b"draft" in stored(board)
    assert "Snapshots for `kanban undo`" in kanban.run("doctor").stdout
    with tarfile.open(board.backup(str(tmp_path / "backup.tar.gz")).path) as backup:
        assert [name for name in backup.getnames() if "/undo" in name] == []
    advance(31 * 86400)
    assert board.gc().snapshots == [task.id]
    assert stored(board) == []
    with pytest.raises(Conflict, match="undo_days"):
        board.undo(task.id)


@on_sqlite
def test_undo_says_why_there_is_nothing_to_undo(board, folder):
    with pytest.raises(Conflict, match="scratch workspace"):
        board.undo(card(board).id)
    with pytest.raises(NotFound, match="nothing to undo"):
        board.undo(work(board, folder, "cat run.sh").id)


@on_sqlite
def test_the_drawer_shows_the_changes_as_text_and_undoes_them(board, kanban, folder):
    task = work(board, folder, ACCIDENT)
    http = Dashboard(kanban).http
    page = http.get(f"/cards/{task.id}/drawer").text
    assert "7 deleted" in page and "报告 &lt;b&gt;.txt" in page and 'data-send="/api/undo"' in page
    assert http.post("/api/undo", json={"task_id": task.id}).status_code == 200
    assert (folder / "run.sh").exists()
    assert 'data-send="/api/undo"' not in http.get(f"/cards/{task.id}/drawer").text


@pytest.mark.parametrize("ending", ["complete", "cancel", "reclaim"])
def test_a_card_claimed_by_hand_can_be_undone(board, folder, ending):
    before = contents(folder)
    task = card(board, workspace=f"dir:{folder}")
    board.claim(task.id)
    shell(folder, ACCIDENT)
    getattr(board, ending)(task.id)
    assert board.show(task.id).changes[0].deleted_count == 7
    (folder / "later.txt").write_text("not the card's")
    board.undo(task.id)
    (folder / "later.txt").unlink()
    assert contents(folder) == before


@on_sqlite
def test_a_claim_past_the_snapshots_limit_asks_first(board, kanban, folder):
    kanban("config", "set", "undo_files", "2")
    task = card(board, workspace=f"dir:{folder}")
    assert "undo_files" in kanban.refused("claim", task.id)
    assert board.show(task.id).task.status == "blocked"
    kanban("unblock", task.id)
    kanban("claim", task.id)
    kanban("complete", task.id)
    assert "had no snapshot" in kanban.refused("undo", task.id)
