"""Who hears about which tasks, and the outbox, which is written in the same transaction as the event."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from crewboard.board import events, past, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import stored
from crewboard.domain.chat import Address
from crewboard.domain.kinds import EventKind, NoticeKind
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Json, Task
from crewboard.domain.serialization import plain
from crewboard.domain.states import BlockKind, Move, Status, TaskKind

if TYPE_CHECKING:
    from crewboard.domain.choices import Offer

BOARD = ""  # in place of a task's id: every task
ASKING = (NoticeKind.QUESTION, NoticeKind.STOPPED, NoticeKind.REVIEW)  # the kinds of notice that wait for a person
IN_CHAT = "platform = ? AND chat_id = ? AND thread_id = ?"
_COLUMNS = """id, platform, chat_id, thread_id, kind, task_id, content,
              created_at, attempts, retry_at, closed_at, error, failed"""


class Notice(NamedTuple):
    id: int
    to: Address
    kind: NoticeKind
    task_id: str | None
    content: Json
    created_at: float
    attempts: int
    retry_at: float
    closed_at: float | None
    error: str | None
    failed: bool


def subscribe(tx: Tx, task_id: str, to: Address) -> None:
    sql = "INSERT INTO subscriptions (task_id, platform, chat_id, thread_id) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
    tx.rows(sql, task_id, *to)


def unsubscribe(tx: Tx, task_id: str, to: Address) -> bool:
    return bool(tx.rows(f"DELETE FROM subscriptions WHERE task_id = ? AND {IN_CHAT} RETURNING 1", task_id, *to))


def subscribers(tx: Tx, task_id: str) -> list[Address]:
    sql = "SELECT platform, chat_id, thread_id FROM subscriptions WHERE task_id = ?"
    return [Address(*row) for row in tx.rows(sql, task_id)]


def chat_of_turn(tx: Tx, task: Task) -> Address | None:
    """Return the chat that the task answers, if it is a chat's turn."""
    return next((chat for chat in subscribers(tx, task.id) if str(chat) == task.chat), None)


def subscriptions(tx: Tx) -> list[tuple[str, Address]]:
    """Return the subscriptions to the board and to unfinished tasks."""
    sql = """SELECT task_id, platform, chat_id, thread_id FROM subscriptions LEFT JOIN tasks ON id = task_id
             WHERE ending IS NULL ORDER BY seq"""
    return [(task_id, Address(*rest)) for task_id, *rest in tx.rows(sql)]


def destinations(tx: Tx, platform: str) -> list[str]:
    """Return the platform's chat ids that a subscription or a schedule names."""
    sql = "SELECT chat_id FROM subscriptions WHERE platform = ? UNION SELECT chat_id FROM schedules WHERE platform = ?"
    return [chat_id for (chat_id,) in tx.rows(sql, platform, platform)]


def tell_of(tx: Tx, task: Task, step: Move, payload: Json) -> None:
    """Write the notice for a move, if it has one. A tree reports its questions and its result, not every step."""
    if step is Move.COMPLETE:
        if task.kind is TaskKind.REMINDER or past.is_silent(tx, task):
            return
        kind = (
            NoticeKind.ANSWER
            if task.kind is TaskKind.CHAT_TURN and not task_trees.subtasks(tx, task.id)
            else NoticeKind.DONE
        )
        outlived = bool(task.part_of and tasks.get(tx, task.part_of).ending)  # so no owner will report it
        announce(tx, task, kind, upward=outlived, text=task.result, **_whereabouts(tx, task))
    elif step is Move.BLOCK and not payload.get("by"):
        announce(tx, task, _blocked_kind(task), upward=True, **_why_blocked(task))
    elif step is Move.SUBMIT:
        tx.submitted.append(task.id)  # its notice names its work, so it is written once that has been recorded
    elif step is Move.REQUEUE and task.kind is TaskKind.CHAT_TURN and task.awaiting and not payload.get("by"):
        steps = [
            f"{one.title} ({one.assignee})"
            for one in task_trees.subtasks(tx, task.id)
            if one.assignee and not one.ending
        ]
        again = bool(tx.rows("SELECT 1 FROM outbox WHERE task_id = ? AND kind = ?", task.id, NoticeKind.PLAN))
        announce(tx, task, NoticeKind.PLAN, upward=False, text=task.result, steps=steps[:50], again=again)


def _whereabouts(tx: Tx, task: Task) -> Json:
    if not (task.repository or task.project):
        return {}
    from crewboard.board import landings

    found = landings.whereabouts(tx, task)
    return {"code": plain(found)} if found else {}


def tell_of_cancel(tx: Tx, task: Task, reason: Reason | None) -> None:
    announce(tx, task, NoticeKind.CANCELLED, upward=False, text=str(reason) if reason else None, cause=reason)


def ask_for_review(tx: Tx, task: Task, reviewer: Sequence[Address] = ()) -> None:
    """Ask the task's subscribers. If its `reviewer` has chats, ask there instead, and tell only the webhooks."""
    asked = listeners(tx, task, NoticeKind.REVIEW, upward=True)
    if reviewer:
        asked = [*reviewer, *(one for one in asked if one.platform == "webhook")]
    for to in asked:
        post(tx, to, NoticeKind.REVIEW, task.id, _content(tx, task, NoticeKind.REVIEW, _for_review(task)))


def _for_review(task: Task) -> Json:
    return {"text": "\n\n".join(filter(None, [task.review_note, task.result])), "cause": task.review_cause}


def _why_blocked(task: Task) -> Json:
    return {"text": task.block_reason or "", "cause": task.why_blocked}


def ask_again(tx: Tx, to: Address, task: Task) -> None:
    """Put to one chat what a task that is blocked or in review asks now."""
    if task.status is Status.REVIEW:
        kind = NoticeKind.REVIEW
        content = _for_review(task)
    else:
        kind = _blocked_kind(task)
        content = _why_blocked(task)
    post(tx, to, kind, task.id, _content(tx, task, kind, content))


def _blocked_kind(task: Task) -> NoticeKind:
    return NoticeKind.QUESTION if task.block_kind is BlockKind.QUESTION else NoticeKind.STOPPED


def _content(tx: Tx, task: Task, kind: NoticeKind, content: Json) -> Json:
    offered = _offered(tx, task) if kind in ASKING else {}
    return {"title": task.title, "assignee": task.assignee, **content, **offered}


def _offered(tx: Tx, task: Task) -> Json:
    from crewboard.board import open_choices

    return carrying(open_choices.of(tx, task))


def carrying(offer: "Offer | None") -> Json:
    """Return the part of a notice's content that holds its actions, and the state that they are tied to."""
    return plain(offer) if offer else {}


def with_actions(tx: Tx, notice: Notice) -> Notice:
    """Complete a notice that release 0.1 stored without actions. It has the task's, unless that has moved since."""
    if notice.kind not in ASKING or "state" in notice.content or not notice.task_id:
        return notice
    task = tasks.get(tx, notice.task_id)
    offered = _offered(tx, task) if notice.created_at >= task.moved_at else {}
    return notice._replace(content={"state": "", **notice.content, **offered})


def announce(tx: Tx, task: Task, kind: NoticeKind, *, upward: bool, **content: object) -> None:
    """Tell the task's subscribers. `upward` news of a subtask also goes to those of its tree and of the board."""
    for to in listeners(tx, task, kind, upward=upward):
        mark = {"message_unread": True} if kind is NoticeKind.DONE and _has_unread_message(tx, to, task) else {}
        post(tx, to, kind, task.id, _content(tx, task, kind, content | mark))


def _has_unread_message(tx: Tx, to: Address, task: Task) -> bool:
    """Return whether the chat has written since the task was made, and that turn has yet to answer or plan.

    Such a message may change the task. The steps of a plan are held until the plan is whole.
    The first line of conditions is that of the index `tasks_goals`, so that no other card is read.
    """
    sql = """SELECT 1 FROM tasks AS turn
             WHERE part_of IS NULL AND (assignee = 'orchestrator' OR kind = 'workflow')
               AND seq > (SELECT seq FROM tasks WHERE id = ?)
               AND ending IS NULL AND kind = 'chat_turn' AND chat = ? AND COALESCE(tenant, '') = ?
               AND NOT EXISTS (SELECT 1 FROM tasks AS step WHERE step.part_of = turn.id AND step.held_by IS NULL)
             LIMIT 1"""
    return bool(tx.rows(sql, task.id, str(to), task.tenant or ""))


def listeners(tx: Tx, task: Task, kind: NoticeKind, *, upward: bool) -> list[Address]:
    if not tx.rows("SELECT 1 FROM subscriptions WHERE task_id >= ? LIMIT 1", BOARD):
        return []
    about = [task.id, *(owner.id for owner in (task_trees.owners(tx, task) if upward else ()))]
    if kind not in (NoticeKind.ANSWER, NoticeKind.PLAN) and (upward or not task.part_of):
        about.append(BOARD)
    return list(dict.fromkeys(to for task_id in about for to in subscribers(tx, task_id)))


def say(tx: Tx, to: Address, text: str, *, key: str | None = None, task_id: str | None = None) -> None:
    """Send text as it is. `key` marks it, so that `was_said` can tell that it need not be said again."""
    post(tx, to, NoticeKind.TEXT, task_id, {"text": text}, key)
    if not text:  # only the mark was wanted
        tx.rows("UPDATE outbox SET closed_at = ? WHERE key = ?", tx.now, key)


def reserve(tx: Tx, to: Address, text: str, key: str, seconds: float) -> None:
    """Keep a place in the queue for a reply. `text` is sent if `reply` has not replaced it within `seconds`."""
    say(tx, to, text, key=key)
    tx.rows("UPDATE outbox SET retry_at = ? WHERE key = ?", tx.now + seconds, key)


def reply(tx: Tx, to: Address, text: str, key: str, task_id: str | None, offer: "Offer | None" = None) -> None:
    """Send the reply to a message, in the place that was kept for it if there is one."""
    content = {"text": text, **carrying(offer)}
    sql = "UPDATE outbox SET content = ?, task_id = ?, retry_at = 0 WHERE key = ? AND retry_at > ? RETURNING 1"
    if tx.rows(sql, stored(content), task_id, key, tx.now):
        tx.changed = True
    elif offer:
        post(tx, to, NoticeKind.TEXT, task_id, content, None if was_said(tx, key) else key)
    else:
        say(tx, to, text, key=None if was_said(tx, key) else key, task_id=task_id)


def post(tx: Tx, to: Address, kind: NoticeKind, task_id: str | None, content: Json, key: str | None = None) -> None:
    sql = """INSERT INTO outbox (platform, chat_id, thread_id, kind, task_id, content, key, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)"""
    tx.rows(sql, *to, kind, task_id, stored(content), key, tx.now)
    tx.changed = True


def was_said(tx: Tx, key: str) -> bool:
    return bool(tx.rows("SELECT 1 FROM outbox WHERE key = ?", key))


def _select(tx: Tx, clauses: str, *parameters: object) -> list[Notice]:
    return [_notice(row) for row in tx.rows(f"SELECT {_COLUMNS} FROM outbox {clauses}", *parameters)]


def _notice(row: Sequence[Any]) -> Notice:
    notice_id, platform, chat_id, thread_id, kind, task_id, content, *delivery = row
    created_at, attempts, retry_at, closed_at, error, failed = delivery
    to = Address(platform, chat_id, thread_id)
    return Notice(
        notice_id,
        to,
        NoticeKind(kind),
        task_id,
        json.loads(content),
        created_at,
        attempts,
        retry_at,
        closed_at,
        error,
        bool(failed),
    )


def waiting_addresses(tx: Tx) -> list[Address]:
    sql = "SELECT DISTINCT platform, chat_id, thread_id FROM outbox WHERE closed_at IS NULL"
    return [Address(*row) for row in tx.rows(sql)]


def next_for(tx: Tx, to: Address) -> Notice | None:
    return next(iter(_select(tx, f"WHERE closed_at IS NULL AND {IN_CHAT} ORDER BY id LIMIT 1", *to)), None)


def latest_for(tx: Tx, to: Address, limit: int) -> list[Notice]:
    return _select(tx, f"WHERE {IN_CHAT} AND content <> ? ORDER BY id DESC LIMIT ?", *to, stored({"text": ""}), limit)


def latest_ask(tx: Tx, to: Address, schedule: str, since: float) -> Notice | None:
    """Return the notice by which a schedule asked the chat at the time `since`."""
    found = _select(tx, f"WHERE {IN_CHAT} AND task_id IS NULL AND created_at = ? ORDER BY id DESC", *to, since)
    return next((notice for notice in found if notice.content.get("schedule") == schedule), None)


def unsent(tx: Tx, to: Address) -> list[Notice]:
    return _select(tx, f"WHERE closed_at IS NULL AND {IN_CHAT} ORDER BY id", *to)


def undelivered(tx: Tx, limit: int = 200) -> list[Notice]:
    return _select(tx, "WHERE closed_at IS NULL OR failed = 1 ORDER BY id DESC LIMIT ?", limit)


def answered_by(tx: Tx, to: Address, message_id: str) -> Notice | None:
    """Return the notice that a chat message was part of."""
    clauses = "JOIN sent_parts ON notice_id = id WHERE message_id = ? AND platform = ? AND chat_id = ?"
    return next(iter(_select(tx, clauses, message_id, to.platform, to.chat_id)), None)


def parts_sent(tx: Tx, notice: Notice) -> int:
    return int(tx.value("SELECT COUNT(*) FROM sent_parts WHERE notice_id = ?", notice.id))


def note_part(tx: Tx, notice: Notice, part: int, message_id: str, began_at: float = 0) -> None:
    sql = "INSERT INTO sent_parts (notice_id, part, message_id, began_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
    tx.rows(sql, notice.id, part, message_id, began_at)


def began_at(tx: Tx, notice: Notice) -> float:
    """Return a time before which nobody can have read the notice."""
    return float(tx.value("SELECT MIN(began_at) FROM sent_parts WHERE notice_id = ?", notice.id) or 0)


def postpone(tx: Tx, notice: Notice, seconds: float, error: str) -> None:
    sql = "UPDATE outbox SET attempts = attempts + 1, retry_at = ?, error = ? WHERE id = ?"
    tx.rows(sql, tx.now + seconds, error, notice.id)


def close(tx: Tx, notice: Notice, error: str | None = None) -> None:
    sql = "UPDATE outbox SET closed_at = ?, error = ?, failed = ? WHERE id = ?"
    tx.rows(sql, tx.now, error, int(error is not None), notice.id)
    if error:
        events.record(tx, notice.task_id, EventKind.NOTICE_FAILED, platform=notice.to.platform, error=error)


def forget(tx: Tx, before: float) -> None:
    """Drop old notices, but not those of unfinished tasks, whose questions may yet be replied to."""
    tx.rows(
        """DELETE FROM outbox WHERE closed_at < ?
           AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.id = outbox.task_id AND ending IS NULL)""",
        before,
    )
