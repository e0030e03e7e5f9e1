"""The roles that cards can be assigned to: this home's profiles, and those that other hosts have registered."""

from contextlib import suppress

from crewboard.access.session import Session
from crewboard.domain.errors import CrewboardError, NotFound, suggestion
from crewboard.domain.text import slug
from crewboard.profiles import profile
from crewboard.profiles.profile import Profile


def find(session: Session, name: str) -> Profile:
    try:
        return profile.load(session.home, name, session.board)
    except NotFound:
        others = elsewhere(session)
        if role := others.get(slug(name, "profile")):
            return role
        if hint := suggestion(name, others):
            raise NotFound(f'No host has a profile "{name}".{hint} `kanban hosts` lists their roles.') from None
        raise


def everyone(session: Session) -> list[Profile]:
    roles = elsewhere(session)
    for name in profile.names(session.home):
        with suppress(CrewboardError):  # broken, or of another board
            roles[name] = profile.load(session.home, name, session.board)
    return [roles[name] for name in sorted(roles)]


def elsewhere(session: Session) -> dict[str, Profile]:
    """Outlines only: each has a description and a kind, and no folder on this host."""
    if not session.in_fleet:
        return {}
    from crewboard.board import hosts

    with session.read() as tx:
        offers = [item for host in hosts.known(tx) if host.name != session.home.host for item in host.roles.items()]
    # Where hosts differ, a role that runs a program on any of them counts as one that does.
    offers.sort(key=lambda item: item[1].runs in ("command", "acp"))
    return {
        name: Profile(
            name,
            session.home.profiles / name,
            offer.description,
            command=offer.runs if offer.runs == "command" else None,
            acp=offer.runs if offer.runs == "acp" else None,
        )
        for name, offer in offers
    }
