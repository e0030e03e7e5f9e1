"""Looking at a project's forge when that is due. Each step starts from what is stored, so any can be cut off."""

from collections.abc import Iterator
from contextlib import contextmanager

from crewboard.board import forge_polls, forge_threads, landing_outcomes, merge_queue
from crewboard.board.forge_polls import Poll
from crewboard.board.forge_threads import Kind, Thread
from crewboard.board.landings import Landing
from crewboard.board.merge_queue import LeaseLost
from crewboard.domain.errors import CrewboardError, StorageError
from crewboard.domain.projects import Land, Project
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.text import cleaned
from crewboard.forges import connecting
from crewboard.forges.client import Replies, Unavailable
from crewboard.landing import issues, pull_requests
from crewboard.landing.lease import Holder
from crewboard.landing.visit import Visit


class Polling:
    def __init__(self, holder: Holder, project: Project) -> None:
        self._holder = holder
        self._session = holder.session
        self._project = project
        self._troubles: dict[str, str] = {}  # by the card or issue that each stopped

    def run(self) -> None:
        """Look at the forge, unless it has asked to be left alone. The cards that wait say what went wrong."""
        name = self._project.name
        with self._session.read() as tx:
            last = forge_polls.get(tx, name)
            known = forge_polls.replies(tx, name)
            is_limited = last.limited_until > tx.now
        if is_limited:
            self._hold(self._queue(), last.trouble or "")
            return
        replies = known
        rest = 0.0
        try:
            replies = self._visit(known)
        except (LeaseLost, StorageError):
            raise
        except CrewboardError as error:
            rest = error.seconds if isinstance(error, Unavailable) else 0
            self._troubles = {"": str(error)}
            self._hold(self._queue(), str(error))
        mask = self._session.current.mask
        trouble = cleaned(next(iter(self._troubles.values()), None), mask)
        with self._holder.write() as tx:
            due_at = tx.now + max(rest, tx.settings.forge_poll_seconds)
            forge_polls.put(tx, name, Poll(due_at, tx.now + rest, trouble))
            if replies != known:
                forge_polls.keep_replies(tx, name, cleaned(replies, mask))

    def _visit(self, known: Replies) -> Replies:
        with connecting.connect(self._project, self._session.current.variables, known) as forge:
            visit = Visit(self._holder, self._project, forge)
            forge.require_access()
            if self._project.follows_remote:
                visit.fetch()
            for thread in self._threads(Kind.PULL):
                if not thread.is_over:
                    with self._apart(thread.task_id):
                        pull_requests.follow(visit, thread)
            for landing in self._queue():
                if landing.task_id not in self._troubles:
                    with self._apart(landing.task_id):
                        pull_requests.land(visit, landing)
                if landing.task_id in self._troubles:
                    self._hold([landing], self._troubles[landing.task_id])
            self._visit_issues(visit)
            return forge.client.replies

    def _visit_issues(self, visit: Visit) -> None:
        with self._apart("the issues"):
            for number in issues.untaken(visit):
                with self._apart(f"issue {number}"):
                    issues.take(visit, number)
        for thread in self._threads(Kind.ISSUE):
            with self._apart(thread.task_id):
                issues.follow(visit, thread)

    @contextmanager
    def _apart(self, subject: str) -> Iterator[None]:
        """Keep a fault of one card or issue from stopping the others."""
        try:
            yield
        except (LeaseLost, StorageError, Unavailable):
            raise
        except CrewboardError as error:
            self._troubles[subject] = f"{subject}: {error}"

    def _threads(self, kind: Kind) -> list[Thread]:
        with self._session.read() as tx:
            return forge_threads.followed(tx, self._project, kind)

    def _queue(self) -> list[Landing]:
        with self._session.read() as tx:
            return list(merge_queue.queued(tx, self._project.name)) if self._project.land is Land.PR else []

    def _hold(self, queue: list[Landing], trouble: str) -> None:
        reason = Reason(Code.LANDING_ERROR, error=trouble).masked(self._session.current.mask)
        with self._holder.write() as tx:
            for landing in queue:
                landing_outcomes.hold(tx, landing, reason, pull_requests.UNTIL_NEXT_POLL)
