"""Whether a board's profiles could take a card now."""

from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import stalls
from crewboard.domain.reasons import Reason
from crewboard.profiles import profile
from crewboard.services import assignees, capacity, health


@dataclass
class Readiness:
    health: health.Health
    is_draining: bool
    profiles: int
    troubles: dict[str, Reason]  # of each profile that could not


def of(session: Session) -> Readiness:
    names = sorted({*profile.names(session.home), *assignees.elsewhere(session)})
    workers = capacity.survey(session)
    with session.read() as tx:
        troubles = {name: reason for name in names if (reason := stalls.of_profile(tx, name, workers))}
    return Readiness(health.health(session), workers.slots == 0, len(names), troubles)
