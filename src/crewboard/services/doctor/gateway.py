"""Checks of the gateway."""

from collections.abc import Mapping, Sequence
from typing import Any

from crewboard.access.session import DATABASE_URL, Session
from crewboard.board import hosts
from crewboard.processes import process_trees
from crewboard.processes.locks import GATEWAY, HomeLock
from crewboard.services import health
from crewboard.services.doctor.findings import Finding, Findings
from crewboard.settings.home import DEFAULT_BOARD


def check(session: Session, boards: Sequence[str]) -> Findings:
    notice = HomeLock(session.home, GATEWAY).holder()
    if notice is None:
        yield _not_running(session, boards)
    else:
        yield _running(session, notice)


def _not_running(session: Session, boards: Sequence[str]) -> Finding:
    fix = "kanban gateway start"
    for board in boards:
        with session.on(board) as on_board:
            if health.unattended(on_board):
                return Finding("problem", "gateway", f'It is not running, and cards are ready on "{board}".', fix)
    return Finding("note", "gateway", "It is not running, so no schedule fires and no chat is heard.", fix)


def _running(session: Session, notice: Mapping[str, Any]) -> Finding:
    pid = notice.get("pid")
    if pid and process_trees.is_stopped(pid):
        return Finding("problem", "gateway", f"It is suspended (pid {pid}).", f"kill -CONT {pid}")
    if not notice.get("ready"):
        return Finding("note", "gateway", "It is starting or stopping.", f"See {session.home.gateway_log}.")
    if _uses_another_database(session, notice):
        message = f"It is not working the database that {DATABASE_URL} selects now."
        return Finding("problem", "gateway", message, "kanban gateway restart")
    return Finding("ok", "gateway", f"It is ready (pid {pid}).")


def _uses_another_database(session: Session, notice: Mapping[str, Any]) -> bool:
    """Return whether the database was changed under the gateway, which stays with the one it was started on."""
    if notice.get("in_fleet", session.in_fleet) != session.in_fleet:
        return True
    if not session.in_fleet:
        return False
    with session.on(DEFAULT_BOARD) as first, first.read() as tx:
        return all(host.name != session.home.host or host.state == "down" for host in hosts.known(tx))
