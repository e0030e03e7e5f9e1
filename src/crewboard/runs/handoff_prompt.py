"""What a worker is handed at its start: one text within a size budget."""

import json
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import chat_contexts, comments, files, firings, links, news, runs, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain import zones
from crewboard.domain.records import ORCHESTRATOR, Comment, File, Run, Task, is_from_earlier_version
from crewboard.domain.states import Ending, Outcome, TaskKind
from crewboard.domain.text import clip, count, one_line
from crewboard.runs import code_briefing, readers, telling
from crewboard.services import languages, silence, task_sources
from crewboard.workspaces import folders

LATEST_WORD = "The latest word from a person"
_EARLIER_FILES = "Files of the earlier work that this follows up, the latest work first"
_CHAT_FILES = (
    "Files of this chat's earlier work, the latest work first. A card that you create gets them only if its brief"
    " has the card id that is in their path. Give it for the work that the person means, and for no other"
)
_EARLIER_VERSIONS = (
    "This card is the person's reply to these earlier versions, the latest first."
    " A card that has one as its parent is handed its result"
)
_SKIPPED = "This step was skipped, so its result is missing. Go on without it, name the gap, and invent nothing."
_GOAL = "The goal that this card serves, in the person's own words"
_GOAL_NEWS = "Changes to the goal, newest first. Where one differs from your brief, follow it"
_CHANGED_IN_CHAT = "The person wrote this in chat, and the plan was changed for it:"
_REDONE = " (handed in before its card was redone, so it may be out of date)"
_STILL_DELIVERED = (
    "Each artifact is delivered again as it is, unless you hand in a new file of the same name."
    " So when your file replaces one, keep the old name exactly. Under a new name, the person gets both."
)
_RULES = "The repository's instructions, which work on it must follow"
_PREVIOUS = "What this schedule last reported. Its reader has seen this, so do not repeat it"
_SILENCE = (
    "If all went well and nothing is new, call kanban_complete with nothing_to_report"
    " (from a shell: kanban complete --nothing-to-report), and no message is sent for this card."
    " If anything failed or could not be checked, say so instead."
)
_WHOLE_SUMMARY = "Your next summary replaces the last, so cover all of the card's work, and not only what you change."
_ZONE_UNKNOWN = "That is only this machine's zone. The person's is not known, so name the zone with any time of day."
_ASK_FOR_ZONE = "Before you schedule one that they give, ask for their zone, unless they have said it."
_FENCE_OR_HEADING = re.compile(r"(?ms)^ {0,3}(?:(```|~~~).*?(?:^ {0,3}\1|\Z)|(#{1,6})(?=[ \t]))")
_MOST_CARDS = 500
MOST_COMMENTS = 30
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
    """Return the hand-off's heading, the time, then each of its sections, cut to fit the setting context_chars.

    The time is a part of its own, so that a resumed run is told it without the rest of the heading.
    """
    owners = task_trees.owners(tx, task)
    written = ["\n".join(_heading(session, tx, task, owners)), _now(tx, task)]
    sections = [_nested(section) for section in _sections(session, tx, task, owners) if section.entries]
    budget = tx.settings.context_chars - sum(map(len, written)) - _SECTION_OVERHEAD * len(sections)
    rooms = _shares([section.size for section in sections], budget)
    for section, room in zip(sections, rooms, strict=True):
        written.append("\n".join([f"## {section.title}", *_fit(section, room)]))
    return written


def _heading(session: Session, tx: Tx, task: Task, owners: list[Task]) -> list[str]:
    lines = [f"# {task.id}: {one_line(task.title, tx.settings.title_chars)}", ""]
    facts = {"Role": task.assignee, "Tenant": task.tenant, "Workspace": folders.location(session.home, tx.board, task)}
    facts["Created"] = _stamp(tx, task.created_at)
    language = languages.of_task(tx, task, tx.settings)
    facts["The person's language"] = languages.NAMES[language] if language else "that of their own words"
    facts["Your result is read by"] = readers.describe(tx, task, owners)
    facts["Skills to follow"] = ", ".join(task.skills)
    facts["Check that must pass when you finish"] = task.check and clip(task.check, 1000)
    lines += [f"{name}: {value}" for name, value in facts.items() if value]
    if any(run.outcome in (Outcome.COMPLETED, Outcome.CHECK_FAILED) for run in runs.of(tx, task.id)):
        lines.append(_WHOLE_SUMMARY)
    lines += _branch(session, task, is_own=True)
    if task.repository:
        from crewboard.runs import landing_news

        lines.append(landing_news.who_merges(tx, task))
    return lines + code_briefing.facts(session, tx, task)


def _now(tx: Tx, task: Task) -> str:
    """Return the date and time. For a running task that is its run's start, so each reading gives the same text."""
    zone = tx.settings.timezone
    sentences = [f"Now: {zones.in_full(task.moved_at if task.current_run_id else tx.now, zone)}."]
    if zones.is_unknown(zone):
        sentences.append(_ZONE_UNKNOWN)
        if task.kind is TaskKind.CHAT_TURN:
            sentences.append(_ASK_FOR_ZONE)
    return " ".join(sentences)


def _stamp(tx: Tx, at: float) -> str:
    return zones.stamp(at, tx.settings.timezone)


def _sections(session: Session, tx: Tx, task: Task, owners: list[Task]) -> list[Section]:
    thread = _thread(tx, task.id)
    attempts = [run for run in runs.newest(tx, task.id, _MOST_ATTEMPTS + 1) if run.ended_at][:_MOST_ATTEMPTS]
    # What a worker must act on leads the hand-off, and is left out of the lists further down.
    word = _latest([one for one in thread if not one.run_id])
    review = _latest([one for one in thread if one.run_id and one.author == task.reviewer])
    failed_check = [run for run in attempts[:1] if run.outcome is Outcome.CHECK_FAILED]
    earlier = [_comment(tx, one) for one in thread if one not in word + review]
    return [
        *_feedback(tx, word, review, failed_check),
        Section("It could not land", _not_landed(tx, task)),
        Section(_GOAL_NEWS, _goal_news(session, tx, task)),
        Section("Brief", [Item("", task.body)] if task.body.strip() else []),
        Section(_GOAL, [_goal(goal) for goal in owners[-1:]]),
        *_rules(session, task),
        *_scheduled(tx, task),
        Section("The chat that this came from", _chat(session, tx, task)),
        Section(_EARLIER_VERSIONS, _earlier_versions(tx, task)),
        Section("Earlier attempts, newest first", [_attempt(tx, run) for run in attempts if run not in failed_check]),
        Section("Comments, newest first", earlier, comments.count(tx, task.id) - len(thread)),
        _own_files(session, files.of(tx, task.id)),
        _files(session, "Files that came with the goal", task_sources.goal_files(tx, task)),
        _files(session, _EARLIER_FILES, task_sources.earlier_files(tx, task)),
        _files(session, _CHAT_FILES, task_sources.chat_files(tx, task) if _is_own_turn(session, task) else []),
        _part_of(session, tx, task, owners),
        _cards(session, tx, "The work to review", [task.review_of] if task.review_of else []),
        Section("Comments on that work, newest first", _reviewed_thread(tx, task)),
        _cards(session, tx, "Results of the cards that this one depends on", links.parents(tx, task.id)),
        _cards(session, tx, "Your subtasks", task_trees.subtask_ids(tx, task.id, reviews=False)),
    ]


def _latest(thread: list[Comment]) -> list[Comment]:
    """Return the newest comment, and the comments on lines that came with it."""
    return thread[:1] + list(takewhile(lambda one: one.file, thread[1:]))[::-1]


def _feedback(tx: Tx, word: list[Comment], review: list[Comment], failed_check: list[Run]) -> list[Section]:
    """Return a section for each, the newest first."""
    dated = [(one.created_at, Section(LATEST_WORD, _with_lines(tx, word))) for one in word[:1]]
    for one in review[:1]:
        # The run's number makes feedback that repeats the last round's news to a resumed run.
        dated.append((one.created_at, Section(f"Your reviewer's feedback (run {one.run_id})", _with_lines(tx, review))))
    for run in failed_check:
        dated.append((run.ended_at or 0, Section("The check failed", [_attempt(tx, run)])))
    dated.sort(key=lambda pair: pair[0], reverse=True)
    return [section for _, section in dated]


def _not_landed(tx: Tx, task: Task) -> list[Item]:
    if not (task.project or task.review_of):
        return []
    from crewboard.runs import landing_news

    told = landing_news.why_it_is_back(tx, task)
    return [Item(*told)] if told else []


def _with_lines(tx: Tx, said: list[Comment]) -> list[Item]:
    return [_comment(tx, said[0]), *(Item("", one.body) for one in said[1:])]


def _rules(session: Session, task: Task) -> list[Section]:
    found = code_briefing.rules(session, task)
    return [Section(_RULES, [Item(f"{found[0]}, as the base commit has it:", found[1])])] if found else []


def _scheduled(tx: Tx, task: Task) -> list[Section]:
    """Return what scheduled work is told: the previous firing's result, and how to send nothing."""
    if not silence.is_offered(tx, task):
        return []
    sections = [Section("This is scheduled work", [Item(_SILENCE, "")])]
    if previous := firings.previous(tx, task):
        head = f"{previous.id}, finished {_stamp(tx, previous.completed_at or 0)}"
        sections.append(Section(_PREVIOUS, [Item(head, previous.result or "")]))
    return sections


def _goal_news(session: Session, tx: Tx, task: Task) -> list[Item]:
    """Return the news on the tasks that this one is part of. The work that it reviews has sections of its own.

    A chat message that changed the plan is among them, or an older word would outrank the brief that it corrected.
    """
    items = [one for one in news.of_owners(tx, task, MOST_COMMENTS) if one.task_id != task.review_of]
    said = [(one.id, telling.describe(session, tx, task, one)) for one in items]
    said += [(at, (_CHANGED_IN_CHAT, turn.body)) for at, turn in news.from_chat(tx, task, MOST_COMMENTS).items()]
    described = dict.fromkeys(words for _, words in sorted(said, reverse=True))
    return [Item(f"\n{head}", text) for head, text in described]


def _goal(goal: Task) -> Item:
    if goal.body.lstrip().startswith(goal.title.rstrip("…")):  # a chat message's title is its first line
        return Item(f"{goal.id}:", goal.body)
    return Item(f"{goal.id}: {one_line(goal.title, 500)}", goal.body)


def _files(session: Session, title: str, listed: list[File]) -> Section:
    lines = []
    for file in listed:
        note = _REDONE if is_from_earlier_version(file, listed) else ""
        lines.append(f"- {session.file_store / file.key} ({file.kind}, {count(file.size, 'byte')}){note}")
    return Section(title, [Item(line, "") for line in lines])


def _own_files(session: Session, listed: list[File]) -> Section:
    section = _files(session, "Files", listed)
    if any(file.kind == "artifact" for file in listed):
        section.entries.insert(0, Item(_STILL_DELIVERED, ""))
    return section


def _chat(session: Session, tx: Tx, task: Task) -> list[Item]:
    return [Item("", chat_contexts.of(tx, task.id))] if _is_own_turn(session, task) else []


def _is_own_turn(session: Session, task: Task) -> bool:
    """Return whether to show the chat. Another task's worker can ask for a turn's hand-off too, and does not get it."""
    return task.kind is TaskKind.CHAT_TURN and session.run_id in (None, task.current_run_id)


def _earlier_versions(tx: Tx, task: Task) -> list[Item]:
    """Return what was asked and delivered before a reply to a goal. A chat's turn has its chat instead."""
    if not task.follows or task.assignee != ORCHESTRATOR or task.kind is TaskKind.CHAT_TURN:
        return []
    from crewboard.board import goals

    items = []
    for goal in reversed(goals.versions(tx, task)[:-1]):
        changes = [one.body for one in comments.newest(tx, goal.id, MOST_COMMENTS, by_people=True)]
        items.append(Item(f"\n### {goal.id}: the person asked", "\n\n".join([goal.request, *reversed(changes)])))
        if goal.ending is Ending.SUCCEEDED:
            items.append(Item("\nIts result:", goal.result or ""))
    return items


def _branch(session: Session, card: Task, *, is_own: bool = False) -> list[str]:
    if not card.repository:
        return []
    from crewboard.workspaces.git import worktrees

    now = worktrees.state(session.home, session.board, card)
    at_commit = f", at commit {now.commit[:12]}" if now.commit else ""
    lines = [f"Branch: {card.branch_name}{at_commit}"]
    if now.marked:
        lines.append(f"First resolve the merge conflicts marked in: {clip(', '.join(now.marked), 2000)}")
    return lines + now.conventions if is_own else lines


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
        lines += _handed_in(session, tx, source)
    if run and run.metadata:
        lines.append(f"Metadata: {json.dumps(run.metadata, ensure_ascii=False)}")
    if run and run.summary and run.summary not in (card.result or ""):
        lines.append(run.summary)
    lines.append(card.result or card.block_reason or "")
    state = {Ending.SUCCEEDED: "", Ending.CANCELLED: " (cancelled)", None: f" ({card.status})"}[card.ending]
    return Item(f"\n### {card.id}: {one_line(card.title, 60)}{state}", "\n".join(filter(None, lines)))


def _handed_in(session: Session, tx: Tx, card: Task) -> list[str]:
    listed = files.of(tx, card.id)
    last = runs.last_completed(tx, card.id) if listed else None
    lines = []
    for file in listed:
        is_older = last and file.run_id != last.id and file.created_at < last.started_at
        note = _REDONE if is_older and file.kind != "attachment" else ""
        lines.append(f"File: {session.file_store / file.key}{note}")
    return lines


def _workspace(session: Session, tx: Tx, card: Task) -> str:
    folder = folders.location(session.home, tx.board, card)
    if tx.settings.files_url and not folder.is_dir():
        host = next((run.host for run in reversed(runs.of(tx, card.id)) if run.host), None)
        return f"Workspace: not on this host (it was {card.workspace_path} on {host or 'another'})"
    return f"Workspace: {folder}"


def _part_of(session: Session, tx: Tx, task: Task, owners: list[Task]) -> Section:
    """Return the card that this one is part of. Of work to review, other sections have all but a subtask's brief."""
    if task.review_of:
        return Section("The brief of the work to review", [_goal(owner) for owner in owners[:1] if owner.part_of])
    return Section("Part of", [_owner(session, tx, owner) for owner in owners[:1]])


def _owner(session: Session, tx: Tx, owner: Task) -> Item:
    summary = next((run.summary for run in runs.newest(tx, owner.id, 1)), None)
    workspace = owner.workspace_path and _workspace(session, tx, owner)
    brief = owner.part_of and owner.body  # the goal's has a section of its own
    return Item(f"{owner.id}: {one_line(owner.title)}", "\n".join(filter(None, [workspace, brief, summary])))


def _attempt(tx: Tx, run: Run) -> Item:
    head = f"\n### Run {run.id}: {run.outcome}, {_stamp(tx, run.ended_at or run.started_at)}"
    return Item(head, "\n".join(filter(None, [run.summary, run.error])))


def _thread(tx: Tx, task_id: str) -> list[Comment]:
    """Return the latest comments, newest first. Those of workers cannot crowd out those of people."""
    said = [one for people in (True, False) for one in comments.newest(tx, task_id, MOST_COMMENTS, by_people=people)]
    return sorted(said, key=lambda one: -one.id)


def _reviewed_thread(tx: Tx, task: Task) -> list[Item]:
    """Return the comments on the work to review, and among them the questions that they answer."""
    if not task.review_of:
        return []
    dated = [(one.created_at, _comment(tx, one)) for one in _thread(tx, task.review_of)]
    for run in reversed(runs.of(tx, task.review_of)):
        if run.outcome is Outcome.BLOCKED and run.ended_at and run.summary:
            dated.append((run.ended_at, Item(f"\n{_stamp(tx, run.ended_at)}, its worker stopped to ask:", run.summary)))
    dated.sort(key=lambda pair: pair[0], reverse=True)
    return [item for _, item in dated]


def _comment(tx: Tx, comment: Comment) -> Item:
    who = "a worker" if comment.run_id else "a person"
    return Item(f"\n{_stamp(tx, comment.created_at)}, {one_line(comment.author, 40)} ({who}):", comment.body)


def _nested(section: Section) -> Section:
    """Return the section with the Markdown headings of its entries' texts put below the entries' own."""

    def lowered(found: re.Match[str]) -> str:
        marks = found[2]
        return "#" * min(len(marks) + 3, 6) if marks else found[0]

    entries = [Item(head, _FENCE_OR_HEADING.sub(lowered, text) if head else text) for head, text in section.entries]
    return section._replace(entries=entries)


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
