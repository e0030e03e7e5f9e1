"""Verbs about how tasks depend on each other."""

from dataclasses import dataclass
from typing import Annotated

from crewboard.access.session import Session
from crewboard.board import links, runs, task_trees, tasks, transitions
from crewboard.calls.parameters import TaskId, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, RenderFlag, Section
from crewboard.domain.errors import Conflict, Forbidden, TooLarge
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import Ending, Outcome
from crewboard.rendering import graphs
from crewboard.rendering import tasks as task_text

_MOST_CARDS = 20_000


@dataclass
class Graph:
    tasks: list[Task]  # oldest first
    links: list[tuple[str, str]]  # parent, child


@verb(
    permission=Permission.READ,
    section=Section.LOOK,
    render=graphs.tree,
    render_flag=RenderFlag("mermaid", "Print it as a Mermaid flowchart.", lambda found, _: graphs.mermaid(found)),
    editor=AsTool(["task_id"]),
)
def graph(session: Session, task_id: TaskId | None = None) -> Graph:
    """Draw how cards depend on each other.

    Args:
        task_id: Only the cards connected to this one. Otherwise, all that are not archived, on a board of up to 20,000.
    """
    with session.read() as tx:
        if task_id:
            ids = [i for ring in links.spread(tx, [session.card(tx, task_id).id], links.RELATED) for i in ring]
        else:
            ids = tasks.matching(tx, tasks.Filter(), "created", _MOST_CARDS + 1, 0)
            if len(ids) > _MOST_CARDS:
                raise TooLarge(f"A whole board is drawn up to {_MOST_CARDS:,} cards. Name a card, to draw its graph.")
        return Graph(sorted(tasks.several(tx, ids), key=lambda task: task.created_at), links.among(tx, ids))


@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=Section.CREATE,
    render=task_text.done("Linked"),
    tool=AsTool(["parent_id", "child_id"]),
    editor=AsTool(["parent_id", "child_id"]),
)
def link(
    session: Session, parent_id: Annotated[str, Traits("PARENT")], child_id: Annotated[str, Traits("CHILD")]
) -> Task:
    """Make a card wait for another, and be handed its result.

    Args:
        parent_id: The card that goes first.
        child_id: The card that waits.
    """
    with session.write() as tx:
        parent, child, by = session.card(tx, parent_id), session.card(tx, child_id), session.actor_name(tx)
        if (own := session.own_card(tx)) and child.part_of != own.id:
            raise Forbidden("The child must be a card that you created. To wait for your subtasks, use kanban_wait.")
        if links.exists(tx, parent.id, child.id) or parent.id in {owner.id for owner in task_trees.owners(tx, child)}:
            return child
        if child.ending:
            raise Conflict(
                f"{child.id} has ended, so it cannot wait for anything. `kanban retry {child.id}` reopens it."
            )
        links.check_count(tx, links.count_parents(tx, child.id) + 1)
        links.refuse_cycle(tx, [parent.id], child.id, [one.id for one in task_trees.held(tx, child.id)])
        links.add(tx, [parent], child, by, session.run_id)
        if links.satisfied(tx, child):
            transitions.reconsider(tx, child)
        elif parent.ending is not Ending.SUCCEEDED:
            runs.stop(tx, child, Verdict(Outcome.RECLAIMED, error=f"It now waits for {parent.id}.", by=by))
            transitions.reconsider(tx, child)
    return session.fresh([child])[0]


@verb(
    permission=Permission.WORK,
    section=Section.CREATE,
    render=task_text.done("Unlinked"),
    editor=AsTool(["parent_id", "child_id"]),
    warns_if_unattended=True,
)
def unlink(
    session: Session, parent_id: Annotated[str, Traits("PARENT")], child_id: Annotated[str, Traits("CHILD")]
) -> Task:
    """Stop a card from waiting for another.

    Args:
        parent_id: The card that was to go first.
        child_id: The card that waits.
    """
    with session.write() as tx:
        child = session.card(tx, child_id)
        links.remove(tx, session.card(tx, parent_id).id, child.id, session.actor_name(tx))
        transitions.reconsider(tx, child)
    return child
