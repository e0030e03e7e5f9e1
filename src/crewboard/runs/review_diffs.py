"""The diff that a reviewer finds in its workspace."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from crewboard.access.session import Session
from crewboard.domain.records import Task
from crewboard.settings.checked_paths import CheckedPath
from crewboard.workspaces import folders
from crewboard.workspaces.git import branches, diffs, worktrees
from crewboard.workspaces.git.commands import Git


def write(session: Session, folder: Path, work: Sequence[Task]) -> None:
    """Write what these cards changed, each change once."""
    if not work:
        return
    parts = ((card, diffs.diff(session.home, session.board, card)) for card in _outermost(session, work))
    patch = "".join(f"# {card.id}, on {card.branch_name}\n{diff}\n" for card, diff in parts)
    CheckedPath(folder, folders.REVIEWED_DIFF).save(patch.encode())


def _outermost(session: Session, work: Sequence[Task]) -> Iterator[Task]:
    """Leave out a card whose commits are part of an earlier one's diff."""
    shown: list[worktrees.State] = []
    for card in work:
        source = Git(Path(card.repository or ""))
        own = worktrees.state(session.home, session.board, card)
        tip = branches.branch_tip(card) or own.commit
        here = (one for one in shown if tip and source.commit(one.commit) and source.commit(one.base))
        if not any(source.includes(one.commit, tip) and not source.includes(one.base, tip) for one in here):
            shown.append(own)
            yield card
