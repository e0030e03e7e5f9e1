"""The commands of Hermes 0.19.0 that release 0.1 refused, each run as a script would."""

import json
import shlex
import subprocess
from types import SimpleNamespace

import pytest

from crewboard import Board
from crewboard.cli import main
from crewboard.profiles import profile
from tests.support.cli import until
from tests.support.model import call


@pytest.fixture
def cards(board):
    """Two ideas, a ready card of the profile "default" with its child, one on hold, and one that is done."""
    board.profiles_create("default", command="exit 1")
    board.boards_create("spare")
    made = {
        "A": board.create("idea a", triage=True),
        "B": board.create("idea b", triage=True),
        "READY": board.create("ready", assignee="default"),
        "HELD": board.create("held", initial_status="blocked"),
        "DONE": board.create("done"),
    }
    made["NEXT"] = board.create("next", parents=[made["READY"].id])
    board.complete(made["DONE"].id, summary="yes")
    board.comment(made["A"].id, "the newest event")
    return {name: task.id for name, task in made.items()}


@pytest.fixture
def script(cards, capsys, caplog, monkeypatch):
    """Run a line in this process. The names of `cards` stand for their ids, in the line and in what it prints."""
    monkeypatch.delenv("HERMES_PROFILE", raising=False)
    monkeypatch.setattr(main.terminal, "use_utf8", lambda words: words)

    def run(line):
        code = main.run([cards.get(word, word) for word in shlex.split(line)])
        out, err = capsys.readouterr()
        err += caplog.text
        for name, task_id in cards.items():
            out = out.replace(task_id, name)
        return SimpleNamespace(code=code, out=out, err=err)

    return run


def fits(found, wanted):
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(fits(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return isinstance(found, list) and len(found) == len(wanted) and all(map(fits, found, wanted))
    return found == wanted


# A line, part of its JSON, and part of what it says beside that.
WORKING = [
    ("boards create lab --description 'Our 实验' --icon 🧪", {"description": "Our 实验", "icon": "🧪"}, ""),
    ("block READY not yet", {"id": "READY", "block_reason": "not yet"}, ""),
    ("block READY not yet --ids NEXT", [{"id": "READY"}, {"id": "NEXT", "block_reason": "not yet"}], ""),
    ("create essay --goal", {"reviewer": "reviewer", "goal_max_turns": 20}, 'Created the profile "reviewer"'),
    ("create essay --goal --goal-max-turns 5 --reviewer default", {"reviewer": "default", "goal_max_turns": 5}, ""),
    ("boards rm spare --delete", {"name": "spare", "erased": True}, ""),
    ("promote A", {"id": "A", "status": "ready"}, ""),
    ("promote A B", [{"id": "A", "status": "ready"}, {"id": "B", "status": "ready"}], ""),
    ("promote A --ids B HELD", [{"id": "A"}, {"id": "B"}, {"id": "HELD", "status": "ready"}], ""),
    ("decompose --all --tenant nobody", {"tasks": []}, ""),
    ("dispatch --dry-run --failure-limit 3", {"spawned": [{"task_id": "READY"}]}, ""),
    ("notify-subscribe A --platform telegram --chat-id 1 --user-id 2", {"chat_id": "1"}, "TELEGRAM_ALLOWED_USERS"),
    ("list --mine", [{"id": "READY"}], 'the profile "default"'),
    ("diagnostics", [{"task_id": "HELD", "diagnostics": [{"kind": "question", "severity": "warning"}]}], ""),
    ("diag --severity error", [], ""),
    ("diagnostics --task READY", [], ""),
    ("diagnostics --task HELD", [{"task_id": "HELD"}], ""),
    ("gc --event-retention-days 30 --log-retention-days 30", {"events": 0, "logs": 0}, ""),
    ("gc", {"events": None, "logs": None}, ""),
]
REFUSED = [
    ("block READY why --ids DONE", "is done"),
    ("create essay --goal --reviewer human", "a profile judges"),
    ("create essay --goal --goal-max-turns 0", "whole number from 1"),
    ("create essay --goal --goal-max-turns 101", "at most 100"),
    ("boards rm default --delete", "cannot be erased"),
    ("promote A DONE", "cannot be made ready"),
    ("decompose A --all", "Name one card"),
    ("watch --interval 0", "at least"),
    ("dispatch --failure-limit 0", "whole number from 1"),
    ("gc --event-retention-days -1", "whole number from 0"),
]


@pytest.mark.parametrize(("line", "wanted", "said"), WORKING, ids=[row[0] for row in WORKING])
def test_a_hermes_command_works(script, line, wanted, said):
    done = script(f"{line} --json")
    assert done.code == 0, done.err
    assert fits(json.loads(done.out), wanted), done.out
    assert said in done.err


def test_bad_input_is_refused_and_changes_nothing(board, script):
    before = board.events()
    for line, said in REFUSED:
        done = script(line)
        assert done.code == 1, line
        assert said in done.err, line
    assert board.events() == before


def test_mine_follows_the_hermes_profile(script, monkeypatch):
    monkeypatch.setenv("HERMES_PROFILE", "other")
    assert json.loads(script("list --mine --json").out) == []


def test_the_failure_limit_reaches_the_workers(board, cards, kanban):
    kanban("dispatch", "--failure-limit", "1")
    assert len(board.runs(cards["READY"])) == 1
    (stuck,) = board.diagnostics(severity="error")
    assert (stuck.task_id, stuck.status) == (cards["READY"], "blocked")


def test_the_daemon_works_the_board_and_watch_follows_it(board, cards, kanban, tmp_path):
    pidfile = tmp_path / "daemon.pid"
    flags = ["--interval", "5", "--max", "1", "--failure-limit", "1", "--pidfile", pidfile]
    daemon = kanban.start("daemon", *flags, stderr=subprocess.PIPE, text=True)
    watch = kanban.start("watch", "--interval", "0.5", "--after", "0", "--json", stdout=subprocess.PIPE)
    assert json.loads(watch.stdout.readline())["kind"] == "created"
    until(lambda: board.show(cards["READY"]).task.status == "blocked")
    assert len(board.runs(cards["READY"])) == 1
    assert "config set max_failures 2" in kanban.refused("dispatch", "--failure-limit", "2")
    assert int(pidfile.read_text()) == daemon.pid
    daemon.terminate()
    assert "--interval has no meaning here" in daemon.communicate()[1]
    assert not pidfile.exists()


def test_planning_takes_every_idea_and_an_author(board, cards, kanban, model):
    def plan(request):
        if "kanban_specified" in request.tools:
            return call("kanban_specified", title="clear", body="spec")
        if request.title.startswith("idea") and request.turns == 0:
            return call("kanban_create", title="step", assignee="writer")
        return call("kanban_complete", summary="done")

    model.script = plan
    board.cancel(cards["READY"], tree=True)
    vague = board.create("vague", triage=True)
    kanban("specify", vague.id, "--author", "cron")
    assert [event.payload["by"] for event in board.events(vague.id) if event.kind == "specifying"] == ["cron"]
    made = kanban.json("decompose", "--all")["tasks"]
    assert sorted(task["title"] for task in made) == ["idea a", "idea b", "step", "step"]


def test_a_goal_is_sent_back_until_it_passes_or_its_turns_run_out(board, kanban, model):
    judged = []

    def work_or_judge(request):
        if "kanban_approve" not in request.tools:
            return call("kanban_complete", summary="draft")
        judged.append(request.title)
        if judged.count("Review: fair") == 4 and request.title == "Review: fair":
            return call("kanban_approve")
        return call("kanban_request_changes", feedback="more")

    model.script = work_or_judge
    board.config_set("max_runs", "2")
    board.profiles_create("author")
    fair = board.create("fair", assignee="author", goal=True)
    hopeless = board.create("hopeless", assignee="author", goal=True, goal_max_turns=2)
    kanban("dispatch")
    fair, hopeless = board.fresh([fair, hopeless])
    assert (fair.status, len(board.runs(fair.id))) == ("done", 4)
    assert (hopeless.status, hopeless.review_id, len(board.runs(hopeless.id))) == ("review", None, 2)
    assert board.approve(hopeless.id).status == "done"


def test_the_judge_is_never_the_worker_and_borrows_its_model_if_the_home_has_none(board):
    board.profiles_create("reviewer", model="ollama:small")
    assert board.create("check", assignee="reviewer", goal=True).reviewer == "judge"
    assert profile.load(board.home, "judge").model == "ollama:small"


def finished(board, title, **options):
    """Return a card that is done, and the log of its run."""
    task = board.create(title, **options)
    board.complete(task.id, summary="result")
    log = board.home.log(board.board, task.id, board.runs(task.id)[0].id)
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("said")
    return task, log


def test_retention_erases_only_what_no_live_card_needs(database, board):
    old, old_log = finished(board, "old")
    needed, needed_log = finished(board, "needed")
    live = board.create("live", parents=[needed.id])
    board.comment(live.id, "go on")
    kept = board.events(needed.id) + board.events(live.id)

    assert board.gc(event_retention_days=1, log_retention_days=1).events == 0
    assert board.gc(event_retention_days=0).events > 0
    assert old_log.exists()
    assert board.gc(log_retention_days=0).logs == 1

    assert [event.kind for event in board.events(old.id)] == ["created"]
    assert board.show(old.id).task.result == "result"
    assert not old_log.exists()
    assert needed_log.exists()
    assert board.events(needed.id) + board.events(live.id) == kept


def test_deleting_a_board_spares_live_cards_and_a_persons_folder(database, board, kanban, tmp_path):
    folder = tmp_path / "mine"
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    board.boards_create("spare", switch=True)
    card = kanban.json("create", "work", "--workspace", f"dir:{folder}")["id"]
    (board.home.boards / "spare").mkdir(exist_ok=True)
    (board.home.boards / "spare" / "link").symlink_to(folder)
    assert "1 unfinished card" in kanban.refused("boards", "rm", "spare", "--delete")
    assert board.boards_show("spare").paused is None

    kanban("cancel", card)
    kanban("boards", "rm", "spare", "--delete")
    assert [one.slug for one in board.boards_list()] == ["default"]
    assert not (board.home.boards / "spare").exists()
    assert not list(board.home.removed.iterdir())
    assert (folder / "notes.txt").read_text() == "mine"
    if database == "postgres":
        with board.read() as tx:
            assert not tx.rows("SELECT 1 FROM pg_namespace WHERE nspname LIKE '%spare%'")


def test_erasing_takes_only_its_own_files_from_the_shared_store(board, tmp_path):
    store = tmp_path / "store"
    store.mkdir()
    board.config_set("files_url", str(store))
    board.boards_create("spare")
    with Board("spare") as spare:
        task, log = finished(spare, "old")
        shared_log = store / "spare/logs" / log.name
        own = store / "spare/files" / task.id / "1/report.txt"
        earlier = store / "spare/logs/t_00000000-1.log"
        for path in (shared_log, own, earlier):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        assert spare.gc(log_retention_days=0).logs == 1
    assert (shared_log.exists(), own.exists()) == (False, True)
    board.boards_rm("spare", delete=True)
    assert (own.exists(), earlier.exists()) == (False, True)
