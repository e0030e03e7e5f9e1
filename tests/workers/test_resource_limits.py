"""A run that takes too much is stopped alone. Every flood here is bounded, by a count or by a small disk."""

import os
import re
import shlex
import sys
import time
from contextlib import suppress
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from crewboard import Board
from crewboard.board import notices
from crewboard.domain.errors import TooLarge
from crewboard.processes import machine, process_trees
from crewboard.settings.config import MB, Settings
from crewboard.settings.disk_space import disk_of
from crewboard.workers import resource_gauges, resource_limits
from tests.support import needs
from tests.support.cli import Kanban, until
from tests.support.model import call, steps
from tests.support.mounts import own_mounts
from tests.support.workers import HELD, alive, now, outcomes, reaches, release, working, workspace

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Open files and threads are counted through /proc.")
CHUNK = "head -c 200000 /dev/zero"


@pytest.fixture
def small(tmp_path, monkeypatch):
    """A home on a disk of 100 MB, whose floor is therefore 5 MB."""
    with own_mounts() as mount:
        disk = tmp_path / "disk"
        disk.mkdir()
        mount(disk, "size=100m,nr_inodes=4000")
        monkeypatch.setenv("KANBAN_HOME", str(disk / "home"))
        kanban = Kanban()
        with Board() as board:
            yield SimpleNamespace(disk=disk, board=board, kanban=kanban)
        kanban.close()


def free(disk):
    usage = os.statvfs(disk)
    return usage.f_bavail * usage.f_frsize


def fill(disk, leaving=0):
    with open(disk / "filler", "ab", buffering=0) as filler, suppress(OSError):
        while free(disk) > leaving:
            filler.write(bytes(min(MB, free(disk) - leaving)))


def card_for(board, name, command, **options):
    board.profiles_create(name, command=command)
    return board.create(name, assignee=name, **options)


FLOODS = {
    "one file": f"while {CHUNK}; do sleep 0.05; done > run.log",
    "a deleted file": f"exec > gone; rm gone; while {CHUNK}; do sleep 0.05; done",
    "a file elsewhere": f"while {CHUNK}; do sleep 0.05; done > $KANBAN_HOME/../other.log",
    "many files": f"i=0; while {CHUNK} > $TMPDIR/$i; do i=$((i+1)); sleep 0.05; done",
    "empty files": "i=0; while touch $(seq $i $((i+9))); do i=$((i+10)); sleep 0.05; done",
}


@pytest.mark.parametrize("flood", FLOODS)
def test_the_run_that_fills_the_disk_is_stopped_and_the_rest_go_on(small, flood):
    board = small.board
    appending = HELD.replace("sleep 0.02", "echo line >> old.log; sleep 0.02")
    (small.disk / "project").mkdir()
    (small.disk / "project/old.log").write_bytes(bytes(20 * MB))
    calm = card_for(board, "calm", appending, workspace=f"dir:{small.disk / 'project'}")
    small.kanban.gateway()
    until(lambda: list(small.disk.glob("project/pid-*")))
    if flood == "empty files":
        for number in range(3200):
            (small.disk / str(number)).touch()
    else:
        fill(small.disk, leaving=18 * MB)

    culprit = card_for(board, "culprit", FLOODS[flood])
    assert "it was filling the disk" in reaches(board, culprit, "blocked").block_reason
    assert outcomes(board, culprit) == ["limited"]
    reaches(board, card_for(board, "later", "true"), "done")
    (small.disk / "project/go").touch()
    reaches(board, calm, "done")
    assert outcomes(board, calm) == ["completed"]


def test_an_allocation_that_spans_a_look_is_charged_to_its_run(small, monkeypatch):
    monkeypatch.setattr(resource_gauges, "_YOUNG_SECONDS", 600)  # however slow this machine is
    big = small.disk / "work/big"
    big.parent.mkdir()
    gauge = resource_gauges.DiskGauge(small.disk, disk_of(small.disk), [big.parent], Settings(), time.time())
    big.touch()
    until(lambda: time.time() > big.stat().st_ctime + 0.1, "the file to be older than the look")
    assert gauge.read() is None
    with big.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, free(small.disk) - 3 * MB)
    assert str(big) in gauge.read()


def test_a_file_that_a_run_has_just_finished_is_not_blamed_for_anothers_flood(small, monkeypatch):
    monkeypatch.setattr(resource_gauges, "_YOUNG_SECONDS", 600)
    done = small.disk / "work/done"
    done.parent.mkdir()
    gauge = resource_gauges.DiskGauge(small.disk, disk_of(small.disk), [done.parent], Settings(), time.time())
    done.write_bytes(bytes(10 * MB))
    until(lambda: time.time() > done.stat().st_ctime + 0.1, "the file to be older than the look")
    assert gauge.read() is None
    fill(small.disk, leaving=3 * MB)
    assert gauge.read() is None


def test_a_run_may_add_only_so_much_and_its_next_run_is_told(small):
    board = small.board
    board.config_set("run_disk_mb", "10")
    command = "if [ -e big ]; then cat; else head -c 20000000 /dev/zero > big; sleep 60; fi"
    card = card_for(board, "culprit", command)
    board.notify_subscribe(card.id, platform="telegram", chat_id="1")
    small.kanban.gateway()
    reason = reaches(board, card, "blocked").block_reason
    assert 10 <= int(re.search(r"added (\d+) MB", reason)[1]) <= 19  # it may be stopped in the middle of the write
    assert "run_disk_mb" in reason and str(workspace(board, card) / "big") in reason
    with board.read() as tx:
        assert "run_disk_mb" in tx.value("SELECT content FROM outbox")
    board.unblock(card.id)
    assert "run_disk_mb" in reaches(board, card, "done").result


def test_a_build_that_writes_much_but_keeps_little_is_left_alone(small):
    small.board.config_set("run_disk_mb", "10")
    (small.disk / "project").mkdir()
    (small.disk / "project/data").write_bytes(bytes(30 * MB))
    step = "head -c 6000000 /dev/zero > out; ln out copy; echo >> data; sleep 0.2; rm out copy"
    command = f"for i in 1 2 3 4 5 6; do {step}; done"
    card = card_for(small.board, "build", command, workspace=f"dir:{small.disk / 'project'}")
    small.kanban("dispatch")
    assert outcomes(small.board, card) == ["completed"]


def test_a_terminal_a_check_and_an_outside_agent_have_the_same_limit(board, kanban, model, small):
    needs.program("bwrap", "bubblewrap")
    board = small.board
    board.config_set("run_disk_mb", "10")
    flood = "head -c 12000000 /dev/zero > /tmp/big; sleep 60"
    small.kanban("profiles", "create", "agent", "--toolsets", "terminal", "--base-url", model.url, "--model", "m")
    model.script = steps(call("terminal", command=flood))
    board.profiles_create("outside", acp=flood.replace("/tmp", "$TMPDIR"))
    board.profiles_create("checked", command="true")
    board.config_set("max_workers", "1")
    cards = [board.create(name, assignee=name) for name in ("agent", "outside")]
    cards.append(board.create("checked", assignee="checked", verify=flood))
    small.kanban("dispatch")
    assert ["run_disk_mb" in now(board, card).block_reason for card in cards] == [True] * 3
    assert not list(board.home.temporary.iterdir())


def test_on_a_full_disk_nothing_starts_and_cancel_and_gc_work(small):
    board, kanban = small.board, small.kanban
    hoarder = card_for(board, "hoarder", HELD)
    packages = workspace(board, hoarder) / "node_modules"  # which gc may remove
    packages.mkdir(parents=True)
    (packages / "big").write_bytes(bytes(20_000_000))  # before the run, or it would share the blame for the flood
    gateway = kanban.gateway()
    working(board, hoarder)
    until(lambda: board.home.reserve.exists(), "the reserve")
    board.config_set("max_workers", "1")
    waiting = card_for(board, "waiting", "true")
    assert gateway.poll() is None
    fill(small.disk)
    assert free(small.disk) == 0

    kanban("cancel", hoarder.id)
    assert "under the floor of 5 MB" in kanban("why", waiting.id)
    assert "under the floor of 5 MB" in kanban.run("doctor").stdout
    assert not board.runs(waiting.id)
    kanban("gc")
    reaches(board, waiting, "done")


def test_subscribers_hear_once_that_cards_wait_for_space(small):
    board = small.board
    board.notify_subscribe(platform="telegram", chat_id="7")
    fill(small.disk, leaving=4 * MB)
    first, second = (card_for(board, name, "true") for name in ("first", "second"))
    gateway = small.kanban.gateway()
    until(lambda: told(board), "the notice")
    gateway.terminate()
    gateway.wait()
    third = card_for(board, "third", "true")
    board.notify_subscribe(third.id, platform="telegram", chat_id="8")
    small.kanban.gateway()
    until(lambda: len(told(board)) > 1, "the new subscriber's notice")
    (small.disk / "filler").unlink()
    for card in (first, second, third):
        reaches(board, card, "done")
    heard = [(notice.to.chat_id, notice.content["cause"]["code"]) for notice in told(board)]
    assert sorted(heard) == [("7", "disk_low"), ("8", "disk_low")]


def told(board):
    with board.read() as tx:
        return [notice for notice in notices.undelivered(tx) if notice.kind == "paused"]


def test_undo_needs_no_room_for_the_file_that_filled_the_disk(small):
    folder = small.disk / "project"
    folder.mkdir()
    (folder / "mine").write_text("mine")
    card = card_for(small.board, "large", "rm mine; head -c 10000000 /dev/zero > run.log", workspace=f"dir:{folder}")
    small.kanban("dispatch")
    fill(small.disk, leaving=6 * MB)
    undone = small.board.undo(card.id)
    assert [file.name for file in folder.iterdir()] == ["mine"]
    assert os.path.getsize(f"{undone.kept_in}/undone/run.log") == 10_000_000


def test_undo_from_another_disk_fills_no_disk(small, tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    writes = "echo small > a.txt; head -c 60000000 /dev/zero > run.log"
    card = card_for(small.board, "large", writes, workspace=f"dir:{folder}")
    small.kanban("dispatch")
    with pytest.raises(TooLarge, match=r"no room to keep a copy of .*run\.log"):
        small.board.undo(card.id)
    assert not list(small.disk.rglob("a.txt"))
    (folder / "run.log").unlink()
    assert small.board.undo(card.id).removed == ["a.txt"]


def test_a_folder_on_a_full_disk_holds_only_its_own_cards(tmp_path, board, kanban):
    with own_mounts() as mount:
        (tmp_path / "disk").mkdir()
        mount(tmp_path / "disk", "size=1m")
        fill(tmp_path / "disk")
        held = card_for(board, "held", "true", workspace=f"dir:{tmp_path / 'disk'}", priority=5)
        other = card_for(board, "other", "true")
        kanban.gateway()
        reaches(board, other, "done")
        assert "disk_floor_mb" in kanban("why", held.id)
        assert not board.runs(held.id)


def test_a_process_flood_is_stopped_alone(board, kanban):
    board.config_set("run_processes", "40")
    calm = card_for(board, "calm", HELD)
    kanban.gateway()
    working(board, calm)
    culprit = card_for(board, "culprit", "for i in $(seq 60); do (setsid sleep 40 & echo $! >> pids); done; sleep 40")
    assert "run_processes" in reaches(board, culprit, "blocked").block_reason
    assert not any(alive(int(pid)) for pid in (workspace(board, culprit) / "pids").read_text().split())
    release(board, calm)
    assert outcomes(board, calm) == ["completed"]


@pytest.mark.parametrize(("on_the_machine", "counts"), [(40, 0), (41, 1)])
def test_a_runs_processes_are_counted_only_if_the_machine_has_more_than_its_limit(monkeypatch, on_the_machine, counts):
    descendants = Mock(return_value=[])
    monkeypatch.setattr(process_trees, "descendants", descendants)
    monkeypatch.setattr(machine, "thread_count", lambda: on_the_machine)
    monkeypatch.setattr(resource_gauges.Pace, "is_due", lambda _: True)
    assert resource_gauges.ProcessGauge(Settings(run_processes=40)).read() is None
    assert descendants.call_count == counts


@pytest.mark.parametrize(("children", "pauses"), [([True], 1), ([False, False, True], 3), ([False] * 9, 8)])
def test_an_agent_is_looked_at_seldom_until_it_starts_a_program(monkeypatch, children, pauses):
    slept = []
    monkeypatch.setattr(resource_limits, "time", SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept)))
    monkeypatch.setattr(process_trees, "may_have_children", Mock(side_effect=children))
    resource_limits._wait(0.25)
    assert len(slept) == pauses


def test_memory_is_bounded_for_a_runs_processes_together(board, kanban):
    board.config_set("run_memory_mb", "150")
    eater = shlex.join([sys.executable, "-c", "import time; kept = b'x' * (60 << 20); time.sleep(40)"])
    card = card_for(board, "culprit", f"{eater} & {eater} & {eater}")
    kanban("dispatch")
    assert "run_memory_mb" in now(board, card).block_reason


@pytest.mark.parametrize(("share", "available", "stopped"), [(0.5, 0.01, True), (0.5, 0.3, False), (0.1, 0.01, False)])
def test_by_default_only_a_large_run_on_a_machine_short_of_memory_is_stopped(monkeypatch, share, available, stopped):
    total = resource_gauges._memory_used(0) / share
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=total, available=total * available))
    assert bool(resource_gauges.MemoryGauge(Settings()).read()) == stopped


@pytest.mark.parametrize("ending", ["done", "timed out", "cancelled", "killed"])
def test_a_runs_temporary_folder_goes_however_it_ends(board, kanban, ending):
    command = f"mkdir $TMPDIR/cache; touch $TMPDIR/cache/file; chmod 500 $TMPDIR/cache; {HELD}"
    card = card_for(board, "worker", command, max_retries=1, max_runtime=3 if ending == "timed out" else None)
    kanban.gateway()
    run, _ = working(board, card)
    assert list(board.home.temporary.glob("*/cache/file"))
    if ending == "done":
        release(board, card)
    elif ending == "cancelled":
        board.cancel(card.id)
    elif ending == "killed":
        psutil.Process(run.worker_pid).kill()
    until(lambda: now(board, card).status != "running")
    assert not list(board.home.temporary.iterdir())


def test_gc_removes_a_temporary_folder_whose_run_is_over(board, kanban):
    card = card_for(board, "worker", HELD)
    kanban.gateway()
    run, _ = working(board, card)
    (board.home.temporary / "default-77/left").mkdir(parents=True)
    kanban("gc")
    assert [folder.name for folder in board.home.temporary.iterdir()] == [f"default-{run.id}"]
