"""Showing a reply's text in the run's log while the model writes it."""

from crewboard.agent.job import Job
from crewboard.domain.text import cleaned


class LiveText:
    """Copies one reply at a time to the log. A secret is masked even when it arrives in pieces."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._heading = ""
        self._held = ""  # the end of the text, while that may be the start of a secret
        self.shown = False  # whether the latest reply's text is in the log

    def begin(self, model: str) -> None:
        """Get ready for a reply. What was held back of one that broke off is dropped, as it may be half a secret."""
        self._heading = f"[{model} writes] "
        self._held = ""
        self.shown = False

    def add(self, text: str) -> None:
        if not self.shown:
            text = text.lstrip()
        if not text or not self._job.log_piece:
            return
        safe, self._held = self._job.session.current.mask.split(self._held + text)
        self._job.log_piece(self._heading + cleaned(safe, mask=str))
        self._heading = ""
        self.shown = True

    def end(self) -> None:
        """Show the rest of a reply that has come whole."""
        if self._held and self._job.log_piece:
            self._job.log_piece(self._held)
