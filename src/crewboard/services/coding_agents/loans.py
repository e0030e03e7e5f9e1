"""What a run lends its coding agent. It is noted on disk, so that whoever ends the run can take it back."""

import json
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import comments
from crewboard.domain.records import Run
from crewboard.profiles import presets
from crewboard.profiles.presets import Preset
from crewboard.services.coding_agents import homes, hooks, logins
from crewboard.settings import disk, file_locks
from crewboard.settings.checked_paths import CheckedPath
from crewboard.workspaces import temporary
from crewboard.workspaces.git.commands import shown

_SET_ASIDE = (
    "Git, an editor or a coding agent could run what these hold, so they were renamed: {}. "
    "To use one, read it and take .proposed off its name."
)


@dataclass
class Loan:
    agent: str
    home: str
    users_login: str
    folder: str | None = None  # a person's own, if that is the workspace
    hooks: Sequence[str] = ()  # the identities of those that the folder had at the start


def begin(session: Session, run: Run, preset: Preset, home: Path, folder: Path | None, found: list[Path]) -> Loan:
    """Copy the user's settings and login to the agent's home. `found` are the hooks that their `folder` has."""
    login = preset.users_file(preset.login, os.environ)
    loan = Loan(preset.name, str(home), str(login))
    if folder:
        loan = replace(loan, folder=str(folder), hooks=[hooks.identity(hook) for hook in found])
    temporary.make(session.home, session.board, run.id)
    with _locked(session):
        homes.copy_in(home, preset, os.environ)
        if (home / preset.login).exists():
            _lent_login(session, run).write_bytes((home / preset.login).read_bytes())
        with disk.whole(temporary.loan(session.home, session.board, run.id)) as note:
            note.write(json.dumps(asdict(loan)).encode())
    return loan


def exchange_tokens(session: Session, run: Run, loan: Loan) -> None:
    """Pass on refreshed tokens. A service may take each only once, so all who share the login need the newest."""
    preset = presets.named(loan.agent)
    with _locked(session):
        copy = CheckedPath(loan.home, preset.login)
        logins.exchange(Path(loan.users_login), copy, _lent_login(session, run), preset.tokens)


def end(session: Session, run: Run) -> None:
    """Take back the login and settings of a run whose processes are gone, and set aside the hooks that it left."""
    note = temporary.loan(session.home, session.board, run.id)
    loan = Loan(**json.loads(note.read_bytes()))
    preset = presets.named(loan.agent)
    renamed = hooks.set_aside(Path(loan.folder), set(loan.hooks)) if loan.folder else []
    if renamed:
        text = _SET_ASIDE.format(session.current.mask(shown(renamed)))
        with session.unfenced() as tx:
            comments.add(tx, run.task_id, run.profile or preset.name, text, run.id)
    exchange_tokens(session, run, loan)
    _lent_login(session, run).unlink(missing_ok=True)
    for name in (*preset.settings, preset.login):
        homes.clear(Path(loan.home), name)
    note.unlink()  # last, since without it another process may close the run and start the next


def _lent_login(session: Session, run: Run) -> Path:
    return temporary.location(session.home, session.board, run.id) / "login.json"


def _locked(session: Session) -> AbstractContextManager[None]:
    return file_locks.held(session.home.live / "logins.lock")
