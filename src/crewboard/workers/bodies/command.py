"""Any program as a worker's body: run by the shell in the workspace, with the hand-off on its standard input."""

import os
import selectors
import subprocess
import tempfile
import time
from contextlib import closing, suppress

from crewboard.domain import clock
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Verdict
from crewboard.domain.states import Outcome
from crewboard.processes import common_pages, process_trees
from crewboard.workers.bodies.arguments import BodyArguments
from crewboard.workers.bodies.command_calls import CommandCalls
from crewboard.workers.logs import Stream

_SUMMARY_CHARS = 4000
_POLL_SECONDS = 0.5


def run(given: BodyArguments) -> Verdict | None:
    output = Stream(given.log, _SUMMARY_CHARS)
    errors = Stream(given.log, _SUMMARY_CHARS)
    with selectors.DefaultSelector() as selector, tempfile.TemporaryFile() as context:
        context.write(given.context.encode())
        context.seek(0)
        selector.register(process_trees.child_exits(), selectors.EVENT_READ)
        grace = given.session.settings.grace_seconds
        with closing(CommandCalls(given.session, given.environment())) as calls:
            process = subprocess.Popen(
                given.profile.command or "",
                shell=True,
                cwd=given.workspace,
                env=calls.environment,
                stdin=context,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[calls.theirs.fileno()],
                process_group=0,  # or a script's `kill 0` would reach its supervisor
            )
            assert process.stdout and process.stderr
            selector.register(process.stdout, selectors.EVENT_READ, output)
            selector.register(process.stderr, selectors.EVENT_READ, errors)
            selector.register(calls.ours, selectors.EVENT_READ, calls)
            ending = _follow(given, selector, process.pid, grace)
            selector.unregister(calls.ours)
        process_trees.end_own(given.session.marks(given.run.id), grace)
        while _copy(selector, 0):
            pass
    common_pages.note()
    if not isinstance(ending, int):
        return ending
    if ending == 0:
        return Verdict(Outcome.COMPLETED, output.end.strip().replace("\r\n", "\n") or None)
    last_output = (errors.end.strip() or output.end.strip())[-2000:]
    outcome = Outcome.CRASHED if ending < 0 else Outcome.FAILED
    return Verdict(outcome, error=f"The command {process_trees.describe_exit(ending)}. {last_output}".strip())


def _follow(given: BodyArguments, selector: selectors.BaseSelector, pid: int, grace: float) -> int | Verdict | None:
    """Copy output until the program exits, stalls or outstays its own verdict. An int is its exit code."""
    session = given.session
    lease = given.run.lease_seconds
    looked_at = probed_at = time.monotonic()
    seen_stopped = 0  # looks in a row, not seconds: this process may have been suspended with it
    leave_by = float("inf")
    while True:
        code = process_trees.collect().get(pid)
        if code is not None:
            return code
        _copy(selector, _POLL_SECONDS)
        now = time.monotonic()
        if now > leave_by:
            return None
        if now - looked_at >= _POLL_SECONDS:
            looked_at = now
            with suppress(CrewboardError), session.read() as tx:  # trouble with the board is not the command's
                own = session.own_run(tx)
                if own and own.verdict:
                    leave_by = min(leave_by, now + grace)
        if now - probed_at >= lease / 4:
            probed_at = now
            seen_stopped = seen_stopped + 1 if process_trees.has_stopped_descendant() else 0
            if seen_stopped > 4:
                return Verdict(Outcome.STALLED, error=f"The command was stopped for over {clock.span(lease)}.")


def _copy(selector: selectors.BaseSelector, timeout: float) -> bool:
    """Copy the program's output to the log, and answer its commands. Return whether there was anything."""
    ready = selector.select(timeout)
    for key, _ in ready:
        if isinstance(key.data, CommandCalls):
            key.data.answer()
            continue
        data = os.read(key.fd, 65536)
        if key.data:
            key.data.feed(data)
        if not data:
            selector.unregister(key.fd)
    return bool(ready)
