"""Adding a step to a goal that is under way or done."""

from collections.abc import Sequence

from crewboard.access import goal_authority
from crewboard.access.session import Session
from crewboard.board import budgets, links, rework, task_trees, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.domain.errors import Conflict, Forbidden
from crewboard.domain.records import Task
from crewboard.domain.states import DROPPED
from crewboard.services import option_bounds, task_creation
from crewboard.services.task_spec import TaskSpec, fill_from_project, fill_workspace_defaults


def add(session: Session, goal_id: str, spec: TaskSpec, needed_by: Sequence[str]) -> Task:
    """Store the step as part of the goal, within the tree's limits, and redo what must take it in."""
    step = spec.task
    with session.write() as tx:
        own = session.card(tx, None)
        goal = session.card(tx, goal_id)
        _require_open(session, tx, own, goal)
        option_bounds.permitted_assignee(session, own, step)
        if limit := budgets.take_card(tx, goal):
            raise Forbidden(f"{limit} Only a person may go past that. Say so in your summary.")
        task_creation.inherit(goal, step)
        step.id = tasks.new_id(tx)
        step.created_by = session.actor_name(tx)
        fill_from_project(session, tx, spec)
        fill_workspace_defaults(step, session.home.host)
        transitions.add(tx, step, task_creation.parents_of(session, tx, spec), None, session.run_id)
        for child in session.cards(tx, needed_by):
            _make_wait(session, tx, step, child)
        stale = goal_authority.within_reach(session, tx, rework.built_on(tx, step))
        with goal_authority.keeping_limits(session, tx, goal):
            rework.refresh(tx, step, stale, step.created_by)
    return session.fresh([step])[0]


def _require_open(session: Session, tx: Tx, own: Task, goal: Task) -> None:
    if goal.id != own.id or not goal_authority.has_goals(tx, own):
        goal_authority.require_reach(session, tx, goal)
    if goal.ending in DROPPED or not task_trees.steps(tx, goal.id):
        raise Conflict(f"{goal.id} has no plan to add to. For new work, use kanban_create.")


def _make_wait(session: Session, tx: Tx, step: Task, child: Task) -> None:
    goal_authority.require_reach(session, tx, child)
    if child.tree != step.tree:
        raise Conflict(f"{child.id} is part of another goal. Name only cards of {step.part_of}.")
    links.add_later(tx, step, child, step.created_by, session.run_id)
    transitions.reconsider(tx, child)
