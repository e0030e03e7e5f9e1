"""Verbs behind the dashboard's goals, inbox and card form. No other surface offers them."""

from dataclasses import dataclass

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import projects
from crewboard.board.queries import columns
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.services import assignees, goal_details, needs, overview


@verb("dashboard-goals", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def goals(session: Session, offset: int = 0) -> list[goal_details.Summary]:
    """Return a page of goals, newest first.

    Args:
        offset: Skip this many first.
    """
    return goal_details.listing(session, offset)


@verb("dashboard-goal", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def goal(session: Session, task_id: str) -> goal_details.GoalDetails:
    """Return a goal's result, plan and conversation.

    Args:
        task_id: Any of its versions or steps.
    """
    return goal_details.details(session, task_id)


@verb("dashboard-inbox", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def inbox(session: Session) -> needs.Inbox:
    """Return what waits for the caller, on every board."""
    return needs.inbox(session)


@verb("dashboard-inbox-count", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def inbox_count(session: Session) -> int:
    """Return how many cards wait for the caller, on every board."""
    return needs.count(session)


@dataclass
class Names:
    profiles: list[str]
    projects: list[str]
    tenants: list[str]


@verb("dashboard-names", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def names(session: Session) -> Names:
    """Return the names that a form for new work offers."""
    profiles = [profile.name for profile in assignees.everyone(session)]
    with session.read() as tx:
        tenants = list(session.actor.tenants) or columns.tenants(tx, overview.TENANTS_OFFERED)
        return Names(profiles, [project.name for project in projects.everything(tx)], tenants)
