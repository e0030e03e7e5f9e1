"""What a worker is handed at its start: one text within a size budget."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import chat_contexts, comments, files, links, runs, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import Comment, File, Task
from crewboard.domain.states import Ending, TaskKind
from crewboard.domain.text import clip, count, one_line
from crewboard.services import task_sources
from crewboard.workspaces import folders

LATEST_WORD = "The latest word from a person"
_EARLIER_FILES = "Files of the earlier work that this follows up, the latest work first"
_SKIPPED = "This step was skipped, so its result is missing. Go on without it, name the gap, and invent nothing."
_MOST_CARDS = 500
_MOST_COMMENTS = 30
_MOST_ATTEMPTS = 5
_SECTION_OVERHEAD = 130  # its title, and the line that counts what is left out
_CUT_NOTE = 40  # room for the words that mark a cut


class Item(NamedTuple):
    head: str  # never cut
    text: str


class Section(NamedTuple):
    title: str
    entries: list[Item]
    unlisted: int = 0

    @property
    def size(self) -> int:
        return sum(len(head) + len(text) + _CUT_NOTE for head, text in self.entries)


def text(session: Session, tx: Tx, task: Task) -> str:
    """Return the task's hand-off."""
    return "\n\n".join(parts(session, tx, task)) + "\n"


def parts(session: Session, tx: Tx, task: Task) -> list[str]:
    """Return the hand-off's heading, then each of its sections, cut to fit the setting context_chars."""
    heading = _heading(session, tx, task)
    sections = [section for section in _sections(session, tx, task) if section.entries]
    budget = tx.settings.context_chars - sum(map(len, heading)) - _SECTION_OVERHEAD * len(sections)
    rooms = _shares([section.size for section in sections], budget)
    written = ["\n".join(heading)]
    for section, room in zip(sections, rooms, strict=True):
        written.append("\n".join([f"## {section.title}", *_fit(section, room)]))
    return written


def _heading(session: Session, tx: Tx, task: Task) -> list[str]:
    lines = [f"# {task.id}: {one_line(task.title, tx.settings.title_chars)}", ""]
    facts = {"Role": task.assignee, "Tenant": task.tenant, "Workspace": folders.location(session.home, tx.board, task)}
    facts["Created"] = time.strftime("%A %Y-%m-%d", time.localtime(task.created_at))  # a model has no calendar
    facts["Skills to follow"] = ", ".join(task.skills)
    facts["Check that must pass when you finish"] = task.check and clip(task.check, 1000)
    lines += [f"{name}: {value}" for name, value in facts.items() if value]
    return lines + _branch(session, task)


def _sections(session: Session, tx: Tx, task: Task) -> list[Section]:
    by_people = comments.newest(tx, task.id, _MOST_COMMENTS, by_people=True)
    by_workers = comments.newest(tx, task.id, _MOST_COMMENTS, by_people=False)
    earlier = sorted(by_people[1:] + by_workers, key=lambda comment: -comment.id)
    subtasks = task_trees.subtask_ids(tx, task.id, reviews=False)
    return [
        Section("Brief", [Item("", task.body)] if task.body.strip() else []),
        Section("The chat that this came from", _chat(session, tx, task)),
        _files(session, "Files", files.of(tx, task.id)),
        _files(session, "Files that came with the goal", task_sources.goal_files(tx, task)),
        _files(session, _EARLIER_FILES, task_sources.earlier_files(tx, task)),
        Section("Part of", [_owner(session, tx, owner) for owner in task_trees.owners(tx, task)[:1]]),
        _cards(session, tx, "The work to review", [task.review_of] if task.review_of else []),
        Section("Comments on that work, newest first", _thread(tx, task.review_of) if task.review_of else []),
        _cards(session, tx, "Results of the cards that this one depends on", links.parents(tx, task.id)),
        _cards(session, tx, "Your subtasks", subtasks),
        Section("Earlier attempts, newest first", _attempts(tx, task)),
        Section(
            "Comments, newest first",
            [_comment(comment) for comment in earlier],
            comments.count(tx, task.id) - len(earlier) - len(by_people[:1]),
        ),
        Section(LATEST_WORD, [_comment(comment) for comment in by_people[:1]]),
    ]


def _files(session: Session, title: str, listed: list[File]) -> Section:
    lines = [f"- {session.file_store / file.key} ({file.kind}, {count(file.size, 'byte')})" for file in listed]
    return Section(title, [Item(line, "") for line in lines])


def _chat(session: Session, tx: Tx, task: Task) -> list[Item]:
    """Return a chat turn's context. Another task's worker can ask for this hand-off too, and does not get it."""
    if task.kind is not TaskKind.CHAT_TURN or session.run_id not in (None, task.current_run_id):
        return []
    return [Item("", chat_contexts.of(tx, task.id))]


def _branch(session: Session, card: Task) -> list[str]:
    if not card.repository:
        return []
    from crewboard.workspaces.git import worktrees

    now = worktrees.state(session.home, session.board, card)
    at_commit = f", at commit {now.commit[:12]}" if now.commit else ""
    lines = [f"Branch: {card.branch_name}{at_commit}"]
    if now.marked:
        lines.append(f"First resolve the merge conflicts marked in: {clip(', '.join(now.marked), 2000)}")
    return lines


def _cards(session: Session, tx: Tx, title: str, ids: list[str]) -> Section:
    entries = [_result(session, tx, card) for card in tasks.several(tx, ids[:_MOST_CARDS])]
    return Section(title, entries, len(ids) - len(entries))


def _result(session: Session, tx: Tx, card: Task) -> Item:
    if card.ending is Ending.SKIPPED:
        return Item(f"\n### {card.id}: {one_line(card.title, 60)} (skipped)", _SKIPPED)
    run = runs.last_completed(tx, card.id)
    lines = []
    for source in task_trees.deliverers(tx, card):
        if source.workspace_path:
            lines.append(_workspace(session, tx, source))
            lines += _branch(session, source)
        lines += [f"File: {session.file_store / file.key}" for file in files.of(tx, source.id)]
    if run and run.metadata:
        lines.append(f"Metadata: {json.dumps(run.metadata, ensure_ascii=False)}")
    if run and run.summary and run.summary not in (card.result or ""):
        lines.append(run.summary)
    lines.append(card.result or card.block_reason or "")
    state = {Ending.SUCCEEDED: "", Ending.CANCELLED: " (cancelled)", None: f" ({card.status})"}[card.ending]
    return Item(f"\n### {card.id}: {one_line(card.title, 60)}{state}", "\n".join(filter(None, lines)))


def _workspace(session: Session, tx: Tx, card: Task) -> str:
    folder = folders.location(session.home, tx.board, card)
    if tx.settings.files_url and not folder.is_dir():
        host = next((run.host for run in reversed(runs.of(tx, card.id)) if run.host), None)
        return f"Workspace: not on this host (it was {card.workspace_path} on {host or 'another'})"
    return f"Workspace: {folder}"


def _owner(session: Session, tx: Tx, owner: Task) -> Item:
    summary = next((run.summary for run in runs.newest(tx, owner.id, 1)), None)
    workspace = owner.workspace_path and _workspace(session, tx, owner)
    return Item(f"{owner.id}: {one_line(owner.title)}", "\n".join(filter(None, [workspace, owner.body, summary])))


def _attempts(tx: Tx, task: Task) -> list[Item]:
    return [
        Item(f"\n### Run {run.id}: {run.outcome}", "\n".join(filter(None, [run.summary, run.error])))
        for run in runs.newest(tx, task.id, _MOST_ATTEMPTS + 1)
        if run.ended_at
    ][:_MOST_ATTEMPTS]


def _thread(tx: Tx, task_id: str) -> list[Item]:
    said = [one for people in (True, False) for one in comments.newest(tx, task_id, _MOST_COMMENTS, by_people=people)]
    return [_comment(one) for one in sorted(said, key=lambda one: -one.id)]


def _comment(comment: Comment) -> Item:
    return Item(f"\n{one_line(comment.author, 40)} ({'a worker' if comment.run_id else 'a person'}):", comment.body)


def _fit(section: Section, room: int) -> list[str]:
    """Return the section's lines within `room` characters. Heads come first, and the texts share what is left."""
    kept: list[Item] = []
    for entry in section.entries:
        room -= len(entry.head) + 1
        if room < 0:
            break
        kept.append(entry)
    lines = []
    shares = _shares([len(entry.text) + 1 for entry in kept], max(room, 0))
    for entry, share in zip(kept, shares, strict=True):
        lines.append(entry.head)
        if len(entry.text) < share:
            lines.append(entry.text)
        elif share > 2 * _CUT_NOTE:
            lines.append(clip(entry.text, share - _CUT_NOTE))
    if unlisted := section.unlisted + len(section.entries) - len(kept):
        lines.append(f"\n({unlisted:,} more are left out; kanban_show has them.)")
    return [line for line in lines if line]


def _shares(wants: Sequence[int], budget: int) -> list[int]:
    """Divide the budget evenly, giving what the small do not need to the large."""
    shares = [0] * len(wants)
    for position, index in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        even_share = budget // (len(wants) - position)
        shares[index] = min(wants[index], even_share)
        budget -= shares[index]
    return shares
