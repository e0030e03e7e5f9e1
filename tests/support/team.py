"""A home with one person of each kind, and with work that some of them must never see."""

from typing import NamedTuple

from starlette.testclient import TestClient

from crewboard import Board
from crewboard.access.actor import Actor, Surface
from crewboard.board import people, spending
from crewboard.domain.spend import Spend
from crewboard.runs.sessions import BoardSession
from crewboard.web import app

MARKER = "zebra"  # in all that is not the tenant acme's work on the default board
OTHER_BOARD = f"{MARKER}-board"
PEOPLE = {
    "viewer": {"access": "viewer"},
    "reviewer": {"access": "reviewer"},
    "member": {"access": "member"},
    "admin": {"access": "admin"},
    "client": {"access": "member", "tenant": ["acme"], "only_board": ["default"]},
}


class Work(NamedTuple):
    """One tenant's work, by the names of the parameters that can point at it."""

    task_id: str
    child_id: str
    tenant: str | None
    name: str
    note: int
    row_id: int  # of its first comment, file, run and revision


def add_people(board):
    board.profiles_create("writer", command="true")
    for name, options in PEOPLE.items():
        board.users_add(f"a-{name}", **options)


def session_of(board, kind, surface=Surface.HTTP):
    with board.home_read() as tx:
        person = people.find(tx, f"a-{kind}")
    return BoardSession(board.board, actor=Actor.of(person, surface))


def client_of(board, kind):
    """Return an HTTP client of the whole web application, with a token of the person's."""
    headers = {"Authorization": f"Bearer {board.tokens_create(user=f'a-{kind}').token}"}
    return TestClient(app.create(board), base_url="http://localhost", headers=headers, follow_redirects=False)


def plant(board, folder, tenant, word):
    """Leave `word` in every kind of thing that a tenant's work has."""
    file = folder / f"{word}.txt"
    file.write_text(word)
    task = board.create(f"{word} plan", body=word, tenant=tenant, assignee="writer", attach=[str(file)])
    board.edit(task.id, body=f"{word} again")
    board.comment(task.id, word)
    board.notify_subscribe(task.id, platform="telegram", chat_id=word)
    run_id = board.claim(task.id).current_run_id
    with Board(board.board, run_id=run_id) as worker:
        worker.complete(summary=word)
    with board.write() as tx:
        spending.record(tx, task, word, Spend(1, 10, 10, 1.0))
    child = board.create(f"{word} next", tenant=tenant, assignee="writer", parents=[task.id])
    board.block(child.id, f"{word}?")
    name = board.cron_add("@daily", f"{word} {tenant}", tenant=tenant, assignee="writer").name
    note = board.memory_add(word, profile="writer", tenant=tenant)
    if tenant:
        board.branding_set(tenant, name=word)
    return Work(task.id, child.id, tenant, name, note.id, run_id)
