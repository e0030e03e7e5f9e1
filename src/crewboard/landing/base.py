"""A project's base as the lander reads and moves it. A move is recorded first, so a kill at any step loses nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from crewboard.board import landing_outcomes, landings, merge_queue, pausing, projects, tasks
from crewboard.board.landings import Landing, Stage
from crewboard.board.merge_queue import Intent
from crewboard.domain.errors import Conflict
from crewboard.domain.projects import Project
from crewboard.domain.states import Ending
from crewboard.landing.lease import Holder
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

    def followed_from(self, tip: str) -> str | None:
        """Return where the user's own branch is, if it can follow the base. Unpushed commits keep it where it is."""
        own = self.source.commit(f"refs/heads/{self._project.base}")
        return own if own and self.source.includes(tip, own) else None

    def move(self, old: str, new: str, landing: Sequence[Landing]) -> bool:
        """Move the base, and finish the cards. Return False if it, a card or the project has changed meanwhile."""
        intent = Intent(old, new, {one.task_id: one.ticket for one in landing})
        with self._holder.write() as tx:
            is_wanted = all(landing_outcomes.waiting(tx, one) for one in landing) and not pausing.paused(tx)
            if not is_wanted or projects.named(tx, self._project.name) != self._project:
                return False
            merge_queue.set_intent(tx, self._project.name, intent)
        if self._project.push:
            has_moved = remote_base.push(self._project, old, new)
        else:
            has_moved = local_base.move(self.source, self._project.base, old, new)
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
        if has_moved and self._project.push and (own := self.followed_from(intent.new)):
            with suppress(Conflict):  # the work has landed, and the user's `git pull` will say what is in the way
                local_base.move(self.source, self._project.base, own, intent.new)
        with self._holder.write() as tx:
            merge_queue.set_intent(tx, self._project.name, None)
            for task_id, ticket in intent.tickets.items() if has_moved else ():
                landing = landings.get(tx, task_id)
                if landing and landing.ticket == ticket:
                    landing_outcomes.landed(tx, landing, self._project.base, intent.new)

    def clear_branches(self) -> None:
        """Remove the branches that the board made for cards which have landed. One that a person named stays."""
        with self._holder.session.read() as tx:
            landed = [
                (one, landings.carried(tx, tasks.get(tx, one.task_id)))
                for one in merge_queue.to_clear(tx, self._project.name)
            ]
        for landing, cards in landed:
            made = {f"kanban{mark}{card.id}" for card in cards if card.ending is Ending.SUCCEEDED for mark in "/-"}
            for branch in made.intersection(landing.commits):
                with suppress(Conflict):  # a branch that stays does no harm
                    merges.remove_branch(self.source, branch, landing.commits[branch])
            with self._holder.write() as tx:
                if landings.get(tx, landing.task_id) == landing:
                    landings.put(tx, replace(landing, stage=Stage.CLEARED))
