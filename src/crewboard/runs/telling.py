"""Telling a worker the news on its task: in its hand-off, while it runs, and when it tries to finish past it."""

from crewboard.access.session import Session
from crewboard.board import comments, files, news, runs, tasks
from crewboard.board.connection import Tx
from crewboard.board.news import News
from crewboard.domain.errors import Conflict
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import File, Run, Task
from crewboard.domain.text import clip, one_line
from crewboard.services import task_files

_LEAST_ROOM = 200


class UnseenNews(Conflict):
    """An agent tried to finish past something that it has not been given."""


def describe(session: Session, tx: Tx, task: Task, item: News) -> tuple[str, str]:
    """Return who did what to which card, and the text that came of it, for the worker of `task`."""
    who = f"{one_line(item.author, 40)} ({'an agent that directs your work' if item.run_id else 'a person'})"
    where = "your card" if item.task_id == task.id else f"{item.task_id}, which your card is part of"
    if item.comment_id:
        comment = comments.get(tx, item.comment_id)
        assert comment
        return f"{who} commented on {where}:", comment.body
    if item.kind is EventKind.EDITED:
        edited = tasks.get(tx, item.task_id)
        text = edited.title if item.name == "title" else edited.body
        return f"{who} changed the {item.name} of {where}. It is now:", text
    file = _attachment(tx, item)
    place = str(session.file_store / file.key) if file else f"{item.name}, which has since been removed"
    return f"{who} attached a file to {where}:", place


def _attachment(tx: Tx, item: News) -> File | None:
    if item.kind is not EventKind.ATTACHED:
        return None
    return next((file for file in files.attachments(tx, item.task_id) if file.name == item.name), None)


def _text(session: Session, tx: Tx, task: Task, items: list[News]) -> str:
    room = max(tx.settings.context_chars // 2 // len(items), _LEAST_ROOM)
    described = [describe(session, tx, task, item) for item in items]
    return "\n\n".join(f"{head}\n\n{clip(text, room)}" for head, text in described)


def mark_given(session: Session, task: Task, items: list[News]) -> None:
    """Record that the worker has these. With none, as on most cards, nothing is written."""
    if items:
        with session.write() as tx:
            news.mark_seen(tx, task, items)


def is_waiting(session: Session) -> bool:
    """Return whether there is news for this run."""
    with session.read() as tx:
        return bool(news.unseen(tx, session.card(tx, None)))


def take(session: Session) -> str | None:
    """Return the news for this run as its next prompt, if there is any. It then counts as seen."""
    with session.read() as tx:
        task = tasks.get(tx, runs.fence(tx, session.run_id or 0).task_id)
        items = news.unseen(tx, task)
        if not items:
            return None
        text = _text(session, tx, task, items)
        attached = list(filter(None, (_attachment(tx, item) for item in items)))
    task_files.fetched(session, attached)
    mark_given(session, task, items)
    return f"This is new. Where it differs from what you were told before, follow it.\n\n{text}"


def refuse_if_unseen(session: Session, tx: Tx, task: Task, run: Run) -> None:
    """Refuse to let an agent finish past news. It stays unseen until it has been a prompt of its own."""
    items = news.holding_back(tx, task, run)
    if items:
        text = _text(session, tx, task, items)
        raise UnseenNews(f"Not finished, because this came while you worked. Act on it, then finish.\n\n{text}")
