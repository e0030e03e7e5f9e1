"""Verbs behind the dashboard's board and its palette. No other surface offers them."""

from collections.abc import Mapping, Sequence

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.domain.states import Status
from crewboard.services import overview
from crewboard.services import search as searching
from crewboard.verbs.columns import MOST_AT_ONCE

_HITS = 12


@verb("dashboard-columns", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def columns(
    session: Session,
    sizes: Mapping[Status, int],
    *,
    search: str = "",
    tenant: str = "",
    assignee: str = "",
    added: Sequence[str] = (),
    zone: str = "",
) -> overview.Overview:
    """Return the board's columns, each with its first cards.

    Args:
        sizes: The columns, and the most cards for each.
        search: Only cards with these words.
        tenant: Only this tenant's cards.
        assignee: Only this profile's cards.
        added: Cards to show wherever they stand in their column.
        zone: The time zone of today's spend. Otherwise this machine's.
    """
    return overview.overview(session, sizes, search=search, tenant=tenant, assignee=assignee, added=added, zone=zone)


@verb("dashboard-selection", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def selection(
    session: Session, status: Status, *, search: str = "", tenant: str = "", assignee: str = ""
) -> list[overview.Selected]:
    """Return a column's matching cards, as many as can be changed at once.

    Args:
        status: The column.
        search: Only cards with these words.
        tenant: Only this tenant's cards.
        assignee: Only this profile's cards.
    """
    return overview.selection(session, status, MOST_AT_ONCE, search=search, tenant=tenant, assignee=assignee)


@verb("dashboard-search", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def search(session: Session, words: str) -> list[searching.Hit]:
    """Return the newest cards that have these words in their id, title, body, result or comments.

    Args:
        words: What to look for.
    """
    return searching.hits(session, words, _HITS)
