"""Verbs behind the dashboard's views of a whole board. No other surface offers them."""

from dataclasses import dataclass

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import events
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.domain import zones
from crewboard.domain.records import Event
from crewboard.services import charts, health, overview


@verb("dashboard-masthead", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def masthead(session: Session) -> overview.Masthead:
    """Return what the top bar of every page shows."""
    return overview.masthead(session)


@verb("dashboard-graph", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def graph(session: Session, task_id: str | None = None) -> charts.GraphExcerpt:
    """Return as much of the graph as a page can draw.

    Args:
        task_id: The card to draw it around. Otherwise, the work that is under way or lately done.
    """
    return charts.excerpt(session, task_id)


@verb("dashboard-timeline", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def timeline(session: Session, seconds: int | None = None, goal_id: str | None = None) -> charts.Activity:
    """Return recent runs.

    Args:
        seconds: How far back to look. Otherwise, the latest runs.
        goal_id: Only the runs of this goal and its subtasks.
    """
    return charts.activity(session, seconds, goal_id)


@verb("dashboard-spend", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def spend(session: Session, days: int, zone: str = "") -> charts.SpendReport:
    """Return what was spent and finished, by day, profile and tenant.

    Args:
        days: How many days, ending with today.
        zone: The time zone whose days they are. Otherwise this machine's.
    """
    return charts.report(session, days, zones.load(zone))


@dataclass
class Update:
    last: int  # the id to ask after next time
    events: list[Event]
    health: health.Health


@verb("dashboard-updates", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def updates(session: Session, after: int | None = None) -> Update:
    """Return the next batch of events, and the board's health.

    Args:
        after: The last event id that was seen. Otherwise, start now.
    """
    with session.read() as tx:
        latest = events.latest_id(tx)
        start = latest if after is None else max(0, min(after, latest))  # a restored board may be behind its client
        batch = events.since(tx, start)
    return Update(batch[-1].id if batch else start, batch, health.health(session))


@verb("dashboard-health", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def board_health(session: Session) -> health.Health:
    """Say whether anything is there to start this board's cards."""
    return health.health(session)


@verb("dashboard-nudge", permission=Permission.WORK, minds_tenants=True, section=None, surfaces={Surface.HTTP})
def nudge(session: Session) -> health.Health:
    """Have the dispatcher look at the board now."""
    session.catalog.ring(session.board)
    return health.health(session)
