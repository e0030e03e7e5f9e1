"""What a person can do from chat. The platform is Telegram's fake; none of this depends on which it is."""

import base64
import hmac
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from crewboard import Board
from crewboard.board import inbox, notices, queue
from crewboard.chat import handling
from crewboard.domain.chat import Address, Incoming
from crewboard.services import capacity
from crewboard.workspaces.git.commands import Git
from tests.support.chats.telegram import Telegram
from tests.support.cli import until
from tests.support.model import call, say, together
from tests.support.workers import HELD, working

HERE = Address("telegram", "7")


@pytest.fixture
def write(board):
    """Store a message and handle it in this process. The result is the latest reply."""

    def send(text, reply_to=None, on=board):
        with board.home_write() as tx:
            inbox.store(tx, Incoming(HERE, text, "7", "Ada", text, reply_to))
        handling.drain(board, HERE)
        with on.read() as tx:
            return notices.latest_for(tx, HERE, 1)[0].content["text"]

    board.profiles_create("writer", command="true")
    return send


def test_command_as_a_phone_types_it_makes_exactly_that_card(write, board):
    assert "Created" in write("@bot ／kanban　create “调研——Bob’s plan” —assignee writer")
    (card,) = board.list()
    assert (card.title, card.assignee, card.created_by) == ("调研——Bob’s plan", "writer", "Ada (telegram)")
    assert [(one.task_id, one.chat_id) for one in board.notify_list(card.id)] == [(card.id, "7")]
    assert "调研——Bob’s plan" in write("/Kanban List")
    assert "Created" in write("＠Writer，look into X\nin depth")
    assert board.list(search="depth")[0].title == "look into X"
    board.profiles_create("研究员", command="true")
    assert "(就绪, 研究员): 调研竞品" in write("@研究员 调研竞品")


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("/kanban config set model x", "only at the host's command line"),
        ("/kanban profiles create evil --command ls", "only at the host's command line"),
        ("/kanban attach t_1 /etc/passwd", "only at the host's command line"),
        ("/kanban complete t_1 --artifact /etc/passwd", "cannot name the host's files"),
        ("/kanban create x --created-by Bob", "under your own name"),
        ("/kanban comment t_1 hello --author Bob", "under your own name"),
        ("/kanban cron add @daily -f /etc/passwd", "no option -f"),
        ("/kanban chat run x", 'There is no command "chat"'),
        ("/kanban crate x", 'Did you mean "create"'),
        ("@writter do it", 'Did you mean "writer"'),
        ("plan my week", "No model or key is set"),
        ("/start", "Put up work: create"),
        ("/kanban help here", "ties this chat"),
        ("/kanban Here —help", "ties this chat"),
        ("", "only text"),
    ],
)
def test_what_chat_cannot_do_is_answered_with_the_cause(write, board, text, reply):
    assert reply in write(text)
    assert board.list() == []


def test_message_that_is_handled_again_after_a_crash_does_nothing_twice(write, board):
    card = board.create("a card")
    write("/kanban create once")
    write(f"/kanban comment {card.id} once")
    with board.home_write() as tx:
        tx.rows("UPDATE inbox SET handled_at = NULL")
    handling.drain(board, HERE)
    assert len(board.list(search="once")) == len(board.show(card.id).comments) == 1
    with board.read() as tx:
        assert len(notices.latest_for(tx, HERE, 10)) == 2


def test_command_that_dies_before_its_reply_is_not_repeated_and_is_still_answered(write, board, monkeypatch):
    with monkeypatch.context() as crash, pytest.raises(SystemExit):
        crash.setattr("crewboard.calls.verb.Verb.as_message", lambda *_: sys.exit())
        write("/kanban create once")
    handling.drain(board, HERE)
    (card,) = board.list()
    assert board.notify_list(card.id)[0].chat_id == "7"
    with board.read() as tx:
        (reply,) = notices.latest_for(tx, HERE, 10)
    assert "Your command was taken" in reply.content["text"]


def test_chat_hears_of_the_planning_that_it_asks_for_and_not_of_a_schedules_trial(write, board, model):
    idea = board.create("an idea", triage=True)
    goal = board.create("a goal", triage=True)
    (specifying,) = board.specify(idea.id).tasks
    write(f"/kanban specify {idea.id}")
    write(f"/kanban decompose {goal.id}")
    write("/kanban cron add @daily Brief --assignee writer")
    assert {one.task_id for one in board.notify_list() if one.task_id} == {specifying.id, goal.id}


def test_run_from_chat_puts_up_the_goal_and_does_not_wait_for_it(kanban, board, model):
    board.pause()
    with Telegram() as chat:
        chat.configure(board)
        kanban.gateway()
        chat.say("/kanban run Write a poem --tenant acme")
        chat.wait_for("is with the orchestrator")
        chat.say("/kanban run Write another --dry-run")
        chat.wait_for("command line")
    (goal,) = board.list()
    assert (goal.title, goal.tenant) == ("Write a poem", "acme")
    assert [one.chat_id for one in board.notify_list(goal.id)] == [chat.user]


def test_git_never_runs_under_the_boards_lock(write, board, tmp_path, monkeypatch):
    first = "git init -q repo && git -C repo -c user.name=a -c user.email=a@b commit -q --allow-empty -m first"
    subprocess.run(first, shell=True, cwd=tmp_path, check=True)
    run = Git.run

    def beside_a_writer(*arguments, **options):
        with Board(timeout=0) as other, other.write():
            return run(*arguments, **options)

    monkeypatch.setattr(Git, "run", beside_a_writer)
    assert "Created" in write(f"/kanban create fix --workspace worktree:{tmp_path}/repo")
    (card,) = board.list()
    write(f"/kanban claim {card.id}")
    (board.home.workspaces("default") / card.id / "a.txt").write_text("work")
    write(f"/kanban complete {card.id}")
    assert board.show(card.id).task.status == "done"
    assert Git(tmp_path / "repo")("show", f"kanban/{card.id}:a.txt") == "work"


def test_chat_turns_keep_their_profiles_cap_and_have_two_spare_slots(write, board, model, monkeypatch):
    monkeypatch.setattr("crewboard.services.chat.inbox._TEXT_WAIT", 0)  # as in four chats
    board.pause()
    for number in range(4):
        write(f"question {number}")
    board.resume()

    def started(slots):
        present, taken = capacity.ProfileCache(board.home, board.settings, {}).crew(slots), set()
        with board.read() as tx:
            while task := queue.next_card(tx, present, frozenset(taken)):
                present.add(task, task.assignee, "here")
                taken.add(task.id)
        return len(taken)

    assert started(1) == 3
    board.profiles_edit("orchestrator", max_workers=1)
    assert started(8) == 1


def test_here_ties_the_chat_to_a_board_and_one_folder(write, board):
    board.boards_create("garden")
    assert 'There is no board "gardn"' in write("/kanban here --board gardn")
    assert "Give the full path" in write("/kanban here --workspace dir:notes")
    assert "Give the full path" in write("/kanban create notes --workspace dir:notes")
    assert 'tied to the board "garden"' in write("/kanban here --board garden")
    with Board("garden") as garden:
        write("@writer first", on=garden)
        write("/kanban create second", on=garden)
        first, second = garden.list()
    assert first.workspace_kind == "dir" and first.workspace_path == second.workspace_path
    assert board.list() == []


def test_chat_sees_only_the_host_of_a_webhook(write, board, kanban):
    board.config_set("WEBHOOK_SECRET", "a-shared-secret")
    hook = "--platform webhook --chat-id https://ada:t0ken@hooks.invalid:8443/t0ken?key=t0ken"
    adding = (f"notify-subscribe {hook}", f"cron add @daily Brief --assignee writer {hook}")
    for command in (*adding, "notify-list", "notify-list --json", "cron list", "cron pause brief --json"):
        reply = write(f"/kanban {command}")
        assert "https://hooks.invalid:8443/…" in reply and "t0ken" not in reply
    assert "/t0ken?key=t0ken" in kanban("cron", "list") and "/t0ken?key=t0ken" in kanban("notify-list")


def test_messages_keep_behind_a_turn_that_has_to_wait_and_a_command_passes_them(write, board, model):
    board.cron_add("@daily", "Compare", ask=True, assignee="writer", **HERE._asdict())
    board.cron_run("compare")
    with board.write() as tx:
        notices.close(tx, notices.next_for(tx, HERE))  # the ask has arrived
    board.pause()
    assert "paused" in write("Add Trello")
    write("GO")
    write("And then?")
    assert "Cards may start" in write("/kanban resume")
    (turn,) = board.list()
    board.complete(turn.id)
    handling.drain(board, HERE)
    assert [card.title for card in board.list(sort="created")] == ["Compare", "And then?"]


def test_orchestrator_answers_with_every_slot_taken_remembers_the_chat_and_reports_its_plan(kanban, board, model):
    def script(request):
        if request.title == "How are things?":
            return say("One card is running.") if request.turns else call("kanban_list")
        if request.title == "Write two poems" and "About the sea" not in request.text:
            assert "How are things?" in request.context
            assert "The board: One card is running." in request.context
            return call("kanban_block", reason="About what?")
        poems = (call("kanban_create", title=f"poem {n}", assignee="poet") for n in (1, 2))
        return together(*poems, call("kanban_complete", summary="Two poems are on their way."))

    model.script = script
    board.profiles_create("slow", command=HELD)
    board.profiles_create("poet", command="echo a verse")
    with Telegram() as chat:
        chat.configure(board)
        kanban.gateway("--max-workers", 1)
        working(board, slow := board.create("slow", assignee="slow"))
        chat.say("/kanban config set OPENAI_API_KEY sk-typed-in-chat")
        chat.wait_for("delete it from this chat")
        chat.say("How are things?")
        chat.say("Write two poems")
        chat.wait_for("About what?")
        assert chat.matching("One card is running.")[0].text == "One card is running."
        chat.say("About the sea")
        assert "• poem 2 (poet)" in chat.wait_for("on their way").text
        board.cancel(slow.id)
        assert chat.wait_for("✓ Done").text.count("a verse") == 2
        assert len(chat.matching("✓ Done")) == 1
        assert "telegram: connected" in kanban("gateway", "status")
    assert sorted(card.title for card in board.list()) == ["Write two poems", "poem 1", "poem 2"]
    assert not any("sk-typed" in request.text for request in model.requests)
    with board.home_read() as tx:
        assert "sk-typed" not in str(inbox.history(tx, Address("telegram", chat.user), 10))


def test_webhook_is_signed_retried_and_its_failure_is_visible(kanban, board):
    posts, healthy = [], threading.Event()

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if ok := healthy.is_set():
                posts.append((self.headers, body))
            self.send_response(204 if ok else 500)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        subscribe = ("notify-subscribe", "--platform", "webhook", "--chat-id", f"http://127.0.0.1:{server.server_port}")
        assert "WEBHOOK_SECRET" in kanban.refused(*subscribe)
        kanban.gateway()
        board.config_set("WEBHOOK_SECRET", "a-shared-secret")
        kanban(*subscribe)
        board.complete(board.create("报告").id, summary="all done")
        until(lambda: "HTTP 500" in (board.notify_list()[0].error or ""))
        healthy.set()
        headers, body = until(lambda: posts)[0]
        server.shutdown()

    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert base64.b64decode(headers["webhook-signature"][3:]) == hmac.digest(b"a-shared-secret", signed, "sha256")
    assert {"kind": "done", "title": "报告", "text": "all done"}.items() <= json.loads(body).items()
    kanban("notify-unsubscribe", *subscribe[1:])
    until(lambda: board.notify_list() == [])
