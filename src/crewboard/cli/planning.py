"""`kanban specify` and `kanban decompose`: watching the planning tasks, and showing what they made."""

from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.cli import run
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.rendering.graphs import tree
from crewboard.rendering.style import PLAIN
from crewboard.rendering.tasks import changed
from crewboard.rendering.terminal import tell
from crewboard.verbs import links, progress
from crewboard.verbs.goals import Planned


@dataclass
class PlanningResult:
    """The tasks that planning changed or made."""

    tasks: list[Task]
    message: str

    def __str__(self) -> str:
        return self.message


def wait_for_specifications(session: Session, planned: Planned) -> PlanningResult:
    tell(*planned.notes)
    if not planned.tasks:
        return PlanningResult([], str(planned))
    ideas = []
    for task in run.watch(session, planned.tasks):
        idea = progress.subject_of(session, task.id)
        if not idea:
            continue
        if idea.status is Status.TRIAGE:
            raise Conflict(
                f"{idea.id} is still in triage: no specification was handed over. See `kanban show {task.id}`."
            )
        ideas.append(idea)
    return PlanningResult(ideas, "\n".join(changed("Specified", ideas, PLAIN)) or str(planned))


def wait_for_subtasks(session: Session, planned: Planned) -> PlanningResult:
    """Return the graphs once they are made. With no gateway to run them, this command runs them first."""
    tell(*planned.notes)
    if not planned.tasks:
        return PlanningResult([], str(planned))
    graphs = [links.graph(session, root.id) for root in run.watch(session, planned.tasks, until_planned=True)]
    made = {task.id: task for graph in graphs for task in graph.tasks}
    return PlanningResult(list(made.values()), "\n".join(line for graph in graphs for line in tree(graph, PLAIN)))
