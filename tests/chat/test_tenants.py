"""A chat that is tied to a tenant makes and is shown only its work. One that is not can ask about all of it."""

import asyncio

import pytest

from crewboard.access.actor import Actor
from crewboard.board import inbox, notices
from crewboard.chat import handling
from crewboard.delivery import outbox
from crewboard.domain.chat import Incoming
from crewboard.verbs import chat_status
from tests.chat.test_history import HERE, as_worker, latest, result, say  # noqa: F401 - a fixture
from tests.support.chats.telegram import Telegram
from tests.support.model import call, steps


class Recorder:
    text_limit = 4000
    file_limit = 0

    def __init__(self):
        self.texts = []

    async def send(self, to, text, key, buttons=()):
        self.texts.append(text)
        return key


def sent(board):
    connection = Recorder()
    asyncio.run(outbox.drain(board, connection, HERE))
    return "\n".join(connection.texts)


@pytest.fixture
def tied(board, say):  # noqa: F811
    assert '"acme"' in say("/kanban here —tenant acme").content["text"]
    return say


def test_all_that_a_tied_chat_makes_is_its_tenants(board, tied):
    board.create("bolt plan", tenant="bolt", idempotency_key="k")
    tied("/kanban create One --idempotency-key k")
    tied("@writer Two")
    tied("/kanban cron add @daily Four --assignee writer")
    tied("/kanban cron run four")
    tied("/kanban memory add Five --profile writer")
    tied("Six")
    assert {card.title for card in board.list(tenant="acme")} == {"One", "Two", "Four", "Six"}
    assert [note.tenant for note in board.memory_list()] == ["acme"]


def test_tied_chat_reaches_no_other_work(board, tied):
    theirs = board.create("bolt plan", tenant="bolt").id
    board.create("bolt of no tenant")
    board.cron_add("@daily", "bolt digest", name="daily", tenant="bolt", assignee="writer")
    note = board.memory_add("bolt likes red", profile="writer", tenant="bolt")
    board.create("acme plan", tenant="acme")
    expected = {
        "list": "acme plan",
        "list --tenant other": "works for no other",
        f"show {theirs}": "There is no card",
        f"cancel {theirs}": "There is no card",
        f"attachments {theirs}": "There is no card",
        f"create x --parent {theirs}": "There is no card",
        "cron list": "No schedules",
        "cron run daily": "There is no schedule",
        "memory list": "",
        f"memory rm {note.id}": "There is no note",
        "notify-subscribe --platform telegram --chat-id 8": "whole board",
    }
    expected |= {"pause": "whole board", "graph": "acme plan", "events": "created", "stats": "(all cards)"}
    expected |= {"notify-list": "", "boards list": "1 ready"}
    for command, words in expected.items():
        reply = tied(f"/kanban {command}").content["text"]
        assert words in reply, command
        assert "bolt" not in reply, command


def test_notices_of_other_tenants_are_withheld(board, tied):
    tied("/kanban notify-subscribe")
    for tenant in ("bolt", "acme", None):
        board.complete(board.create("Work", tenant=tenant).id, summary=f"Result of {tenant}")
    shown = sent(board)
    assert "Result of acme" in shown
    assert shown.count("Result of") == 1


def test_message_from_before_the_tie_is_not_passed_on_until_it_is_untied(board, say):  # noqa: F811
    done = result(board, say, "/kanban create plan --tenant bolt --assignee writer", "bolt is late")
    say("/kanban here --tenant acme")
    assert "works for no other" in say("@writer Shorter", done).content["text"]
    say("/kanban here --no-tenant")
    assert board.show(say("@writer Shorter", done).task_id).task.tenant == "bolt"
    assert board.show(say("@writer Notes").task_id).task.tenant is None


def test_thread_has_the_tenant_of_its_chat(board, tied):
    thread = HERE._replace(thread_id="5")
    with board.home_write() as tx:
        for text in ("/kanban here --no-tenant", "@writer Notes"):
            inbox.store(tx, Incoming(thread, text, "7", "Ada", text))
    handling.drain(board, thread)
    assert [card.tenant for card in board.list()] == ["acme"]
    with board.read() as tx:
        assert "Change that outside it" in notices.next_for(tx, thread).content["text"]


@pytest.mark.parametrize("is_tied", [False, True])
def test_status_reaches_the_chat_and_no_model(board, say, is_tied):  # noqa: F811
    board.create("acme merger", tenant="acme")
    board.create("bolt lawsuit", tenant="bolt")
    board.complete(board.create("bolt audit", tenant="bolt").id, summary="Fine")
    if is_tied:
        say("/kanban here --tenant acme")
    say("What is the status?")
    with as_worker(board, "What is the status?") as turn, turn.on(turn.board, Actor.run(turn.run_id)) as agent:
        told = chat_status.send_status(agent)
        listing = latest(board)
        turn.complete(summary="There it is.")
    assert told.endswith("1 ready." if is_tied else "2 ready.")
    assert "[acme] acme merger" in listing.content["text"]
    assert listing.content["text"].count("[bolt]") == (0 if is_tied else 2)
    say("And now?", listing)
    with as_worker(board, "And now?") as turn:
        assert "merger" not in told + turn.context()
        assert "lawsuit" not in told + turn.context()


def test_orchestrator_has_the_status_sent_and_a_tied_chat_runs_a_goal(board, kanban, model):
    model.script = steps(call("send_status"), call("kanban_complete", summary="That is all."))
    board.create("bolt lawsuit", tenant="bolt")
    with Telegram() as chat:
        chat.configure(board)
        kanban.gateway()
        chat.say("What is the status?")
        chat.wait_for("That is all.")
        assert chat.matching("[bolt] bolt lawsuit")
        board.pause()
        chat.say("/kanban here --tenant acme")
        chat.say("/kanban run Write a poem")
        chat.wait_for("is with the orchestrator")
    assert not any("lawsuit" in request.text for request in model.requests)
    assert [card.title for card in board.list(tenant="acme")] == ["Write a poem"]
