"""`kanban daemon`: the gateway, under the name and flags that Hermes scripts use."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.calls.parameters import Duration, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission, Section
from crewboard.domain.errors import Conflict
from crewboard.processes.locks import GATEWAY, HomeLock
from crewboard.services import input_limits


@verb(permission=Permission.ADMIN, surfaces=TERMINAL_ONLY, section=Section.CREW, serves=True)
def daemon(
    session: Session,
    *,
    most: Annotated[int | None, Traits(flag="--max")] = None,
    failure_limit: int | None = None,
    pidfile: Annotated[str, Traits("FILE")] | None = None,
    interval: Duration | None = None,
    verbose: Annotated[bool, Traits(flag="-v --verbose")] = False,
    force: bool = False,
) -> None:
    """Do as `kanban gateway run` does, with the flags of Hermes.

    Args:
        most: Workers at once, in place of the setting.
        failure_limit: Failures in a row that block a card, in place of the setting.
        pidfile: A file that holds its process id while it runs.
        interval: Has no meaning here: a card starts as soon as it is ready.
        verbose: Has no meaning here: `kanban watch` prints what happens.
        force: Has no meaning here: it runs without.
    """
    from crewboard.cli.failure_limit import override_max_failures
    from crewboard.gateway import server

    input_limits.number("--max", most, least=1)
    if HomeLock(session.home, GATEWAY).holder():  # before its pid file is touched
        raise Conflict("A gateway is running already, and does this work. `kanban gateway stop` stops it.")
    override_max_failures(session, failure_limit)
    if interval is not None:
        remark("--interval has no meaning here: a card starts as soon as it is ready. `create --at` delays one.")
    if verbose:
        remark("--verbose has no meaning here: `kanban watch` prints what happens.")
    if force:
        remark("--force has no meaning here: this is `kanban gateway run`, which needs none.")
    with ExitStack() as stack:
        if pidfile:
            path = Path(pidfile).expanduser().absolute()
            path.write_text(f"{os.getpid()}\n")
            stack.callback(path.unlink, missing_ok=True)
        server.serve(session, most)
