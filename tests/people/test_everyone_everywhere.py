"""Every route, socket, tool and chat verb, tried as each kind of person.

Nothing here lists them: they come from the web application and the registry, so a new one is tried unasked.
"""

import json
import re
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import pytest
from starlette.routing import Mount, WebSocketRoute
from starlette.websockets import WebSocketDisconnect

from crewboard import Board
from crewboard.access.actor import Surface
from crewboard.board import events, tenant_view
from crewboard.calls import invoke, parser, registry, remote
from crewboard.calls.verb import Permission, Verb
from crewboard.chat import commands
from crewboard.domain.chat import Address
from crewboard.domain.errors import Conflict, CrewboardError
from crewboard.domain.serialization import plain
from crewboard.mcp import editor
from crewboard.services.chat.inbox import Thread
from tests.support import team
from tests.support.team import MARKER, OTHER_BOARD

MAY = {
    "viewer": {"read"},
    "reviewer": {"read", "respond"},
    "member": {"read", "respond", "work"},
    "admin": {"read", "respond", "work", "admin"},
    "client": {"read", "respond", "work"},
}
RESPONDING = {"comment", "answer", "respond", "approve", "request-changes", "move", "chat say", "chat status"}
RESPONDING |= {"notify-subscribe", "notify-unsubscribe"}
NO_ACCESS = "That needs the access"
WORKFLOW = "steps:\n  one: {title: Step, assignee: writer}"
VALUES = {"status": "ready", "expression": "@daily", "when": "2h", "profile_name": "writer", "text": WORKFLOW}
VALUES |= {"field": "body", "access": "viewer", "words": "continue", "workers": ["writer:Part"], "assignee": "writer"}


class Try(NamedTuple):
    where: str
    verb: Verb | None  # if it is one verb's own route, tool or command
    sent: str
    reply: str


def pointers(work):
    """Return a value for each parameter that can point at this work."""
    cards = {"task_id": work.task_id, "task_ids": [work.child_id], "task": work.task_id, "parent_id": work.task_id}
    return cards | {"child_id": work.child_id, "tenant": work.tenant}


def arguments(parameters, aim):
    """Return the arguments that a call needs, and perhaps the optional ones that point it at some work."""
    given = {}
    for one in parameters:
        if one.required:
            known = VALUES | pointers(aim.work) | {"name": aim.work.name, "note": aim.work.note}
            given[one.name] = known.get(one.name) or (1 if one.annotation is int else "x")
        elif one.traits.is_wait:
            given[one.name] = "0.01"
        elif aim.is_pointed_at and pointers(aim.work).get(one.name):
            given[one.name] = pointers(aim.work)[one.name]
        if isinstance(given.get(one.name), str) and parser.shape(one).many:
            given[one.name] = [given[one.name]]
    return given


class Aim(NamedTuple):
    work: team.Work
    is_pointed_at: bool = True  # also by the optional parameters
    board: str = "default"


def routes_of(router):
    for route in router.routes:
        if hasattr(route, "original_router"):
            yield from routes_of(route.original_router)
        elif not isinstance(route, Mount):
            yield route


def try_routes(client, aim, methods=("GET", "POST", "PUT", "PATCH", "DELETE")):
    verbs = {"/api/" + name.replace(" ", "/"): verb for name, verb in remote.offered().items()}
    for route in routes_of(client.app):
        verb = verbs.get(route.path)
        known = VALUES | pointers(aim.work)
        path = re.sub(r"{(\w+)}", lambda name, known=known: str(known.get(name[1], aim.work.row_id)), route.path)
        query = {"board": aim.board}
        if isinstance(route, WebSocketRoute):
            yield Try(path, None, aim.board, first_message(client, f"ws://localhost{path}?after=0&board={aim.board}"))
            continue
        for method in sorted(route.methods.intersection(methods)):
            given = arguments(remote.parameters(verb), aim) if verb else {}
            if not verb and aim.is_pointed_at:
                query |= {"task": known["task_id"], "task_id": known["task_id"], "name": "a.txt", "q": "plan"}
            body = {"params": query | given} if method == "GET" else {"params": query, "json": given}
            reply = client.request(method, path, **body)
            assert reply.status_code < 500, (path, reply.text)
            assert reply.status_code == 403 or NO_ACCESS not in reply.text, path
            yield Try(f"{method} {path}", verb, f"{path} {body}", f"{reply.text} {reply.headers}")


def first_message(client, url):
    with suppress(WebSocketDisconnect), client.websocket_connect(url) as socket:
        return socket.receive_text()
    return ""


def said(call):
    try:
        return call()
    except CrewboardError as error:
        return str(error)


def try_tools(session, aim):
    for offer in editor.OFFERS:
        given = arguments(remote.parameters(offer.verb), aim)
        reply = said(partial(editor.call, offer, session, given))
        yield Try(f"tool {offer.verb.name}", offer.verb, str(given), reply)


def try_chat(session, aim):
    def run(verb, given):
        call = parser.Call(verb, given, None, False)
        return commands.run(session, call, Address("telegram", "7"), Thread(), "en").text

    for verb in remote.offered(Surface.CHAT).values():
        given = arguments(remote.parameters(verb), aim)
        yield Try(f"chat {verb.name}", verb, str(given), said(partial(run, verb, given)))


def try_everything(board, kind, aims):
    client = team.client_of(board, kind)
    with (
        client,
        team.session_of(board, kind, Surface.MCP) as tools,
        team.session_of(board, kind, Surface.CHAT) as chat,
    ):
        for aim in aims:
            yield from try_routes(client, aim)
            if aim.board == "default":
                yield from try_chat(chat, aim)
                yield from try_tools(tools, aim)


@pytest.fixture(autouse=True)
def no_administration(monkeypatch):
    """Stop a verb of administration once it is allowed: made-up arguments could remove the home or read the host."""

    def stop(verb, session, run, given):
        if session.actor.is_owner:
            return run()
        raise Conflict("Allowed.")

    monkeypatch.setattr(invoke, "_administer", stop)


def last_event(board):
    with board.read() as tx:
        return events.latest_id(tx)


def assert_access(kind, tries):
    assert {one.verb.name for one in tries if one.verb} >= remote.offered().keys()
    for one in filter(lambda one: one.verb, tries):
        if one.verb.permission not in MAY[kind]:
            assert NO_ACCESS in one.reply, one
        elif one.verb.permission != "respond" or kind != "reviewer":  # which words they may say is tested apart
            assert NO_ACCESS not in one.reply, one


@pytest.mark.parametrize("kind", ["viewer", "reviewer", "member", "admin"])
def test_each_kind_of_person_may_do_what_their_access_says(board, tmp_path, kind):
    team.add_people(board)
    work = team.plant(board, tmp_path, "acme", MARKER)
    before = last_event(board)

    tries = list(try_everything(board, kind, [Aim(work)]))

    assert_access(kind, tries)
    seen_in = {one.where for one in tries if MARKER in one.reply}
    assert seen_in >= {"GET /", "GET /spend", "GET /files/1", "/ws", "GET /api/show", "chat context", "tool list"}
    refused = {entry.verb for entry in board.audit(limit=1000) if entry.outcome == "refused"}
    assert refused >= {name for name, verb in remote.offered().items() if verb.permission not in MAY[kind]}
    changes = {event.kind for event in board.events(after=before)}
    if kind == "viewer":
        assert not changes
    elif kind == "reviewer":
        assert changes == {"commented"}


def assert_nothing_else_shown(tries, others):
    ids = [task_id for work in others for task_id in (work.task_id, work.child_id)]
    assert {one.where for one in tries if "apple" in one.reply} >= {"GET /", "GET /spend", "GET /api/show", "/ws"}
    for one in tries:
        shown = set(re.findall(rf"[\w-]*{MARKER}[\w-]*|{'|'.join(ids)}", one.reply))
        assert shown <= set(re.findall(r"[\w-]+", one.sent)), one


def test_person_of_another_tenant_sees_and_changes_nothing_else(board, tmp_path):
    team.add_people(board)
    own = team.plant(board, tmp_path, "acme", "apple")
    others = [team.plant(board, tmp_path, tenant, MARKER) for tenant in (f"{MARKER}-ltd", None)]
    board.boards_create(OTHER_BOARD)
    with Board(OTHER_BOARD) as other_board:
        elsewhere = team.plant(other_board, tmp_path, "acme", MARKER)
    board.link(others[0].task_id, own.child_id)
    board.pause(reason=MARKER)
    before = their_work(board)
    aims = [Aim(others[0]), Aim(own), Aim(own, is_pointed_at=False), Aim(elsewhere, board=OTHER_BOARD)]

    tries = list(try_everything(board, "client", aims))

    assert their_work(board) == before
    assert_access("client", [one for one in tries if OTHER_BOARD not in one.sent])
    assert_nothing_else_shown(tries, [*others, elsewhere])


def test_postgres_shows_nothing_else_either(postgres_url, board, tmp_path):
    team.add_people(board)
    own = team.plant(board, tmp_path, "acme", "apple")
    theirs = team.plant(board, tmp_path, "bolt", MARKER)

    with team.client_of(board, "client") as client:
        tries = list(try_routes(client, Aim(own), ["GET"]))

    assert_nothing_else_shown(tries, [theirs])


def their_work(board):
    cards = [board.show(card.id) for card in board.list() if card.tenant != "acme"]
    rest = [one for one in (*board.cron_list(), *board.memory_list()) if one.tenant != "acme"]
    return json.dumps(plain([cards, rest, board.stats().paused]))


def test_every_verb_declares_a_permission_that_fits_it():
    verbs = registry.load().values()

    assert all(isinstance(verb.permission, Permission) for verb in verbs)
    writing = {verb.name for verb in verbs if verb.permission is Permission.READ and not verb.reads}
    assert writing == {"wait"}  # which changes something only for a run
    assert {verb.name for verb in verbs if verb.permission is Permission.RESPOND} == RESPONDING
    with pytest.raises(TypeError, match="permission"):
        registry.verb(section=None)


def test_every_table_says_which_of_its_rows_a_tenant_sees(board):
    with board.read() as tx:
        tables = tx.column("SELECT name FROM sqlite_master WHERE type = 'table'")
        view = tenant_view.of(tx, ["acme"])
        assert [table for table in tables if view.rows(f"SELECT * FROM {table}")] == ["board"]
    assert set(tables) == tenant_view.ROWS.keys()
