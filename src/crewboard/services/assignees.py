"""The profiles that tasks can be assigned to: this home's profiles, and those that other hosts have registered."""

from contextlib import suppress

from crewboard.access.session import Session
from crewboard.board import reviews, tasks
from crewboard.board.connection import Tx
from crewboard.domain.errors import CrewboardError, Invalid, NotFound, suggestion
from crewboard.domain.records import Task, is_human
from crewboard.domain.text import phrase, slug
from crewboard.profiles import profile
from crewboard.profiles.profile import Profile


def find(session: Session, name: str) -> Profile:
    """Return the profile of this name, on this host or another."""
    try:
        return profile.load(session.home, name, session.board)
    except NotFound:
        others = elsewhere(session)
        if found := others.get(slug(name, "profile")):
            return found
        if hint := suggestion(name, others):
            raise NotFound(
                phrase('No host has a profile "{name}".{hint} `kanban hosts` lists their roles.', name=name, hint=hint)
            ) from None
        raise


def may_assign(assigner: Profile, wanted: Profile) -> bool:
    """Whether a worker may give work to this profile. One that runs a program must be allowed by name."""
    return wanted.is_agent or "*" in assigner.may_assign or wanted.name in assigner.may_assign


def self_review(name: str | None) -> Invalid:
    return Invalid(
        phrase('"{name}" cannot review its own work. Choose another profile, or the reviewer "human".', name=name)
    )


def refuse_self_review(tx: Tx, task: Task, assignee: str | None) -> None:
    """Refuse an assignee who would then judge its own work."""
    if task.review_of:
        is_both = assignee in reviews.authors(tx, tasks.get(tx, task.review_of))
    else:
        is_both = assignee == task.reviewer and not is_human(task.reviewer)
    if assignee and is_both:
        raise self_review(assignee)


def everyone(session: Session) -> list[Profile]:
    """Return every profile that can work on this board, by name."""
    found = elsewhere(session)
    for name in profile.names(session.home):
        with suppress(CrewboardError):  # broken, or of another board
            found[name] = profile.load(session.home, name, session.board)
    return [found[name] for name in sorted(found)]


def elsewhere(session: Session) -> dict[str, Profile]:
    """Return the profiles of other hosts. Each has only a description and a kind, and no folder here."""
    if not session.in_fleet:
        return {}
    from crewboard.board import hosts

    with session.read() as tx:
        offers = [item for host in hosts.known(tx) if host.name != session.home.host for item in host.roles.items()]
    # Where hosts differ, a profile that runs a program on any of them counts as one that does.
    offers.sort(key=lambda item: item[1].runs in ("command", "acp"))
    return {
        name: Profile(
            name,
            session.home.profiles / name,
            offer.description,
            toolsets=["terminal"] if offer.runs_code else [],
            command=offer.runs if offer.runs == "command" else None,
            acp=offer.runs if offer.runs == "acp" else None,
        )
        for name, offer in offers
    }
