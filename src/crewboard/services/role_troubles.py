"""Why a profile cannot work now, whatever card it is given."""

from dataclasses import dataclass
from typing import Literal

from crewboard.access.session import Session
from crewboard.board import outages
from crewboard.board.capacity import Capacity
from crewboard.domain import clock
from crewboard.domain.errors import CrewboardError
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.text import one_line, phrase
from crewboard.services import assignees, capacity

_QUOTED = 400  # characters of a provider's error


@dataclass
class RoleTrouble:
    kind: Literal["unusable", "key_rejected", "provider_down"]  # the first is a missing key or model
    words: str


def of_all(session: Session, crew: Capacity | None = None) -> dict[str, RoleTrouble]:
    """Return the trouble of each of the board's profiles that has one, as the dispatcher sees it."""
    crew = crew or capacity.survey(session)
    found = {profile.name: _of(crew, session.board, profile.name) for profile in assignees.everyone(session)}
    return {name: trouble for name, trouble in found.items() if trouble}


def _of(crew: Capacity, board: str, name: str) -> RoleTrouble | None:
    try:
        crew.check_model(board, name, None)
        routes = crew.routes(board, name, None)
    except CrewboardError as error:
        cause = error.args[0]
        is_only_busy = isinstance(cause, Reason) and cause.code is Code.HOSTS_FULL
        return None if is_only_busy else RoleTrouble("unusable", phrase("It cannot start: {error}", error=cause))
    outage = outages.unresolved(crew.pauses, routes, clock.now())
    if not outage:
        return None
    said = one_line(outage.message, _QUOTED)
    if outage.rejected:
        return RoleTrouble("key_rejected", phrase("Its key was rejected: {error}", error=said))
    return RoleTrouble("provider_down", phrase("Its provider is down: {error}", error=said))
