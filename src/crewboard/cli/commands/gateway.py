"""The commands that start, stop and install the gateway."""

from dataclasses import dataclass, field

from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission, Section
from crewboard.domain.errors import Conflict
from crewboard.domain.text import count
from crewboard.processes.locks import GATEWAY, HomeLock, chat_states
from crewboard.services import input_limits


@dataclass
class GatewayState:
    running: bool
    pid: int | None = None
    started_at: float | None = None
    max_workers: int | None = None
    chat: dict[str, str] = field(default_factory=dict)  # each platform that is set up: "connected", or its trouble
    stopped: bool = False  # by this command

    def __str__(self) -> str:
        if self.stopped:
            return "The gateway has stopped."
        if not self.running:
            return "No gateway is running."
        ready = f"The gateway is ready (pid {self.pid}, up to {count(self.max_workers or 0, 'worker')})."
        return "\n".join([ready, *(f"{platform}: {state}" for platform, state in self.chat.items())])


@verb("gateway run", permission=Permission.ADMIN, surfaces=TERMINAL_ONLY, section=Section.CREW, rank=1, serves=True)
def run_gateway(session: Session, *, max_workers: int | None = None) -> None:
    """Run the gateway, which dispatches every board's cards, until Ctrl-C.

    Args:
        max_workers: Workers at once, in place of the setting.
    """
    from crewboard.gateway import server

    input_limits.number("max_workers", max_workers, least=1)
    server.serve(session, max_workers)


@verb("gateway status", permission=Permission.ADMIN, reads=True, surfaces=TERMINAL_ONLY, section=Section.CREW)
def gateway_status(session: Session) -> GatewayState:
    """Say whether the gateway is ready to dispatch. It fails if not."""
    notice = HomeLock(session.home, GATEWAY).holder()
    if notice is None:
        raise Conflict("No gateway is running. `kanban gateway start` starts one.")
    if not notice.get("ready"):
        raise Conflict(f"The gateway (pid {notice.get('pid')}) is starting or stopping. Ask again in a moment.")
    if session.home.drained.exists():
        raise Conflict(f"The gateway (pid {notice['pid']}) is draining. It stops when its workers have finished.")
    slots = notice["max_workers"] or session.settings.max_workers
    return GatewayState(True, notice["pid"], notice["started_at"], slots, chat_states(session.home))


@verb("gateway start", permission=Permission.ADMIN, surfaces=TERMINAL_ONLY, section=Section.CREW)
def start_gateway(session: Session, *, max_workers: int | None = None) -> GatewayState:
    """Start the gateway in the background, unless it is running.

    Args:
        max_workers: Workers at once, in place of the setting.
    """
    from crewboard.gateway import daemon

    input_limits.number("max_workers", max_workers, least=1)
    if not HomeLock(session.home, GATEWAY).notice().get("ready"):
        daemon.start(session.home, max_workers)
    return gateway_status(session)


@verb("gateway stop", permission=Permission.ADMIN, surfaces=TERMINAL_ONLY, section=Section.CREW)
def stop_gateway(session: Session) -> GatewayState:
    """Stop the gateway. Its workers stop, which is not counted as a failure, and their cards are queued again."""
    from crewboard.gateway import daemon

    if notice := HomeLock(session.home, GATEWAY).holder():
        daemon.stop(session.home, notice["pid"])
    return GatewayState(False, stopped=bool(notice))


@verb("gateway drain", permission=Permission.ADMIN, surfaces=TERMINAL_ONLY, section=Section.CREW)
def drain_gateway(session: Session) -> GatewayState:
    """Have the gateway take no more cards, finish those that it has, and stop. Ctrl-C ends only the waiting."""
    from crewboard.gateway import daemon

    pid = None
    if session.home.drained.exists():  # a gateway that is draining already fails `gateway status`
        pid = HomeLock(session.home, GATEWAY).notice().get("pid")
    daemon.stop(session.home, pid or gateway_status(session).pid or 0, drain=True)
    return GatewayState(False, stopped=True)


@verb("gateway restart", permission=Permission.ADMIN, surfaces=TERMINAL_ONLY, section=Section.CREW)
def restart_gateway(session: Session, *, max_workers: int | None = None) -> GatewayState:
    """Stop the gateway and start it in the background.

    Args:
        max_workers: Workers at once. Otherwise as before.
    """
    before = HomeLock(session.home, GATEWAY).notice()
    stop_gateway(session)
    return start_gateway(session, max_workers=max_workers or before.get("max_workers"))


@verb("gateway install", permission=Permission.ADMIN, surfaces=TERMINAL_ONLY, section=Section.CREW)
def install_gateway(session: Session, *, max_workers: int | None = None) -> str:
    """Write a systemd user unit, or a launchd agent on macOS, and say how to enable it.

    Args:
        max_workers: Workers at once, in place of the setting.
    """
    from crewboard.gateway import service_files

    input_limits.number("max_workers", max_workers, least=1)
    return service_files.install(session.home, max_workers)


@verb("gateway uninstall", permission=Permission.ADMIN, surfaces=TERMINAL_ONLY, section=Section.CREW)
def uninstall_gateway(session: Session) -> str:
    """Remove what `gateway install` wrote."""
    from crewboard.gateway import service_files

    return service_files.uninstall(session.home)
