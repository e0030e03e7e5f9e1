"""Holding an approval to the work that was shown: its result, artifacts, commits and files."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import events, hosts, notices, runs, shown_work, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.board.shown_work import ARTIFACTS, Listing, Work
from crewboard.domain.errors import Conflict, StorageError
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Task
from crewboard.domain.states import Status, WorkspaceKind
from crewboard.domain.text import one_line
from crewboard.services import reviewers, worktree_saves
from crewboard.workspaces import file_stamps, folders
from crewboard.workspaces.file_stamps import Summary
from crewboard.workspaces.git import branches, worktrees

LISTED_AT_ONCE = 1000  # files and folders of a workspace that a transaction may wait for
_NO_FILES = Listing("0", 0, 0)


class WorkChanged(Conflict):
    """An approval was given for work that has changed since it was shown."""


@dataclass
class OnDisk:
    """The part of a card's work that is outside the database, as far as this host can see it."""

    commits: dict[str, str] = field(default_factory=dict)
    files: dict[str, Summary] = field(default_factory=dict)
    unlisted: dict[str, Path] = field(default_factory=dict)  # workspaces too large to list in a transaction
    submitted: Work | None = None  # for a card that release 0.1 put in review, which has no record of its work
    hosts: set[str] = field(default_factory=set)  # in a fleet, those that must compare a workspace of theirs
    compared_on: set[str] = field(default_factory=set)

    @property
    def next_host(self) -> str | None:
        """A host that has yet to compare its part of the work."""
        return min(self.hosts - self.compared_on, default=None)


def note_submitted(session: Session, tx: Tx) -> None:
    """Record the work of the cards that this transaction put in review, and ask people for those that are theirs."""
    for task in tasks.several(tx, list(dict.fromkeys(tx.submitted))):
        if task.status is Status.REVIEW:
            on_disk = _as_saved(session, tx, task)
            work = _updated(tx, task, Work(), on_disk)
            for place, folder in on_disk.unlisted.items():
                work.listings[place] = Listing("", 0, time.time_ns())
                tx.after_commit.append(partial(_list_submitted, session, task.id, place, folder, work.listings[place]))
            shown_work.put(tx, task.id, work)
            if not task.review_id:
                notices.ask_for_review(tx, task, reviewers.chats(session, task))


def _list_submitted(session: Session, task_id: str, place: str, folder: Path, awaited: Listing) -> None:
    """List a large workspace that has just been submitted. If it stays unlisted, the first approval is refused."""
    summary = file_stamps.of_folder(folder)
    if summary.written_after(awaited.newest):
        return
    with suppress(StorageError), session.unfenced() as tx:
        work = shown_work.get(tx, task_id)
        if work and work.listings.get(place) == awaited:
            work.listings[place] = _listing(summary)
            shown_work.put(tx, task_id, work)


def look(session: Session, task: Task) -> OnDisk:
    """Return the work of a card in review as it is now. It runs git, so call it outside a transaction.

    What a person has edited in a worktree is committed first: its diff shows that as part of the work.
    """
    if task.status is not Status.REVIEW:
        return OnDisk()
    with session.read() as tx:
        cards = _cards_here(session, tx, task)
        keys = shown_work.artifact_keys(tx, task)
        submitted = None if shown_work.get(tx, task.id) else _updated(tx, task, Work(), _as_saved(session, tx, task))
        holders = _hosts_with_work(tx, task) if session.in_fleet else set()
    has_worktree_here = task in cards and task.repository and Path(task.repository).is_dir()
    if has_worktree_here and not session.actor.is_run:
        worktree_saves.save(session, task)

    def tip(card: Task) -> str:
        """A subtask's branch is gone once it has landed."""
        saved = worktrees.state(session.home, session.board, card).commit if card.project and card.ending else ""
        return branches.branch_tip(card) or saved

    on_disk = _on_disk(session, task, cards, keys, tip)
    on_disk.files |= {place: file_stamps.of_folder(folder) for place, folder in on_disk.unlisted.items()}
    if submitted:
        submitted.listings = {place: _listing(summary) for place, summary in on_disk.files.items()}
    on_disk.submitted = submitted
    if holders:
        on_disk.hosts = holders
        on_disk.compared_on = {session.home.host}
    return on_disk


def note_shown(session: Session, task: Task, viewer_id: str) -> None:
    """Record that a reviewer is about to be given the work. What only another host can see is as last recorded."""
    on_disk = look(session, task)
    with session.write() as tx:
        shown_work.put(tx, viewer_id, _updated(tx, task, shown_work.get(tx, task.id) or Work(), on_disk))


def changes(session: Session, tx: Tx, task: Task, viewer_id: str, on_disk: OnDisk, *, saw_board: bool) -> str | None:
    """Say how the work differs from what the viewer was shown, if it does. From here on they are held to the new.

    `saw_board` means that a state token has proved that they saw the present result and artifacts.
    """
    shown = shown_work.get(tx, viewer_id) or shown_work.get(tx, task.id) or on_disk.submitted or Work()
    if saw_board:
        shown = shown_work.with_board(tx, task, shown)
    now = _updated(tx, task, shown, on_disk)
    differences = session.current.mask("; ".join(_differences(task, shown, now, on_disk)))
    if differences:
        now.revision += 1
    shown_work.put(tx, viewer_id, now)
    if not differences:
        return None
    events.record(tx, task.id, EventKind.WORK_CHANGED, session.run_id, changes=differences)
    return f"{task.id} was not approved, because its work has changed since it was shown: {differences}."


def require_unchanged(session: Session, task: Task, viewer_id: str) -> None:
    """Refuse, naming the changes, unless the work is as the viewer was last shown it."""
    on_disk = look(session, task)
    if on_disk.next_host and not session.actor.is_run:
        raise Conflict(f"Only {on_disk.next_host} can see the work of {task.id}. Use approve, which has it compared.")
    with session.write() as tx:
        changed = changes(session, tx, tasks.get(tx, task.id), viewer_id, on_disk, saw_board=False)
    if changed:
        raise WorkChanged(f"{changed} Look at it as it is now, then decide.")


def _as_saved(session: Session, tx: Tx, task: Task) -> OnDisk:
    """Return the work with the commits that its runs saved, which are known without git."""

    def saved(card: Task) -> str:
        return worktrees.state(session.home, session.board, card).commit

    return _on_disk(session, task, _cards_here(session, tx, task), shown_work.artifact_keys(tx, task), saved)


def _on_disk(
    session: Session, task: Task, cards: list[Task], keys: list[str], commit_of: Callable[[Task], str]
) -> OnDisk:
    found = OnDisk()
    if not session.in_fleet:  # there each host has a copy of its own, or none
        found.files[ARTIFACTS] = file_stamps.of_files(session.file_store, keys)
    walked: set[Path] = set()
    for card in cards:
        folder = folders.location(session.home, session.board, card)
        if card.repository and card.branch_name:
            found.commits[card.branch_name] = commit_of(card) if Path(card.repository).is_dir() else ""
        elif folder not in walked and (card is task or card.workspace_kind is WorkspaceKind.DIR):
            walked.add(folder)
            if file_stamps.has_more_than(folder, LISTED_AT_ONCE):
                found.unlisted[card.id] = folder
            else:
                found.files[card.id] = file_stamps.of_folder(folder)
    return found


def _cards_here(session: Session, tx: Tx, task: Task) -> list[Task]:
    """Return the cards that deliver the work and have a workspace on this host."""
    return [card for card in task_trees.deliverers(tx, task) if card.workspace_path and _is_here(session, tx, card)]


def _hosts_with_work(tx: Tx, task: Task) -> set[str]:
    """Return the hosts that must compare a workspace. A subtask's may have been removed.

    A scratch folder's host is not waited for while it is down, if the shared store has the files.
    """
    known = hosts.known(tx)
    cards = [card for card in task_trees.deliverers(tx, task) if card.workspace_path]
    tied_to = {card.host for card in cards if card.host and card.workspace_kind is not WorkspaceKind.SCRATCH}
    holders = tied_to & {task.host, *(host.name for host in known)}
    if task.workspace_kind is WorkspaceKind.SCRATCH and task.workspace_path:
        is_shared = bool(_snapshot(tx, task))
        awaited = {host.name for host in known if host.state != "down" or not is_shared}
        holders |= awaited & {_host_of(tx, task)}
    return holders


def _is_here(session: Session, tx: Tx, card: Task) -> bool:
    return not session.in_fleet or session.home.host == _host_of(tx, card)


def _host_of(tx: Tx, card: Task) -> str | None:
    return card.host or next((run.host for run in runs.newest(tx, card.id, 1)), None)


def _snapshot(tx: Tx, task: Task) -> int:
    """Return the run whose copy of the scratch folder other hosts get, or 0. A stored copy never changes."""
    if task.workspace_kind is not WorkspaceKind.SCRATCH:
        return 0
    return max((run.id for run in runs.with_snapshot(tx, task.id)), default=0)


def _updated(tx: Tx, task: Task, work: Work, on_disk: OnDisk) -> Work:
    now = shown_work.with_board(tx, task, work)
    now.snapshot = _snapshot(tx, task)
    now.commits = work.commits | on_disk.commits
    now.listings = work.listings | {place: _listing(summary) for place, summary in on_disk.files.items()}
    return now


def _listing(summary: Summary) -> Listing:
    return Listing(summary.digest, summary.files, max((stamp.modified for stamp in summary.latest), default=0))


def _differences(task: Task, shown: Work, now: Work, on_disk: OnDisk) -> list[str]:
    found = []
    if now.result != shown.result:
        found.append(f'the result is now "{one_line(task.result or "", 500)}"')
    if now.artifacts != shown.artifacts:
        found.append(f"the artifacts are now {_names([Path(key).name for key in now.artifacts]) or 'none'}")
    for branch, commit in now.commits.items():
        before = shown.commits.get(branch, "")
        if commit != before:
            found.append(f"{branch} went from {before[:10] or 'no commit'} to {commit[:10] or 'no commit'}")
    if now.snapshot != shown.snapshot and task.id not in on_disk.files:
        found.append(f"files of its workspace were changed by hand (`kanban context {task.id}` fetches them)")
    for place, summary in on_disk.files.items():
        listed = shown.listings.get(place, _NO_FILES)
        if now.listings[place] == listed:
            continue
        if written := summary.written_after(listed.newest):
            found.append(f"{_names(written)} changed")
        elif listed.digest:
            found.append("files were added, removed or replaced")
        else:
            found.append(f"the files of {place} had not all been listed yet, so they may differ")
    return found


def _names(names: list[str]) -> str:
    """A file's name need not be valid UTF-8, and a stored message must."""
    return one_line(", ".join(names).encode(errors="replace").decode(), 500)
