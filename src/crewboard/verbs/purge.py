"""The verb that erases cards."""

from collections.abc import Mapping
from typing import Any

from crewboard.access import audit
from crewboard.access.session import Session
from crewboard.calls.parameters import Duration, TaskIds
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain import clock
from crewboard.domain.errors import Invalid, phrase
from crewboard.services import purging
from crewboard.services.input_limits import listed
from crewboard.services.purging import Purged


def _audit_subject(given: Mapping[str, Any]) -> str | None:
    """Return what was erased, but not a tenant's name, which must go too."""
    if not given.get("yes"):
        return None
    if given.get("tenant"):
        return "a tenant"
    if given.get("older_than") is not None:
        return f"older than {given['older_than']}"
    return audit.as_subject(audit.task_ids(given.values()))


@verb(permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN, audit_subject=_audit_subject)
def purge(
    session: Session,
    task_ids: TaskIds = (),
    *,
    tenant: str | None = None,
    older_than: Duration | None = None,
    yes: bool = False,
    expect: int | None = None,
) -> Purged:
    """Erase cards for good, with their subtasks, runs, logs, files, workspaces and snapshots.

    Without --yes it only says what would go. Your own dir: folders and your branches stay.

    Args:
        task_ids: The cards.
        tenant: Every card of this tenant, and its memory notes, schedules and branding.
        older_than: The cards that ended at least this long ago, such as 90d. With --tenant, only that tenant's.
        yes: Erase them.
        expect: Refuse unless this many cards would go, as was said without --yes.
    """
    ids = listed(task_ids)
    if tenant is not None and not tenant.strip():
        raise Invalid(phrase("The tenant's name is empty. Nothing was erased."))
    if bool(ids) == (tenant is not None or older_than is not None):
        raise Invalid(phrase("Either name the cards to purge, or give --tenant or --older-than."))
    seconds = None if older_than is None else clock.seconds(older_than)
    return purging.purge(session, purging.Request(ids, tenant and tenant.strip(), seconds), erase=yes, expect=expect)
