"""A project's base as the lander reads and moves it. A move is recorded first, so a kill at any step loses nothing."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crewboard.board import landing_outcomes, landings, merge_queue, pausing, projects
from crewboard.board.connection import Tx
from crewboard.board.landings import Landing
from crewboard.board.merge_queue import Intent
from crewboard.domain.errors import Conflict
from crewboard.domain.projects import Project
from crewboard.landing import card_commits
from crewboard.landing.lease import Holder, uninterrupted
from crewboard.workspaces.git import bases
from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.merging import local_base, merges, remote_base


class Base:
    def __init__(self, holder: Holder, project: Project) -> None:
        self._holder = holder
        self._project = project
        self.source = Git(Path(project.repository))

    def tip(self) -> str:
        return remote_base.fetch(self._project) if self._project.push else bases.tip(self._project)

    def move(self, old: str, new: str, landing: Sequence[Landing]) -> bool:
        """Move the base, and finish the cards. Return False if it, a card or the project has changed meanwhile."""
        intent = Intent(old, new, {one.task_id: one.ticket for one in landing})
        with self._holder.write() as tx:
            is_wanted = all(landing_outcomes.waiting(tx, one) for one in landing) and not pausing.paused(tx)
            if not is_wanted or projects.named(tx, self._project.name) != self._project:
                return False
            merge_queue.set_intent(tx, self._project.name, intent)
        has_moved = remote_base.push(self._project, old, new) if self._project.push else self._move_own(old, new)
        self._settle(intent, has_moved)
        return has_moved

    def recover(self) -> None:
        """Settle a move that was cut off, by what the base holds now."""
        with self._holder.session.read() as tx:
            intent = merge_queue.intent(tx, self._project.name)
        if not intent:
            return
        tip = self.tip()
        exists = bool(self.source.commit(intent.new))
        if exists:
            local_base.put_back(self.source, self._project.base, intent.new)
        self._settle(intent, exists and self.source.includes(tip, intent.new))

    def _settle(self, intent: Intent, has_moved: bool) -> None:
        """Finish the cards of a move that has happened. That comes last: once they are done, nobody waits for more."""
        if has_moved:
            self._follow_remote(intent.new)
            self._remove_branches(intent)
            branch = self._branch_with(intent.new)
        with self._holder.write() as tx:
            merge_queue.set_intent(tx, self._project.name, None)
            if has_moved:
                for landing in _landings(tx, intent):
                    landing_outcomes.landed(tx, landing, branch, intent.new)
                merge_queue.look_again(tx, self._project.name)

    def _branch_with(self, landed: str) -> str:
        """Return the name under which the user finds the commit. It is the remote's if their branch stayed behind."""
        own = self.source.commit(f"refs/heads/{self._project.base}")
        if own and self.source.includes(own, landed):
            return self._project.base
        return bases.upstream(self._project)[2].removeprefix("refs/remotes/")

    def _follow_remote(self, new: str) -> None:
        """Bring the user's own branch up to the remote's. Unpushed commits keep it where it is."""
        own = self.source.commit(f"refs/heads/{self._project.base}") if self._project.push else None
        if own and self.source.includes(new, own):
            with suppress(Conflict):  # the work has landed, and the user's `git pull` will say what is in the way
                self._move_own(own, new)

    def _move_own(self, old: str, new: str) -> bool:
        with uninterrupted():
            return local_base.move(self.source, self._project.base, old, new)

    def _remove_branches(self, intent: Intent) -> None:
        """Remove the branches that the board made for the cards. One that a person named stays."""
        spent: dict[str, str] = {}
        with self._holder.session.read() as tx:
            for landing in _landings(tx, intent):
                if task := landing_outcomes.waiting(tx, landing):
                    spent |= card_commits.own_branches(tx, task, landing.commits)
        with suppress(Conflict), uninterrupted():  # a branch that stays does no harm
            merges.remove_branches(self.source, spent)


def _landings(tx: Tx, intent: Intent) -> list[Landing]:
    """Return the attempts that a move was made for, except any that another has replaced."""
    found = (landings.get(tx, task_id) for task_id in intent.tickets)
    return [one for one in found if one and one.ticket == intent.tickets[one.task_id]]
