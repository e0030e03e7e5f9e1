"""The copies that the board has made of purged tasks' text, in rows that stay.

What a person or a worker wrote on another task is that task's own, and is left alone even if it says the same.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from crewboard.board import firings, links, revisions, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.board.purging import selection
from crewboard.board.row_mapping import column_for, stored
from crewboard.domain.chat import Address
from crewboard.domain.records import Task

CARD_ID = re.compile(r"t_[0-9a-f]{8}")
PURGED = "[purged]"
_QUOTATION = re.compile(r"about the card (t_[0-9a-f]{8}):\n*(?:\n>.*)+")
_HEADING = re.compile(r"^## .* \((t_[0-9a-f]{8})\)$", re.MULTILINE)
_CUT = re.compile(r"\[… \d+ characters cut …\]")
_OPENING = 30  # characters by which a chat's history is seen to quote a message
_PAGE = 200


@dataclass
class Copies:
    owners: list[str] = field(default_factory=list)  # whose result may hold a purged subtask's
    readers: set[str] = field(default_factory=set)  # whose workers were shown a purged task
    notices: list[int] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)  # those notices' keys, which name the messages that they answer
    bodies: dict[str, str] = field(default_factory=dict)  # by task, without what it quoted from a chat
    earlier_bodies: dict[int, str] = field(default_factory=dict)  # the same, by revision


def mentions(text: str, task_ids: Collection[str]) -> bool:
    return any(found in task_ids for found in CARD_ID.findall(text))


def scan(tx: Tx, table: str, columns: str, key: str = "id") -> Iterator[tuple[Any, ...]]:
    """Yield the key and `columns` of every row, a page at a time."""
    last = 0
    while page := tx.rows(f"SELECT {key}, {columns} FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT {_PAGE}", last):
        last = page[-1][0]
        yield from page


def find(tx: Tx, going: set[str], schedules: Collection[str]) -> Copies:
    found = Copies(owners=[one for one in selection.reached(tx, list(going), selection.OWNERS) if one not in going])
    found.readers.update(found.owners, column_for(tx, links.CHILDREN[0], [*going, *found.owners]))
    found.readers.update(firings.readers(tx, [*going, *found.owners]))
    saved = scan(tx, "transcripts", "task_id, message")
    packed = scan(tx, "packed_runs", "task_id, mentions", key="run_id")
    for _, task_id, text in chain(saved, packed):
        if mentions(text, going):
            found.readers.add(task_id)
    openings = _find_notices(tx, found, going, schedules)
    _find_chat_quotes(tx, found, going, openings)
    found.readers -= going
    return found


def _find_notices(tx: Tx, found: Copies, going: set[str], schedules: Collection[str]) -> dict[str, set[str]]:
    """Add the notices that tell of the tasks. Return how their texts begin, by chat."""
    about = going.union(found.owners)
    openings: dict[str, set[str]] = {}
    columns = "task_id, key, kind, content, platform, chat_id, thread_id"
    for notice_id, task_id, key, kind, content, *address in scan(tx, "outbox", columns):
        said = json.loads(content)
        is_answer = kind in ("text", "answer")  # such as a list of tasks
        if task_id in about or said.get("schedule") in schedules or (is_answer and mentions(content, going)):
            found.notices.append(notice_id)
            if key:
                found.replies.append(key)
            texts = [text[:_OPENING] for text in (said.get("title"), said.get("text")) if text]
            openings.setdefault(str(Address(*address)), set()).update(texts)
    for task_id, chat, title in tx.rows("SELECT id, chat, title FROM tasks WHERE kind = 'chat_turn'"):
        if task_id in going:
            openings.setdefault(chat, set()).add(title[:_OPENING])
    return openings


def _find_chat_quotes(tx: Tx, found: Copies, going: set[str], openings: dict[str, set[str]]) -> None:
    """Add the tasks that were given those notices, as a chat's history or as the message that they reply to."""

    def quotes(history: str, chat: str | None) -> bool:
        return mentions(history, going) or any(opening in history for opening in openings.get(chat or "", ()))

    def without_quotation(match: re.Match[str]) -> str:
        return f"about the card {match[1]}: {PURGED}" if match[1] in going or match[1] in found.owners else match[0]

    for _, task_id, body in scan(tx, "tasks", "id, body", key="seq"):
        cleaned = _QUOTATION.sub(without_quotation, body)
        if cleaned != body and task_id not in going:
            found.bodies[task_id] = cleaned
            found.readers.add(task_id)
    for revision_id, text in scan(tx, "revisions", "text"):
        cleaned = _QUOTATION.sub(without_quotation, text)
        if cleaned != text:
            found.earlier_bodies[revision_id] = cleaned
    sql = "SELECT task_id, chat, chat_contexts.text FROM chat_contexts JOIN tasks ON tasks.id = task_id"
    found.readers.update(task_id for task_id, chat, context in tx.rows(sql) if quotes(context, chat))


def erase(tx: Tx, found: Copies, going: set[str]) -> None:
    """Call this while the purged tasks' rows are still there."""
    for owner_id in found.owners:
        _erase_from_results(tx, owner_id, going)
    readers = [(task_id,) for task_id in found.readers]
    tx.many("DELETE FROM transcripts WHERE task_id = ?", readers)
    tx.many("DELETE FROM packed_runs WHERE task_id = ?", readers)
    tx.many("DELETE FROM chat_contexts WHERE task_id = ?", readers)
    tx.many("UPDATE runs SET step = NULL WHERE task_id = ?", readers)
    tx.many("UPDATE tasks SET body = ? WHERE id = ?", [(body, task_id) for task_id, body in found.bodies.items()])
    tx.many("UPDATE revisions SET text = ? WHERE id = ?", [(text, key) for key, text in found.earlier_bodies.items()])
    # A notice's row stays, empty: its key keeps a redelivered message from acting again.
    sql = """UPDATE outbox SET kind = 'text', task_id = NULL, content = ?, error = NULL, failed = 0,
             closed_at = COALESCE(closed_at, ?) WHERE id = ?"""
    tx.many(sql, [(stored({"text": ""}), tx.now, notice_id) for notice_id in found.notices])
    _erase_from_events(tx, found, going)


def _erase_from_results(tx: Tx, owner_id: str, going: set[str]) -> None:
    """Take the purged subtasks out of a goal's result, and out of its earlier results."""
    owner = tasks.get(tx, owner_id)
    parts = [one for one in selection.reached(tx, [owner_id], selection.SUBTASKS) if one in going]
    sections = {part.id: _sections(tx, part) for part in tasks.several(tx, parts)}
    delivered = {part.id for part in task_trees.deliverers(tx, owner) if part.id in going and part.result}
    if owner.result:  # not through `tasks.update`, which would keep the old text
        tx.rows("UPDATE tasks SET result = ? WHERE id = ?", _without(owner.result, sections, delivered), owner_id)
    for revision in revisions.of(tx, owner_id):
        if revision.field == "result":
            revisions.REVISIONS.update(tx, revision, text=_without(revision.text, sections, delivered))


def _sections(tx: Tx, part: Task) -> list[str]:
    """Return each text that a goal's result may have copied from this subtask, longest first."""
    earlier = [revision.text for revision in revisions.of(tx, part.id) if revision.field == "result"]
    headings = ["", f"## {part.title}\n\n", f"## {part.title} ({part.id})\n\n"]  # the last is release 0.1's
    sections = [heading + result for result in (part.result, *earlier) if result for heading in headings]
    return sorted(sections, key=len, reverse=True)


def _without(result: str, sections: dict[str, list[str]], delivered: set[str]) -> str:
    """Return the result without the purged sections.

    It all goes if a subtask that `delivered` is not found whole in it, since that section was cut or edited.
    """
    padded = f"\n\n{result}\n\n"  # so that only whole paragraphs match
    for part_id, texts in sections.items():
        before = padded
        for text in texts:
            padded = padded.replace(f"\n\n{text}\n\n", f"\n\n## {part_id} {PURGED}\n\n")
        if padded == before and (part_id in delivered or part_id in _HEADING.findall(result) or _CUT.search(result)):
            return PURGED
    return padded[2:-2]


def _erase_from_events(tx: Tx, found: Copies, going: set[str]) -> None:
    owners = set(found.owners)
    for event_id, task_id, payload in scan(tx, "events", "task_id, payload"):
        is_mentioned = mentions(payload, going)
        if task_id in going or not (is_mentioned or task_id in found.readers):
            continue
        values = json.loads(payload)
        if any(isinstance(value, str) and value in going for value in values.values()):  # a link to a purged task
            tx.rows("DELETE FROM events WHERE id = ?", event_id)
            continue
        copied = {"step", "summary", "reason", "error"} if is_mentioned or task_id in owners else {"step"}
        cleaned = {name: PURGED if name in copied else value for name, value in values.items()}
        if cleaned != values:
            tx.rows("UPDATE events SET payload = ? WHERE id = ?", stored(cleaned), event_id)


def erase_messages(tx: Tx, replies: Collection[str], going: Collection[str]) -> bool:
    """Empty the chat messages that made, changed or named the tasks. Return whether the home has any message."""
    has_messages = False
    for message_id, platform, key, text in scan(tx, "inbox", "platform, key, text"):
        has_messages = True
        if f"{platform}:{key}" in replies or mentions(text, going):
            sql = "UPDATE inbox SET text = ?, files = '[]', handled_at = COALESCE(handled_at, ?) WHERE id = ?"
            tx.rows(sql, PURGED, tx.now, message_id)
    return has_messages
