"""Uploading what a person edits in the scratch folder of a card that waits for them, which any host may run next."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor

from crewboard.access.session import Session
from crewboard.board import runs, tasks
from crewboard.services import shared_files

logger = logging.getLogger(__name__)
_SECONDS = 10.0


class EditSharer:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "edit-sharer")  # an upload can take minutes
        self._latest: dict[str, tuple[float, Future[None]]] = {}  # by board

    def inspect(self, session: Session) -> None:
        """Start on the board's folders, if it is time to look at them again."""
        if not session.settings.files_url:
            return
        began, look = self._latest.get(session.board, (0.0, None))
        if not look or (look.done() and time.monotonic() - began > _SECONDS):
            self._latest[session.board] = time.monotonic(), self._thread.submit(_share_or_log, session)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)


def _share_or_log(session: Session) -> None:
    try:
        with session.on(session.board) as own:
            with own.read() as tx:
                waiting = tasks.several(tx, runs.waiting_with_shared_files(tx, own.home.host))
            for task in waiting:
                shared_files.upload_changes(own, task)
    except Exception:
        logger.exception("Could not share the files that were changed by hand on %s", session.board)
