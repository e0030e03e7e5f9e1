"""The files that go with a task's result. A goal's are those of the subtasks that deliver it."""

from crewboard.access.session import Session
from crewboard.board import task_trees
from crewboard.board.connection import Tx
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import File, Task
from crewboard.domain.text import one_line
from crewboard.services import task_files


def artifacts(session: Session, tx: Tx, task: Task, until: float) -> list[File]:
    """Return the artifacts that the task and its last subtasks had handed in by a time."""
    latest = {}
    for deliverer in task_trees.deliverers(tx, task):
        for file in task_files.listing(session, tx, deliverer.id):
            if file.kind == "artifact" and file.created_at <= until:
                latest[file.task_id, file.name] = file
    return list(latest.values())


def with_attachments(session: Session, tx: Tx, task: Task) -> list[File]:
    """Return those artifacts as they are now, and then the task's own attachments."""
    attachments = [file for file in task_files.listing(session, tx, task.id) if file.kind == "attachment"]
    return [*artifacts(session, tx, task, tx.now), *attachments]


def from_subtasks(session: Session, tx: Tx, task: Task) -> list[File]:
    """Return the artifacts that the task's last subtasks have handed in, within its tenant."""
    found: list[File] = []
    for deliverer in task_trees.deliverers(tx, task):
        if deliverer.id != task.id and deliverer.tenant == task.tenant:
            found += task_files.listing(session, tx, deliverer.id)
    return [file for file in found if file.kind == "artifact"]


def listing(session: Session, tx: Tx, task: Task) -> list[File]:
    """Return the task's own files, and then those that its last subtasks handed in."""
    return [*task_files.listing(session, tx, task.id), *from_subtasks(session, tx, task)]


def code(tx: Tx, task: Task) -> list[Reason]:
    """Say where the commits of a task that has ended are."""
    if not (task.ending and (task.repository or task.project)):
        return []
    from crewboard.board import landings  # a plain card is shown without it

    return landings.whereabouts(tx, task)


def code_by_card(tx: Tx, task: Task) -> list[str]:
    """Name each card of the task's tree that has landed, in the order that they did. Then say where the rest is."""
    from crewboard.board import landings

    cards = [task]
    for card in cards:
        cards += task_trees.subtasks(tx, card.id)
    attempts = ((card, landings.get(tx, card.id)) for card in cards if card.project)
    landed = [(card, landing) for card, landing in attempts if landing and landing.has_landed]
    landed.sort(key=lambda pair: (pair[0].completed_at or 0, pair[1].since))
    lines = [
        f"{card.id} landed on {landing.base} as {(landing.landed_as or '')[:12]}: {one_line(card.title, 80)}"
        for card, landing in landed
    ]
    return lines + [str(place) for place in code(tx, task) if place.code is not Code.LANDED]
