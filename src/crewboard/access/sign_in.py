"""Making the secrets that people sign in with, and finding whose a secret is. Only their hashes are stored."""

import secrets
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple, get_args

from crewboard.access import audit
from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.board import credentials, people
from crewboard.board.audit import CallOutcome
from crewboard.board.connection import Tx
from crewboard.board.credentials import CREDENTIALS, Credential, End, Kind
from crewboard.domain.errors import StorageError, TooLarge
from crewboard.domain.kinds import Access
from crewboard.domain.text import cleaned, one_line

PREFIX = "kanban_"
MOST_OF_A_KIND = 100  # that work, for one person
_USE_NOTED_EVERY = 60  # seconds


class Holder(NamedTuple):
    """Whoever gave a secret that is known here."""

    credential: str  # its id
    subject: str  # what the audit record calls it
    actor: Actor
    is_admitted: bool  # False if it has ended or expired


def issue(tx: Tx, kind: Kind, person: str, **more: Any) -> tuple[Credential, str]:
    """Store a new credential. Return it with its secret, which cannot be had again."""
    if len(credentials.working(tx, kind, person)) >= MOST_OF_A_KIND:
        raise TooLarge(f"A person has at most {MOST_OF_A_KIND} {kind}s. End one first: kanban {kind}s rm ID")
    secret = PREFIX + secrets.token_hex(24)
    return credentials.add(tx, kind, person, _digest(secret), **more), secret


def by_token(session: Session, secret: str) -> Holder | None:
    return _holder(session, Kind.TOKEN, secret)


def by_cookie(session: Session, secret: str) -> Holder | None:
    return _holder(session, Kind.SESSION, secret)


def by_invite(session: Session, secret: str) -> Holder | None:
    """Return who is invited. This does not use the invitation up."""
    return _holder(session, Kind.INVITE, secret)


def accept_invite(session: Session, secret: str, browser: str) -> str | None:
    """Use up an invitation, and return the secret of a new session. Return None if the invitation does not work."""
    with session.home_write() as tx:
        invite = credentials.by_key(tx, Kind.INVITE, _digest(secret))
        if not invite or not invite.works_at(tx.now):
            return None
        credentials.end(tx, invite, End.USED)
        name = one_line(cleaned(browser, session.current.mask), 150)
        expires_at = tx.now + session.settings.session_days * 86400
        made, cookie = issue(tx, Kind.SESSION, invite.person, name=name, expires_at=expires_at)
        audit.record(tx, Actor.person(Surface.HTTP, made.person), "sign-in", _subject(made))
    return cookie


def sign_out(session: Session, secret: str) -> None:
    """End the session that has this secret, if there is one."""
    with session.home_write() as tx:
        found = credentials.by_key(tx, Kind.SESSION, _digest(secret))
        if found and not found.ended:
            credentials.end(tx, found)
            audit.record(tx, Actor.person(Surface.HTTP, found.person), "sign-out", _subject(found))


def record(session: Session, actor: Actor, subject: str, *, is_admitted: bool) -> None:
    """Record a sign-in that changes nothing else: the owner's, or one that was refused."""
    with session.on(session.board, actor) as theirs:
        audit.record_in_home(theirs, "sign-in", subject, CallOutcome.DONE if is_admitted else CallOutcome.REFUSED)


def lower_of(first: Access, second: Access) -> Access:
    return min(first, second, key=get_args(Access).index)


def _holder(session: Session, kind: Kind, secret: str) -> Holder | None:
    if not secret.startswith(PREFIX):
        return None
    with session.home_read() as tx:
        found = credentials.by_key(tx, kind, _digest(secret))
        if not found:
            return None
        now = tx.now
        person = people.named(tx, found.person)
    if not person or not found.works_at(now):
        nobody = Actor.person(Surface.HTTP, found.person)._replace(access="viewer")
        return Holder(found.id, _subject(found), nobody, is_admitted=False)
    if now - (found.used_at or 0) > _USE_NOTED_EVERY:
        _note_use(session, found)
    access = lower_of(person.access, found.access or person.access)
    actor = Actor.of(person, Surface.HTTP)._replace(access=access, commands=tuple(found.commands))
    return Holder(found.id, _subject(found), actor, is_admitted=True)


def _note_use(session: Session, credential: Credential) -> None:
    with suppress(StorageError), session.home_write() as tx:  # a full disk must not lock people out
        CREDENTIALS.update(tx, credential, used_at=tx.now)


def _subject(credential: Credential) -> str:
    return f"{credential.kind} {credential.name if credential.kind is Kind.TOKEN else credential.id}"


def _digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
