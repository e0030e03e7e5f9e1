"""Running every check of a home, in the order in which they are shown."""

import os
from collections.abc import Callable, Mapping

from crewboard.access.session import Session
from crewboard.domain.errors import CrewboardError
from crewboard.services.doctor import (
    boards,
    databases,
    file_store,
    gateway,
    home,
    monitoring,
    network,
    people,
    profiles,
    projects,
    search,
    tasks,
    voice,
)
from crewboard.services.doctor.findings import Checkup, Finding, Findings, guarded
from crewboard.settings import config, declared, secrets

Check = Callable[[Session], Findings]


def examine(session: Session, *, probe: profiles.Probe | None, extra_checks: Mapping[str, Check]) -> Checkup:
    """Check the session's home. The caller supplies what needs a higher layer: `probe`, and checks by subject."""
    fix = "Make the folder writable, free some space, or set KANBAN_HOME to another."
    found = list(guarded("home", home.check_folder(session.home), fix))
    stored: dict[str, str] = {}
    variables: dict[str, str] | None = None
    try:
        stored = secrets.stored(session.home)
        variables = secrets.over(os.environ, stored)
        config.load(session.home, variables)
    except (CrewboardError, OSError) as error:
        fix = "Fix it, and run `kanban doctor` again: the checks that need the settings were left out."
        found.append(Finding("problem", "settings", str(error), fix))
        if variables is not None:
            found += guarded("database", databases.check_integrity(session.home, variables, []))
        mask = declared.masker(session.home, config.Settings(), stored)
    else:
        found.append(Finding("ok", "settings", "config.toml and .env are readable."))
        found += _checks_that_need_settings(session, probe, extra_checks)
        mask = session.current.mask
    for finding in found:
        finding.message = mask(finding.message)
    return Checkup(all(finding.level != "problem" for finding in found), found)


def _checks_that_need_settings(
    session: Session, probe: profiles.Probe | None, extra_checks: Mapping[str, Check]
) -> Findings:
    intact_boards: list[str] = []
    yield from guarded("disk", home.check_disk(session))
    yield from guarded("database", databases.check_integrity(session.home, session.current.variables, intact_boards))
    yield from guarded("database", databases.check_hidden_boards(session))
    yield from guarded("host", home.check_host(session.home))
    yield from guarded("timezone", home.check_zone(session))
    yield from guarded("gateway", gateway.check(session, intact_boards))
    yield from guarded("network", network.check(session))
    yield from guarded("profiles", profiles.check(session, probe))
    yield from guarded("people", people.check(session))
    yield from guarded("search", search.check(session))
    yield from guarded("voice", voice.check(session))
    yield from guarded("traces", monitoring.check(session, intact_boards))
    for subject, check in extra_checks.items():
        yield from guarded(subject, check(session))
    yield from guarded("file store", file_store.check(session))
    for board in intact_boards:
        with session.on(board) as on_board:
            yield from _board_checks(on_board)


def _board_checks(session: Session) -> Findings:
    subject = f"board {session.board}"
    found: list[Finding] = []
    for check in (boards.check_pauses, boards.check_notices, tasks.check, boards.check_purges):
        found += guarded(subject, check(session, subject))
    yield from found or [Finding("ok", subject, "No pause, undelivered notice or stuck card.")]
    yield from guarded(subject, projects.check(session))
    yield from guarded(subject, boards.check_snapshots(session, subject))
