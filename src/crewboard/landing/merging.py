"""One round of the merge queue: merge what is ready, check it as a whole, and halve it to find a card that fails."""

from collections.abc import Sequence
from typing import NamedTuple

from crewboard.board import landing_outcomes, landings, shown_work, tasks
from crewboard.board.landings import Landing
from crewboard.board.merge_queue import LOOK_AGAIN_SECONDS
from crewboard.domain.errors import Conflict
from crewboard.domain.projects import Project
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.text import clip
from crewboard.landing import card_commits, checks
from crewboard.landing.base import Base
from crewboard.landing.lease import Holder
from crewboard.services import host_questions
from crewboard.services.project_checkouts import Result
from crewboard.workspaces.git.commands import shown
from crewboard.workspaces.merging import local_base, merges

MOST_CARDS = 50
_LEAST_SIZE = 4
_RECHECK_SECONDS = 900  # a base that fails may do so by accident


class Entry(NamedTuple):
    landing: Landing
    task: Task
    merged: str  # the base with this card and those before it


class BatchSize:
    """The most cards that the next batch takes. A failure wastes the merges behind it, so it halves this."""

    def __init__(self) -> None:
        self.cards = MOST_CARDS

    def grow(self) -> None:
        self.cards = min(self.cards * 2, MOST_CARDS)

    def shrink(self) -> None:
        self.cards = max(self.cards // 2, _LEAST_SIZE)


class Batch:
    """The first cards of a queue that share a tenant, and so a checkout, and were allowed the same hosts."""

    def __init__(self, holder: Holder, project: Project, base: Base, queue: Sequence[Landing], size: BatchSize) -> None:
        self._holder = holder
        self._session = holder.session
        self._project = project
        self._base = base
        self._size = size
        self._tip = base.tip()
        with self._session.read() as tx:
            cards = tasks.several(tx, [one.task_id for one in queue])
            hosts = {card.id: host_questions.granted(tx, card) for card in cards}
            period = tx.now // _RECHECK_SECONDS
        self._tenant = cards[0].tenant
        self._hosts = hosts[cards[0].id]
        alike = {card.id for card in cards if card.tenant == self._tenant and hosts[card.id] == self._hosts}
        self._queue = [pair for pair in zip(queue, cards, strict=True) if pair[1].id in alike][: size.cards]
        self._conditions = shown_work.digest(self._tip, project, period)

    def land(self) -> None:
        """Land, send back or hold at least one card, unless something has changed meanwhile."""
        entries = self._merged()
        if not entries:
            return
        result = self._check(entries)
        if result.passed:
            self._size.grow()
            self._move(entries)
            return
        self._size.shrink()
        good, result = self._passing_part(entries, result)
        if good:
            if self._move(entries[:good]):
                self._send_back_failed(entries[good], result)
        elif self._check_base().passed:
            self._send_back_failed(entries[0], result)
        else:
            self._try_afresh(entries)

    def _try_afresh(self, entries: Sequence[Entry]) -> None:
        """Rule out that the base fails only through what an earlier check has left in the checkout."""
        checks.start_afresh(self._session, self._project, self._tenant)
        of_base = self._check_base()
        if not of_base.passed:
            self._land_a_repair(entries, of_base)
        elif (result := self._check(entries[:1])).passed:
            self._move(entries[:1])
        else:
            self._send_back_failed(entries[0], result)
            checks.start_afresh(self._session, self._project, self._tenant)

    def _merged(self) -> list[Entry]:
        """Merge each card onto those before it. One that conflicts only with those is left for the next round."""
        uncommitted = None if self._project.push else local_base.Uncommitted(self._base.source, self._project.base)
        entries: list[Entry] = []
        for landing, task in self._queue:
            if landing.held and landing.held_on == self._conditions:
                self._hold(landing, landing.held, self._conditions)
                continue
            before = entries[-1].merged if entries else self._tip
            self._take_up(landing, task)
            try:
                merged, conflicts = self._merge(before, landing, task)
            except Conflict as error:
                self._hold(landing, Reason(Code.LANDING_ERROR, error=self._session.current.mask(str(error))))
                continue
            if conflicts:
                self._send_back_if_conflicting(landing, task)
            elif obstacle := uncommitted and uncommitted.obstacle(before, merged):
                self._hold(landing, obstacle)
            else:
                entries.append(Entry(landing, task, merged))
        return entries

    def _take_up(self, landing: Landing, task: Task) -> None:
        """End its hold, and settle which commits are to land."""
        landing.commits = card_commits.commits(self._session, landing, task)
        landing.held = None
        with self._holder.write() as tx:
            if landing_outcomes.waiting(tx, landing):
                landings.put(tx, landing)

    def _merge(self, onto: str, landing: Landing, task: Task) -> merges.Merged:
        message = f"Merge {task.branch_name}: {task.title}\n\nCard: {task.id}\n"
        return merges.onto(self._base.source, onto, list(landing.commits.values()), message)

    def _check(self, entries: Sequence[Entry]) -> Result:
        commit = entries[-1].merged
        if commit == self._tip:
            return Result()
        cards = [one.task for one in entries]
        return checks.run(self._session, self._project, self._tenant, commit, cards, self._hosts)

    def _check_base(self) -> Result:
        return checks.run(self._session, self._project, self._tenant, self._tip, [], self._hosts)

    def _passing_part(self, entries: Sequence[Entry], failure: Result) -> tuple[int, Result]:
        """Return how many of the first cards pass together, and how they fail with the next."""
        good = 0
        bad = len(entries)
        while bad - good > 1:
            middle = (good + bad) // 2
            result = self._check(entries[:middle])
            if result.passed:
                good = middle
            else:
                bad = middle
                failure = result
        return good, failure

    def _land_a_repair(self, entries: Sequence[Entry], of_base: Result) -> None:
        """Land the first card that passes alone on a base that fails. The others wait, and none is blamed."""
        reason = Reason(Code.BASE_FAILS, base=self._project.base, commit=self._tip[:12], error=clip(str(of_base), 2000))
        for entry in entries:
            self._hold(entry.landing, reason, self._conditions)
        for landing, task, _ in entries[1:]:  # the first has failed alone already
            merged, conflicts = self._merge(self._tip, landing, task)
            alone = [Entry(landing, task, merged)]
            if not conflicts and self._check(alone).passed:
                self._move(alone)
                return

    def _move(self, entries: Sequence[Entry]) -> bool:
        return self._base.move(self._tip, entries[-1].merged, [one.landing for one in entries])

    def _send_back_if_conflicting(self, landing: Landing, task: Task) -> None:
        if conflicts := self._merge(self._tip, landing, task).conflicts:
            self._send_back(landing, f"It conflicts with {self._project.base} in: {shown(conflicts)}.")

    def _send_back_failed(self, entry: Entry, result: Result) -> None:
        self._send_back(entry.landing, f"It does not work together with {self._project.base} as that is now. {result}")

    def _send_back(self, landing: Landing, facts: str) -> None:
        with self._holder.write() as tx:
            landing_outcomes.send_back(tx, landing, self._session.current.mask(facts))

    def _hold(self, landing: Landing, reason: Reason, held_on: str | None = None) -> None:
        with self._holder.write() as tx:
            landing_outcomes.hold(tx, landing, reason, LOOK_AGAIN_SECONDS, held_on)
