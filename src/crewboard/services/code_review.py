"""What a person needs to review a card's code: its changes, the last round, and where the code goes next."""

from dataclasses import dataclass
from enum import StrEnum, auto

from crewboard.board import events, landings, projects
from crewboard.board.connection import Tx
from crewboard.board.queries import rounds
from crewboard.domain.records import Comment, Task


class View(StrEnum):
    """Which of a card's changes to show."""

    ALL = auto()
    ROUND = auto()  # since changes were last asked for
    RESOLUTION = auto()  # since it could not land


@dataclass
class Review:
    views: list[View]
    remarks: list[Comment]  # on lines, in the last round
    landing_facts: str | None  # why it could not land
    lands_on: str | None  # the base, if the board lands it
    merge_command: str | None  # if that is left to a person. With neither, it goes with the card that it is part of
    version: int  # changes with each event of its tree


@dataclass
class Changes:
    patch: str
    remarks: list[Comment]  # on lines of the patch's old side


def of(tx: Tx, task: Task) -> Review | None:
    """Return None for a task that has no checkout."""
    if not (task.repository and task.workspace_path):
        return None
    last = rounds.last(tx, task.id)
    landing = landings.sent_back(tx, task.id)
    project = projects.of(tx, task)
    lands_on = project.base if project and landings.is_needed(tx, task) else None
    offered = {View.ALL: True, View.ROUND: last and last.commit, View.RESOLUTION: landing}
    return Review(
        views=[view for view in View if offered[view]],
        remarks=last.remarks if last else [],
        landing_facts=landing.facts if landing else None,
        lands_on=lands_on,
        merge_command=None if lands_on or landings.is_carried(tx, task) else landings.merge_command(task),
        version=events.latest_id_in_tree(tx, task.root_id or task.id),
    )
