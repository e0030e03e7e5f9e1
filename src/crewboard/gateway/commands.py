"""The verbs that start processes. Every command loads this module, so each verb imports its own machinery."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crewboard.domain.errors import Conflict, Invalid
from crewboard.domain.text import count
from crewboard.ops import limits
from crewboard.ops.session import Session
from crewboard.ops.verbs import Access, verb
from crewboard.processes.seats import CHAT, GATEWAY, Seat


@dataclass
class GatewayState:
    running: bool
    pid: int | None = None
    started_at: float | None = None
    max_workers: int | None = None
    chat: dict[str, str] = field(default_factory=dict)  # each platform that is set up: "connected", or its trouble

    def __str__(self) -> str:
        if not self.running:
            return "No gateway is running."
        ready = f"The gateway is ready (pid {self.pid}, up to {count(self.max_workers or 0, 'worker')})."
        return "\n".join([ready, *(f"{platform}: {state}" for platform, state in self.chat.items())])


@verb("gateway run", access=Access.HOST)
def run_gateway(session: Session, *, max_workers: int | None = None) -> None:
    """Run the gateway, which dispatches every board's cards, until Ctrl-C.

    Args:
        max_workers: Workers at once, in place of the setting.
    """
    from crewboard.gateway import server

    limits.number("max_workers", max_workers, least=1)
    server.serve(session, max_workers)


@verb("gateway status", access=Access.HOST)
def gateway_status(session: Session) -> GatewayState:
    """Say whether the gateway is ready to dispatch. It fails if not."""
    if (notice := Seat(session.home, GATEWAY).holder()) is None:
        raise Conflict("No gateway is running. `kanban gateway start` starts one.")
    if not notice.get("ready"):
        raise Conflict(f"The gateway (pid {notice.get('pid')}) is starting or stopping. Ask again in a moment.")
    if session.home.drained.exists():
        raise Conflict(f"The gateway (pid {notice['pid']}) is draining. It stops when its workers have finished.")
    slots, chat = notice["max_workers"] or session.settings.max_workers, Seat(session.home, CHAT).holder() or {}
    return GatewayState(True, notice["pid"], notice["started_at"], slots, chat.get("platforms", {}))


@verb("gateway start", access=Access.HOST)
def start_gateway(session: Session, *, max_workers: int | None = None) -> GatewayState:
    """Start the gateway in the background, unless it is running.

    Args:
        max_workers: Workers at once, in place of the setting.
    """
    from crewboard.gateway import service

    limits.number("max_workers", max_workers, least=1)
    if not (Seat(session.home, GATEWAY).holder() or {}).get("ready"):
        service.start(session.home, max_workers)
    return gateway_status(session)


@verb("gateway stop", access=Access.HOST)
def stop_gateway(session: Session) -> GatewayState:
    """Stop the gateway. Its workers are stopped without blame, and their cards are queued again."""
    from crewboard.gateway import service

    if notice := Seat(session.home, GATEWAY).holder():
        service.stop(session.home, notice["pid"])
    return GatewayState(False)


@verb("gateway drain", access=Access.HOST)
def drain_gateway(session: Session) -> GatewayState:
    """Have the gateway take no more cards, finish those that it has, and stop. Ctrl-C ends only the waiting."""
    from crewboard.gateway import service

    draining = session.home.drained.exists() and (Seat(session.home, GATEWAY).holder() or {}).get("pid")
    service.stop(session.home, draining or gateway_status(session).pid or 0, drain=True)
    return GatewayState(False)


@verb("gateway restart", access=Access.HOST)
def restart_gateway(session: Session, *, max_workers: int | None = None) -> GatewayState:
    """Stop the gateway and start it in the background.

    Args:
        max_workers: Workers at once. Otherwise as before.
    """
    before = Seat(session.home, GATEWAY).holder() or {}
    stop_gateway(session)
    return start_gateway(session, max_workers=max_workers or before.get("max_workers"))


@verb("gateway install", access=Access.HOST)
def install_gateway(session: Session, *, max_workers: int | None = None) -> str:
    """Write a systemd user unit, or a launchd agent on macOS, and say how to enable it.

    Args:
        max_workers: Workers at once, in place of the setting.
    """
    from crewboard.gateway import units

    limits.number("max_workers", max_workers, least=1)
    return units.install(session.home, max_workers)


@verb("gateway uninstall", access=Access.HOST)
def uninstall_gateway(session: Session) -> str:
    """Remove what `gateway install` wrote."""
    from crewboard.gateway import units

    return units.uninstall(session.home)


@dataclass
class Dispatched:
    message: str
    spawned: list[dict[str, str | None]] = field(default_factory=list)  # the task_id and assignee of each run

    def __str__(self) -> str:
        return self.message


@verb(access=Access.HOST, flags={"most": "--max"})
def dispatch(session: Session, *, dry_run: bool = False, most: int | None = None) -> Dispatched:
    """Wake the gateway. With none, work this board in the foreground until nothing can run.

    Args:
        dry_run: Only say which cards would start now.
        most: Start at most this many runs, when there is no gateway.
    """
    from crewboard.gateway import foreground

    limits.number("--max", most, least=0)
    message, started = foreground.preview(session, most) if dry_run else foreground.dispatch(session, most)
    return Dispatched(message, [{"task_id": task.id, "assignee": task.assignee} for task in started])


@verb(access=Access.HOST, flags={"file": "-f --file", "values": "--set"})
def run(
    session: Session,
    goal: str | None = None,
    *,
    file: str | None = None,
    values: Sequence[str] = (),
    dry_run: bool = False,
    detach: bool = False,
    budget: str | None = None,
    tenant: str | None = None,
    model: str | None = None,
    resume: str | None = None,
) -> object:
    """Give a goal to the orchestrator or run a workflow, watch the crew work, and print the result.

    It needs only a provider's key. Missing starter roles are created, and a dispatcher is lent if no gateway runs.

    Args:
        goal: What you want, in your own words.
        file: A workflow file, in place of a goal.
        values: A parameter of the workflow. Repeat a name to make a list.
        dry_run: Only check the workflow and draw it.
        detach: Create the cards, and do not follow them.
        budget: The most that all its cards may use: dollars (5) or tokens (500k).
        tenant: The customer or project that it belongs to.
        model: The orchestrator's model. If no model is set, it becomes every role's.
        resume: Follow this card to its end, in place of a new goal.
    """
    from crewboard.gateway import goals
    from crewboard.ops import planning, workflows

    if resume and (goal or file or detach or budget or tenant or model):
        raise Invalid("--resume follows a card as it is. Leave out the goal and the other options.")
    if file is None and (values or dry_run):
        raise Invalid("--set and --dry-run go with a workflow. Name its file with -f.")
    if file is not None:
        if goal or model:
            raise Invalid("A workflow has no goal or --model. Give its parameters with --set name=value.")
        text = workflows.from_file(session, file)
        made = workflows.workflow(session, text, values=values, tenant=tenant, budget=budget, dry_run=dry_run)
        if detach or isinstance(made, workflows.Drawing):
            return made
        goals.tell(*made.notes)
        resume = made.id
    elif not resume:
        planned = planning.put_goal(session, goal or "", budget=budget, tenant=tenant, model=model)
        if detach:
            return planned
        goals.tell(*planned.notes)
        resume = planned.tasks[0].id
    return goals.deliver(session, resume)


@verb(access=Access.HOST, keeps_secrets=True)
def setup(session: Session, *, model: str | None = None, base_url: str | None = None) -> str:
    """Choose a provider, key and model, try them, and save them.

    Args:
        model: The model, as provider:name, so as not to be asked.
        base_url: An OpenAI-compatible server for it.
    """
    from crewboard.gateway import wizard

    return wizard.run(session, model, base_url)


@verb(access=Access.HOST, keeps_secrets=True)  # masking needs the settings, which may be what is broken
def doctor(session: Session, *, probe: bool = False) -> object:
    """Check the home, databases, gateway, profiles, chats and cards, and give the fix for each problem.

    It repairs nothing, and fails if it finds a problem. It sends no request to a model or a chat platform.

    Args:
        probe: Also send one short request to each model, to try its key.
    """
    from crewboard.gateway.doctor import examine

    return examine(session, probe=probe)


@verb(access=Access.HOST)
def dashboard(session: Session, *, port: int | None = None, host: str = "127.0.0.1", no_open: bool = False) -> None:
    """Serve the dashboard and the HTTP API until Ctrl-C. With no gateway, it also dispatches cards.

    Args:
        port: Otherwise 9119, or any free one if that is taken.
        host: The address to listen on.
        no_open: Do not open a browser.
    """
    from crewboard.gateway.dashboard import serve

    serve(session, host, port, show=not no_open)


@verb(access=Access.WORKER)
def mcp(session: Session) -> None:
    """Serve the board to an editor's agent over MCP, on standard input and output.

    Inside a run, it offers only that run's tools.
    """
    from crewboard.mcp.server import serve

    serve(session)


@verb(access=Access.HOST)
def demo(session: Session, folder: str | None = None) -> str:
    """Watch a crew of small programs examine real files. It needs no key and no network.

    Args:
        folder: The files to examine. Otherwise, five packages of Python's standard library.
    """
    from crewboard.gateway.demo import show

    return show.run(session, folder)
