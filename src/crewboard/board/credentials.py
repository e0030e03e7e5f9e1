"""What lets a person in: tokens, invitations, browser sessions and chat accounts. They are in the home's database.

One that has ended keeps its row, so that a restore can tell that it must not work again.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain.kinds import Access


class Kind(StrEnum):
    TOKEN = auto()
    INVITE = auto()
    SESSION = auto()
    CHAT = auto()


class End(StrEnum):
    REVOKED = auto()
    USED = auto()  # an invitation
    REMOVED = auto()  # with its person


@dataclass
class Credential:
    id: str
    kind: Kind
    person: str
    key: str  # the hash of a secret, or a chat account as PLATFORM:ID
    name: str  # of a token, or of a session's browser
    access: Access | None  # the most that a token may do
    commands: list[str]  # if there are any, a token may call no others
    chat_id: str | None  # of a chat account's private chat with the bot
    created_at: float
    expires_at: float | None
    used_at: float | None
    ended: End | None

    def works_at(self, now: float) -> bool:
        return not self.ended and (self.expires_at is None or now < self.expires_at)


CREDENTIALS = Table("credentials", Credential)
_WORKS = "ended IS NULL AND (expires_at IS NULL OR expires_at > ?)"


def add(tx: Tx, kind: Kind, person: str, key: str, **more: Any) -> Credential:
    return CREDENTIALS.insert(tx, id=os.urandom(6).hex(), kind=kind, person=person, key=key, created_at=tx.now, **more)


def by_key(tx: Tx, kind: Kind, key: str) -> Credential | None:
    """Return the latest with this key, whether or not it still works."""
    return CREDENTIALS.first(tx, "WHERE key = ? AND kind = ? ORDER BY created_at DESC", key, kind)


def working(tx: Tx, kind: Kind, person: str | None = None) -> list[Credential]:
    """Return those that work now, oldest first."""
    found = CREDENTIALS.select(tx, f"WHERE kind = ? AND {_WORKS} ORDER BY created_at", kind, tx.now)
    return [one for one in found if person in (None, one.person)]


def with_private_chat(tx: Tx, platform: str, chat_id: str) -> Credential | None:
    """Return the latest chat account that has this private chat."""
    found = CREDENTIALS.select(tx, "WHERE chat_id = ? ORDER BY created_at DESC", chat_id)
    return next((one for one in found if one.key.startswith(f"{platform}:")), None)


def end(tx: Tx, credential: Credential, how: End = End.REVOKED) -> None:
    CREDENTIALS.update(tx, credential, ended=how)


def end_all_of(tx: Tx, person: str) -> None:
    """End what a removed person had, so that none of it passes to the next person of that name."""
    tx.rows("UPDATE credentials SET ended = ? WHERE person = ? AND ended IS NULL", End.REMOVED, person)


def for_restore(tx: Tx) -> list[Credential]:
    """Return those that `keep_ended` needs to know of."""
    return CREDENTIALS.select(tx, "WHERE ended IS NOT NULL OR kind = ?", Kind.CHAT)


def keep_ended(tx: Tx, known: Iterable[Credential]) -> None:
    """In restored rows, end those that are known to have ended, and every invitation, as it may have been used.

    A chat account that was linked since is shut out. With no row, a listed one would get the access of the list.
    """
    restored = set(tx.column("SELECT id FROM credentials"))
    for one in known:
        if one.ended or one.id not in restored:
            tx.rows("DELETE FROM credentials WHERE id = ?", one.id)
            CREDENTIALS.insert(tx, **{**vars(one), "ended": one.ended or End.REMOVED})
    tx.rows("UPDATE credentials SET ended = ? WHERE kind = ? AND ended IS NULL", End.REVOKED, Kind.INVITE)
