"""Approved work on its way to a project's base: what is to land, why it waits, and where it went.

Nothing here depends on how work is landed. `landing_outcomes.py` ends a wait, and `merge_queue.py` is one way to land.
"""

import shlex
from dataclasses import dataclass, field
from enum import StrEnum, auto

from crewboard.board import hosts, pausing, projects, task_trees
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain import reasons
from crewboard.domain.projects import Land
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import Ending


class Stage(StrEnum):
    WAITING = auto()  # that counts only while its task is in `todo` and awaits it
    SENT_BACK = auto()
    LANDED = auto()


@dataclass(slots=True)
class Landing:
    """A task's latest attempt to land."""

    task_id: str
    project: str
    stage: Stage = Stage.WAITING
    ticket: int = 0  # counts its attempts, so that what was found of one is never applied to the next
    since: float = 0
    commits: dict[str, str] = field(default_factory=dict)  # by branch. For one left out, what its last run saved
    rounds: int = 0  # times that it was sent back since a person was last asked
    facts: str | None = None  # why it was last sent back
    earlier: list[str] = field(default_factory=list)  # the commits that were sent back then
    held: Reason | None = None  # what stops it, through no fault of its own
    held_on: str | None = None  # a digest of the things whose change would end that
    told: str | None = None  # the code of the last hold that people were told of
    look_at: float = 0  # when it is next tried
    base: str | None = None  # the branch that it landed on
    landed_as: str | None = None  # the commit that the base moved to

    @property
    def has_landed(self) -> bool:
        return self.stage is Stage.LANDED


LANDINGS = Table("landings", Landing, held=reasons.load)


def get(tx: Tx, task_id: str) -> Landing | None:
    return LANDINGS.first(tx, "WHERE task_id = ?", task_id)


def sent_back(tx: Tx, task_id: str) -> Landing | None:
    landing = get(tx, task_id)
    return landing if landing and landing.stage is Stage.SENT_BACK else None


def put(tx: Tx, landing: Landing) -> None:
    forget(tx, landing.task_id)
    LANDINGS.add(tx, landing)
    tx.changed = True


def forget(tx: Tx, task_id: str) -> None:
    tx.rows("DELETE FROM landings WHERE task_id = ?", task_id)


def carried(tx: Tx, task: Task) -> list[Task]:
    """Return the task and its finished subtasks in the same repository, whose work lands with its own."""
    cards = [task]
    for card in cards:
        cards += [one for one in task_trees.subtasks(tx, card.id) if one.ending is Ending.SUCCEEDED]
    return [card for card in cards if card.repository == task.repository]


def is_carried(tx: Tx, task: Task) -> bool:
    """Return whether it builds on an owner's unfinished work, which must not land before it is approved."""
    return any(owner.repository == task.repository and not owner.ending for owner in task_trees.owners(tx, task))


def is_needed(tx: Tx, task: Task) -> bool:
    """Return whether the task has work that must land before it succeeds."""
    project = projects.of(tx, task)
    if not project or project.land is Land.BRANCH or not task.repository or is_carried(tx, task):
        return False
    return any(card.workspace_path for card in carried(tx, task))


def enter(tx: Tx, task: Task, commits: dict[str, str]) -> None:
    """Begin an attempt to land these commits."""
    assert task.project
    new = Landing(task.id, task.project, since=tx.now, commits=commits)
    if last := get(tx, task.id):
        new.ticket = last.ticket + 1
        if not last.has_landed:
            new.rounds = last.rounds
            new.facts = last.facts
            new.earlier = last.earlier
    put(tx, new)


def wait(tx: Tx, task: Task, *, is_dispatched: bool) -> Reason:
    """Return why the task has not landed yet."""
    project = projects.of(tx, task)
    landing = get(tx, task.id)
    assert project and landing
    if paused := pausing.cause(tx):
        return Reason(Code.BOARD_PAUSED, reason=paused)
    if any(host.name == project.host and host.state == "down" for host in hosts.known(tx)):
        return Reason(Code.LANDING_HOST_DOWN, base=project.base, host=project.host)
    if landing.held and landing.held.code is Code.IN_PULL_REQUEST:
        return landing.held
    if landing.held:
        return Reason(Code.LANDING_HELD, base=project.base, reason=landing.held)
    if not is_dispatched:
        return Reason(Code.LANDING_HELD, base=project.base, reason=Reason(Code.NO_GATEWAY))
    return Reason(Code.LANDING, base=project.base)


def whereabouts(tx: Tx, task: Task) -> list[Reason]:
    """Say where the code of a finished task and its last subtasks is: on the base, or only on a branch."""
    found: list[Reason] = []
    has_landed = set()
    for card in task_trees.deliverers(tx, task):
        landing = get(tx, card.id)
        if landing and landing.has_landed:
            found.append(Reason(Code.LANDED, base=landing.base, commit=(landing.landed_as or "")[:12]))
            has_landed.add(card.repository)
        elif card.ending is Ending.SUCCEEDED and card.repository not in has_landed and _is_left_on_branch(tx, card):
            found.append(Reason(Code.NOT_MERGED, branch=card.branch_name, command=merge_command(card)))
    return list({str(reason): reason for reason in found}.values())


def merge_command(task: Task) -> str:
    return shlex.join(["git", "-C", task.repository or "", "merge", task.branch_name or ""])


def _is_left_on_branch(tx: Tx, task: Task) -> bool:
    if not (task.repository and task.workspace_path):
        return False
    owners = [owner for owner in task_trees.owners(tx, task) if owner.repository == task.repository]
    return not any(is_needed(tx, owner) for owner in owners)
