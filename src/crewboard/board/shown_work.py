"""The work of a task in review, as it was submitted or last shown. An approval is held to it."""

import json
from dataclasses import asdict, dataclass, field, replace
from hashlib import sha256
from typing import NamedTuple

from crewboard.board import events, files, task_trees
from crewboard.board.connection import Tx
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Task
from crewboard.domain.text import count_files, joined, one_line, phrase

ARTIFACTS = "artifacts"  # in place of a task's id: the artifacts' copies in the file store


class Listing(NamedTuple):
    """Some files, by a digest of their names, sizes and times."""

    digest: str  # empty while they have yet to be listed
    files: int
    newest: int  # in nanoseconds; until they are listed, when they were submitted


@dataclass
class Work:
    result: str = ""  # a digest
    artifacts: list[str] = field(default_factory=list)  # keys in the file store
    commits: dict[str, str] = field(default_factory=dict)  # by branch
    listings: dict[str, Listing] = field(default_factory=dict)  # by the task whose workspace it is
    snapshot: int = 0  # the run whose copy of the scratch folder is the latest in the shared store
    revision: int = 0  # how often it was found to have changed

    @property
    def version(self) -> str:
        """What tells it from the work as shown at another time. It stays the same when a large folder is listed."""
        return digest(replace(self, listings={}))

    def __str__(self) -> str:
        """One line. It can be translated, unless it had to be cut."""
        parts: list[str] = [
            phrase("commit {commit} on {branch}", commit=commit[:10], branch=branch)
            for branch, commit in self.commits.items()
            if commit
        ]
        parts += [key.rpartition("/")[2] for key in self.artifacts]
        for place, listing in self.listings.items():
            if (listing.files or not listing.digest) and place != ARTIFACTS:
                some = count_files(listing.files) if listing.digest else phrase("the files")
                parts.append(phrase("{files} in the workspace of {task}", files=some, task=place))
        whole = joined(", ", parts)
        line = one_line(whole, 1000)
        return whole if line == whole else line


class PassedOn(NamedTuple):
    """An approval that waits for a host to compare the work that only it can see."""

    by: str
    state: str  # the token of what was shown
    compared_on: list[str]  # the hosts that have found their part unchanged


def digest(*facts: object) -> str:
    return sha256(json.dumps(facts, sort_keys=True, default=asdict).encode()).hexdigest()[:12]


def get(tx: Tx, viewer_id: str) -> Work | None:
    """Return what was shown. `viewer_id` is the task in review for people, and its own task for a reviewing profile."""
    rows = tx.rows("SELECT work FROM shown_work WHERE task_id = ?", viewer_id)
    if not rows:
        return None
    work = Work(**json.loads(rows[0][0]))
    work.listings = {place: Listing(*listing) for place, listing in work.listings.items()}
    return work


def put(tx: Tx, viewer_id: str, work: Work) -> None:
    sql = """INSERT INTO shown_work (task_id, work) VALUES (?, ?)
             ON CONFLICT (task_id) DO UPDATE SET work = excluded.work"""
    tx.rows(sql, viewer_id, json.dumps(asdict(work)))


def pass_on(tx: Tx, task_id: str, host: str, approval: PassedOn) -> None:
    sql = "UPDATE shown_work SET approval_host = ?, approval = ? WHERE task_id = ?"
    tx.rows(sql, host, json.dumps(approval), task_id)
    tx.changed = True


def passed_to(tx: Tx, host: str) -> dict[str, PassedOn]:
    """Return the approvals that wait for the host, by task."""
    rows = tx.rows("SELECT task_id, approval FROM shown_work WHERE approval_host = ?", host)
    return {task_id: PassedOn(*json.loads(approval)) for task_id, approval in rows}


def take_passed(tx: Tx, task_id: str, approval: PassedOn) -> bool:
    """End the approval's wait. Return False if another has replaced it."""
    sql = "UPDATE shown_work SET approval_host = NULL, approval = NULL WHERE task_id = ? AND approval = ? RETURNING 1"
    return bool(tx.rows(sql, task_id, json.dumps(approval)))


def artifact_keys(tx: Tx, task: Task) -> list[str]:
    delivered = [file for card in task_trees.deliverers(tx, task) for file in files.of(tx, card.id)]
    return [file.key for file in delivered if file.kind == "artifact"]


def with_board(tx: Tx, task: Task, work: Work) -> Work:
    """Return the work with the result and artifacts that the board has now."""
    return replace(work, result=digest(task.result), artifacts=artifact_keys(tx, task))


def record_send_back(tx: Tx, task: Task, by: str, viewer_id: str, run_id: int | None = None) -> None:
    """Record that changes were asked for, with the commit that the next round is compared with."""
    work = get(tx, viewer_id) or Work()
    commit = work.commits.get(task.branch_name or "") or None
    events.record(tx, task.id, EventKind.CHANGES_REQUESTED, run_id, by=by, commit=commit)


def record_approval(tx: Tx, task: Task, by: str, viewer_id: str, run_id: int | None = None) -> None:
    work = get(tx, viewer_id) or Work()
    put(tx, task.id, work)  # what lands is what this viewer saw
    commits = list(work.commits.values()) or None
    events.record(
        tx, task.id, EventKind.APPROVED, run_id, by=by, work=str(work) or None, commits=commits, digest=digest(work)
    )
