"""Naming a card's reviewer, and reaching one who is a person."""

from crewboard.access.session import Session
from crewboard.board import credentials, people
from crewboard.board.credentials import Kind
from crewboard.domain.chat import Address
from crewboard.domain.errors import Invalid
from crewboard.domain.people import Person
from crewboard.domain.records import HUMAN, Task, is_human
from crewboard.domain.text import phrase
from crewboard.services import assignees


def find(session: Session, typed: str) -> str:
    """Return the reviewer as it is stored. A name that both a person and a profile have means the person."""
    name = typed.strip().lower()
    if name == HUMAN:
        return HUMAN
    person = None if session.actor.is_run else _person(session, name)
    if not person:
        return assignees.find(session, typed).name
    if not _may_review(person, session.board):
        raise Invalid(phrase("{name} does not have the access to review on this board.", name=person.name))
    return f"{HUMAN}:{person.name}"


def chats(session: Session, task: Task) -> list[Address]:
    """Return the private chats of the person who is to review the task, if they still may."""
    name = (task.reviewer or "").partition(":")[2]
    if not name:
        return []
    with session.home_read() as tx:
        person = people.named(tx, name)
        links = credentials.working(tx, Kind.CHAT, name)
    session.rest_home()
    if not person or not _may_review(person, session.board) or (person.tenants and task.tenant not in person.tenants):
        return []
    return [Address(one.key.partition(":")[0], one.chat_id) for one in links if one.chat_id]


def _person(session: Session, name: str) -> Person | None:
    with session.home_read() as tx:
        return people.find(tx, name.partition(":")[2]) if is_human(name) else people.named(tx, name)


def _may_review(person: Person, board: str) -> bool:
    return person.access != "viewer" and (not person.boards or board in person.boards)
