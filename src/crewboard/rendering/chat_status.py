"""How the board or a goal stands, as one message for a chat."""

from collections.abc import Sequence

from crewboard.domain.records import Task
from crewboard.domain.states import DROPPED, Ending, Status
from crewboard.domain.text import Phrase, joined, one_line, phrase
from crewboard.rendering.tasks import state

_TITLE_CHARS = 50
_STEPS = 8  # with their titles, these fit the smallest message of any platform


def of_board(unfinished: Sequence[Task], total: int, finished: Sequence[Task]) -> Phrase:
    """List the unfinished tasks, of which there are `total`, and the latest finished ones."""
    lines = [phrase("Unfinished cards: {number}", number=total), *map(_card, unfinished)]
    if total > len(unfinished):
        lines.append(phrase("… and {number} more", number=total - len(unfinished)))
    if finished:
        lines += [phrase("Finished lately:"), *map(_card, finished)]
    return joined("\n", lines)


def _card(task: Task) -> Phrase:
    tenant = f"[{one_line(task.tenant, _TITLE_CHARS)}]" if task.tenant else ""
    name = joined(" ", ["•", task.id, tenant, one_line(task.title, _TITLE_CHARS)])
    return joined(" · ", [name, state(task), task.waiting_cause])


def of_goal(goal: Task, steps: Sequence[Task]) -> Phrase:
    """Say how many of a goal's steps are done, and how the others stand."""
    counted = [step for step in steps if step.ending not in DROPPED]
    left = [step for step in counted if step.ending is not Ending.SUCCEEDED]
    left.sort(key=lambda step: step.status in (Status.TODO, Status.READY))
    tally = phrase("Steps done: {done} of {total}", done=len(counted) - len(left), total=len(counted))
    is_under_way = goal.status in (Status.TODO, Status.READY)  # it waits for its steps
    lines = [
        f"{one_line(goal.title, _TITLE_CHARS)} ({goal.id})",
        tally if is_under_way else joined(" · ", [tally, state(goal)]),
    ]
    if not goal.ending:
        lines += [joined(" · ", [f"• {one_line(step.title, _TITLE_CHARS)}", state(step)]) for step in left[:_STEPS]]
        if len(left) > _STEPS:
            lines.append(phrase("… and {number} more", number=len(left) - _STEPS))
    return joined("\n", lines)
