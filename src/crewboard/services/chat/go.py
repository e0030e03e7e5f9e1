"""Saying GO to a schedule that has asked a chat whether to start."""

import re
from collections.abc import Callable

from crewboard.access.session import Session
from crewboard.board import schedules, tasks
from crewboard.board.connection import Tx
from crewboard.board.notices import Notice
from crewboard.board.schedules import Firing, Schedule
from crewboard.domain.chat import Address
from crewboard.domain.errors import Conflict
from crewboard.domain.exact_words import bare
from crewboard.domain.records import Task
from crewboard.domain.text import phrase
from crewboard.services import schedule_firing


def _match(text: str) -> re.Match[str] | None:
    return re.fullmatch(r"(?:go|开始)(?: ((?:\S+/)?\w[\w-]*))?", bare(text))


def is_go(text: str) -> bool:
    return bool(_match(text))


def named_schedule(text: str) -> str | None:
    """Return the name in "GO name"."""
    said = _match(text)
    return said[1] if said else None


def asking(tx: Tx, address: Address, name: str | None, quoted: Notice | None = None) -> list[Schedule]:
    """Return the schedules that wait for this chat's GO, or the one of that name.

    A thread that was opened on a notice has an address of its own, so the notice's address counts too.
    """
    waiting = [one for one in schedules.of_chat(tx, address) if one.last_firing is Firing.ASKED]
    found = [one for one in waiting if name in (None, one.name, one.name.casefold(), one.short_name)]
    if not found and quoted:
        return asking(tx, quoted.to, name)
    return found


def start(
    session: Session,
    address: Address,
    text: str,
    notice: Notice | None,
    knew_of: Callable[[Schedule], bool] = lambda _: True,
) -> Task | None:
    """Start the work that a schedule asked this chat about, if `text` says GO.

    `notice` is what it replies to, and `knew_of` tells whether its writer had been shown a schedule's ask.
    """
    if not _match(text):
        return None
    name = named_schedule(text)
    with session.write() as tx:
        if notice and not name:
            if notice.task_id and not tasks.get(tx, notice.task_id).ending:
                return None  # it is said to that task
            name = notice.content.get("schedule")
        found = [schedule for schedule in asking(tx, address, name, notice) if knew_of(schedule)]
        if len(found) > 1:
            raise Conflict(
                phrase(
                    "Several schedules are asking. Say {names}.", names=" or ".join(f"GO {one.name}" for one in found)
                )
            )
        if not found:
            return None
        session.actor.require("member")
        return schedule_firing.start(session, tx, found[0])
