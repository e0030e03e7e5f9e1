"""The bounds within which someone who is no admin may set a task's options. A value of None clears its option."""

from collections.abc import Collection, Mapping
from typing import Any

from crewboard.access.session import Session
from crewboard.domain import clock, spend
from crewboard.domain.errors import Forbidden
from crewboard.domain.states import WorkspaceKind
from crewboard.domain.text import phrase


def refuse_beyond(session: Session, values: Mapping[str, Any], for_admins: Collection[str]) -> None:
    """Refuse the first option that is for admins, or that is above the home's limits."""
    for name, value in values.items():
        is_own_folder = name == "workspace" and value == WorkspaceKind.SCRATCH
        if name in for_admins and not is_own_folder:
            raise Forbidden(phrase('Only an admin may set or change "{name}". Leave it out.', name=name))
    for setting, wanted in _limits(values).items():
        most = getattr(session.settings, setting)
        if wanted and wanted > most:
            raise Forbidden(
                phrase("Only an admin may go above {most} (setting {setting}).", most=f"{most:,}", setting=setting)
            )


def _limits(values: Mapping[str, Any]) -> dict[str, float | None]:
    """Return what the options would put in place of each setting."""
    budget = values.get("budget")
    runtime = values.get("max_runtime")
    usd, tokens = (None, None) if budget is None else spend.budget(budget)
    return {
        "tree_usd": usd,
        "tree_tokens": tokens,
        "run_seconds": None if runtime is None else clock.seconds(runtime),
        "max_failures": values.get("max_retries"),
    }
