"""Verbs about how tasks depend on each other."""

from typing import Annotated

from crewboard.access.session import Session
from crewboard.board import links, runs, task_trees, transitions
from crewboard.calls.parameters import TaskId, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, RenderFlag, Section
from crewboard.domain.errors import Conflict, Forbidden
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import Ending, Outcome
from crewboard.domain.text import phrase
from crewboard.rendering import graphs
from crewboard.rendering import tasks as task_text
from crewboard.services import task_graph
from crewboard.services.task_graph import Graph

ParentId = Annotated[str, Traits("PARENT")]
ChildId = Annotated[str, Traits("CHILD")]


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
            return task_graph.around(tx, session.card(tx, task_id).id)
        return task_graph.of_board(tx)


@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=Section.CREATE,
    render=task_text.done(phrase("Linked")),
    tool=AsTool(["parent_id", "child_id"]),
    editor=AsTool(["parent_id", "child_id"]),
)
def link(session: Session, parent_id: ParentId, child_id: ChildId) -> Task:
    """Make a card wait for another, and be handed its result.

    Args:
        parent_id: The card that goes first.
        child_id: The card that waits.
    """
    with session.write() as tx:
        parent = session.card(tx, parent_id)
        child = session.card(tx, child_id)
        by = session.actor_name(tx)
        own = session.own_card(tx)
        if own and child.part_of != own.id:
            raise Forbidden("The child must be a card that you created. To wait for your subtasks, use kanban_wait.")
        if links.exists(tx, parent.id, child.id) or parent.id in {owner.id for owner in task_trees.owners(tx, child)}:
            return child
        if child.ending:
            raise Conflict(
                phrase(
                    "{task} has ended, so it cannot wait for anything. `kanban retry {task}` reopens it.", task=child.id
                )
            )
        links.add_later(tx, parent, child, by, session.run_id)
        if links.satisfied(tx, child):
            transitions.reconsider(tx, child)
        elif parent.ending is not Ending.SUCCEEDED:
            person = None if own else by  # only a person resets the count of runs
            runs.stop(tx, child, Verdict(Outcome.RECLAIMED, error=f"It now waits for {parent.id}.", by=person))
            transitions.reconsider(tx, child)
    return session.fresh([child])[0]


@verb(
    permission=Permission.WORK,
    section=Section.CREATE,
    render=task_text.done(phrase("Unlinked")),
    editor=AsTool(["parent_id", "child_id"]),
    warns_if_unattended=True,
)
def unlink(session: Session, parent_id: ParentId, child_id: ChildId) -> Task:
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
