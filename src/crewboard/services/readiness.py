"""Whether a board's profiles could take a card now."""

from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.domain.reasons import Reason
from crewboard.services import assignees, capacity, health, role_troubles


@dataclass
class Readiness:
    health: health.Health
    is_draining: bool
    disk_shortage: Reason | None
    profiles: int
    troubles: list[str]  # one for each profile that could not


def of(session: Session) -> Readiness:
    crew = capacity.survey(session)
    troubles = [trouble.words for trouble in role_troubles.of_all(session, crew).values()]
    profiles = len(assignees.everyone(session))
    return Readiness(health.health(session), crew.slots == 0, crew.disk_shortage(None), profiles, troubles)
