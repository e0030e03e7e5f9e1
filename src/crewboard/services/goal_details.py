"""What the dashboard shows of goals: their list, and one goal's result, plan and conversation."""

from collections import defaultdict
from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import comments, files, goals, runs, spending, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.board.landings import Landing
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Delivery, File, Task
from crewboard.domain.spend import Spend, together
from crewboard.domain.states import Ending
from crewboard.services import needs, result_files
from crewboard.services.explanations import Explainer
from crewboard.services.tree_progress import Row

PAGE = 30
MOST_STEPS = 100
_MOST_SAID = 30  # of each version's comments, and of its runs


@dataclass
class Summary:
    first: Task
    latest: Task
    version: int
    progress: tuple[int, int]
    spend: Spend  # of all its versions
    needs_person: bool


def listing(session: Session, offset: int) -> list[Summary]:
    """Return a page of goals, and one more if there is another page."""
    with session.read() as tx:
        return [_summary(session, tx, goals.versions(tx, goal)) for goal in goals.newest(tx, PAGE + 1, offset)]


def _summary(session: Session, tx: Tx, versions: list[Task]) -> Summary:
    latest = versions[-1]
    return Summary(
        first=versions[0],
        latest=latest,
        version=len(versions),
        progress=task_trees.progress(tx, latest.id),
        spend=together([spending.of_tree(tx, goal.id) for goal in versions]),
        needs_person=not latest.ending and bool(needs.on_board(tx, session.actor, latest.id)),
    )


@dataclass
class Said:
    at: float
    author: str
    text: str
    by_person: bool
    delivery: Delivery | None = None


@dataclass
class Version:
    number: int
    goal: Task
    attachments: list[File]
    said: list[Said]  # oldest first, beginning with the request
    files: list[File]  # those of its result


@dataclass
class GoalDetails:
    summary: Summary
    versions: list[Version]
    delivered: Version | None  # the latest that has succeeded
    plan: list[Row]  # of the latest version
    needs: list[needs.Need]
    landed: list[tuple[Task, Landing]]
    unmerged: list[Reason]


def details(session: Session, task_id: str) -> GoalDetails:
    """Return the goal that a task is a version of, or is part of."""
    with session.read() as tx:
        latest = goals.latest(tx, session.card(tx, task_id))
        roots = goals.versions(tx, latest)
        versions = [_version(session, tx, number, goal) for number, goal in enumerate(roots, 1)]
        landed = [landing for goal in reversed(roots) for landing in goals.landed(tx, goal, MOST_STEPS)]
        found = GoalDetails(
            summary=_summary(session, tx, roots),
            versions=versions,
            delivered=next((one for one in reversed(versions) if one.goal.ending is Ending.SUCCEEDED), None),
            plan=_plan(tx, latest),
            needs=needs.on_board(tx, session.actor, latest.id),
            landed=[(tasks.get(tx, landing.task_id), landing) for landing in landed[:MOST_STEPS]],
            unmerged=[place for place in result_files.code(tx, latest) if place.code is not Code.LANDED],
        )
    Explainer(session)([row.task for row in found.plan])
    return found


def _version(session: Session, tx: Tx, number: int, goal: Task) -> Version:
    said = [
        Said(one.created_at, one.author, one.body, True, one.delivery)
        for one in comments.newest(tx, goal.id, _MOST_SAID, by_people=True)
    ]
    result = goal.result if goal.ending is Ending.SUCCEEDED else None
    for run in runs.newest(tx, goal.id, _MOST_SAID):
        if run.ended_at and run.summary and run.summary != result:
            said.append(Said(run.ended_at, goal.assignee or "", run.summary, False))
    request = Said(goal.created_at, goal.created_by, goal.request, True)
    said.sort(key=lambda one: one.at)
    delivered = result_files.artifacts(session, tx, goal, tx.now) if goal.ending is Ending.SUCCEEDED else []
    return Version(number, goal, files.attachments(tx, goal.id), [request, *said], delivered)


def _plan(tx: Tx, goal: Task) -> list[Row]:
    """Return the goal, and then each of its first steps above that step's own."""
    subtasks = defaultdict(list)
    for step in goals.steps(tx, goal, MOST_STEPS):
        subtasks[step.part_of].append(step)
    rows = []
    stack = [goal]
    while stack:
        task = stack.pop()
        run = runs.current(tx, task)
        rows.append(Row(task, task.depth, spending.of_card(tx, task.id), run.step if run else None))
        stack += reversed(subtasks[task.id])
    return rows
