"""Starting an outside agent's process: a known coding agent in the sandbox, and any other command as it is."""

import asyncio
import os
import threading
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from crewboard.domain.states import WorkspaceKind
from crewboard.processes.sandbox import Launch
from crewboard.profiles import presets
from crewboard.profiles.presets import Preset
from crewboard.runs import confinement
from crewboard.services.coding_agents import homes, hooks, loans, logins, programs
from crewboard.settings.checked_paths import CheckedPath
from crewboard.workers.bodies.arguments import BodyArguments
from crewboard.workspaces.git import worktree_states

_LONGEST_LINE = 64 * 2**20
_TOKEN_SECONDS = 0.5
_MOST_TOKENS = 200
_LONGEST_TOKEN = 8192


@dataclass
class Prepared:
    """An agent that is ready to start."""

    how: Launch
    workspace: Path  # where it works: the card's, or a reviewer's throwaway copy
    refused: list[str] = field(default_factory=list)  # the hosts that its sandbox refuses, as it does so
    mask_new_tokens: Callable[[], None] = lambda: None  # to call before anything that it sent is stored

    @property
    def temporary(self) -> Path:
        """A folder of this run that the agent can write to."""
        return Path(self.how.environment["TMPDIR"])

    async def start(self) -> Process:
        return await asyncio.create_subprocess_exec(
            *self.how.arguments,
            preexec_fn=self.how.prepare,
            env=self.how.environment,
            cwd=self.workspace,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
            limit=_LONGEST_LINE,
        )


def prepare(given: BodyArguments, stack: ExitStack) -> Prepared:
    """Prepare the profile's agent. Close `stack` when the agent is no longer needed."""
    if given.profile.preset:
        return _confined(given, given.profile.preset, stack)
    return Prepared(Launch(["/bin/sh", "-c", given.profile.acp or ""], None, given.environment()), given.workspace)


def _confined(given: BodyArguments, preset: Preset, stack: ExitStack) -> Prepared:
    session = given.session
    installed = programs.find(preset, os.environ["PATH"])
    box = stack.enter_context(confinement.sandbox(session, given.task, given.profile))
    home = homes.make(session, given.run)
    homes.keep_path(home, box.environment["PATH"])
    folder = given.workspace if given.task.workspace_kind is WorkspaceKind.DIR else None
    found = list(hooks.present(folder)) if folder else []
    loan = loans.begin(session, given.run, preset, home, folder, found)
    if given.task.workspace_kind is WorkspaceKind.WORKTREE:
        with worktree_states.locked(session.home, session.board, given.task) as worktree:
            worktree.hooks = presets.hooks()
    _keep_tokens_fresh(given, loan, stack)
    fixed = hooks.to_keep_fixed(given.workspace, found)
    box = replace(box, network=True, readable=[*box.readable, *fixed])
    how = installed.launch(box, home, given.task.model or given.profile.model, stack)
    return Prepared(how, box.workspace, box.refused, _token_masking(given, preset, home))


def _token_masking(given: BodyArguments, preset: Preset, home: Path) -> Callable[[], None]:
    """Return what adds the tokens in the agent's login to the run's secrets. It may print one as soon as it has it."""
    known: set[str] = set()

    def mask_new() -> None:
        for token in logins.secrets_in(preset, CheckedPath(home, preset.login)):
            if token not in known and len(known) < _MOST_TOKENS and len(token) <= _LONGEST_TOKEN:
                known.add(token)
                given.session.keep_secret(token)
                given.log.mask = given.session.current.mask

    return mask_new


def _keep_tokens_fresh(given: BodyArguments, loan: loans.Loan, stack: ExitStack) -> None:
    over = threading.Event()

    def exchange() -> None:
        while not over.wait(_TOKEN_SECONDS):
            with suppress(OSError):  # such as a full disk; the run's end tries again
                loans.exchange_tokens(given.session, given.run, loan)

    thread = threading.Thread(target=exchange, daemon=True)
    thread.start()
    stack.callback(thread.join)
    stack.callback(over.set)
