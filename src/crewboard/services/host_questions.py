"""Asking a person about hosts that a card's commands were refused. The run that asked records the choice."""

from collections.abc import Sequence

from crewboard.access.session import Session
from crewboard.board import projects, runs
from crewboard.board.connection import Tx
from crewboard.domain import host_lists
from crewboard.domain.errors import Forbidden
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import BlockKind, Outcome
from crewboard.profiles import profile
from crewboard.settings.config_files import edit_toml


def answers(tx: Tx, task: Task) -> dict[str, bool]:
    """Return whether people have allowed each host on this card, or on the card that it reviews."""
    history = [run for card in (task.review_of, task.id) if card for run in runs.of(tx, card)]
    asked = [run.metadata or {} for run in history if run.outcome is Outcome.BLOCKED]
    return {host: one["allowed"] for one in asked if "allowed" in one for host in one.get("hosts", ())}


def granted(tx: Tx, task: Task) -> list[str]:
    """Return the hosts that people have allowed on this card."""
    return sorted(host for host, allowed in answers(tx, task).items() if allowed)


def about(session: Session, task: Task, refused: Sequence[str]) -> Verdict | None:
    """Return the verdict that asks about all of these hosts at once, less those that a person has denied."""
    if not refused:
        return None
    with session.read() as tx:
        answered = answers(tx, task)
    hosts = [host for host in refused if host not in answered and session.current.mask(host) == host]
    if not hosts:
        return None
    question = Reason(Code.HOSTS_REFUSED, hosts=", ".join(hosts))
    metadata = {"permission": "hosts", "hosts": hosts}
    return Verdict(Outcome.BLOCKED, str(question), cause=question, metadata=metadata, block_kind=BlockKind.QUESTION)


def allow_always(session: Session, tx: Tx, task: Task, asked: Run) -> None:
    """Add the hosts that the run asked about to the project's list, or else to its profile's."""
    session.actor.require("admin")
    if session.actor.tenants:
        raise Forbidden('Other tenants share that list of hosts. Choose "allow", which is for this card.')
    hosts = (asked.metadata or {})["hosts"]
    project = projects.worked_on(tx, task)
    if project and project.terminal_hosts:
        project.terminal_hosts = host_lists.checked([*project.terminal_hosts, *hosts])
        projects.update(tx, project)
    else:
        asker = profile.load(session.home, asked.profile or "")
        longer = host_lists.checked([*asker.terminal_hosts, *hosts])
        edit_toml(asker.path / profile.SETTINGS_FILE, {"terminal_hosts": longer})
