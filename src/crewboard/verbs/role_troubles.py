"""The verb that tells the dashboard's views which profiles cannot work."""

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.services import role_troubles
from crewboard.services.role_troubles import RoleTrouble


@verb("dashboard-role-troubles", permission=Permission.READ, section=None, surfaces={Surface.HTTP})
def troubles(session: Session) -> dict[str, RoleTrouble]:
    """Return, by name, each profile whose model or key is missing, whose key was rejected or whose provider is down."""
    return role_troubles.of_all(session)
