"""The commits and branches of a card that is to land."""

from collections.abc import Mapping

from crewboard.access.session import Session
from crewboard.board import landings
from crewboard.board.connection import Tx
from crewboard.board.landings import Landing
from crewboard.domain.records import Task
from crewboard.workspaces.git import branches, worktrees


def commits(session: Session, landing: Landing, task: Task) -> dict[str, str]:
    """Return each branch's commit: the one that was approved, or else the one that its last run saved."""
    with session.read() as tx:
        cards = landings.carried(tx, task)
    found = {}
    for card in cards:
        branch = card.branch_name or ""
        saved = worktrees.state(session.home, session.board, card).commit
        if commit := landing.commits.get(branch) or saved:
            found[branch] = commit
    return found


def own_branches(tx: Tx, task: Task, landed: Mapping[str, str]) -> dict[str, str]:
    """Return those of the branches that the board made. One that a person named is left out."""
    made = {name for card in landings.carried(tx, task) for name in branches.own_branch_names(card)}
    return {branch: commit for branch, commit in landed.items() if branch in made}
