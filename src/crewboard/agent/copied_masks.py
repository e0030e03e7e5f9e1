"""Keeping a model from writing the mask that it was shown in place of the real value."""

from crewboard.agent.job import Job
from crewboard.domain.errors import Invalid
from crewboard.settings.masks import MASK


class _Warned(set[str]):
    """The files and commands for which the mask has been refused in this run."""


def refuse_once(job: Job, subject: str, text: str) -> None:
    """Refuse text that holds the mask, the first time for this file or command. A report may well quote it."""
    warned = job.state(_Warned)
    if MASK in text and subject not in warned:
        warned.add(subject)
        raise Invalid(
            f"Nothing was done, as {MASK} only stands for a value that you are not shown. Leave the text that has it "
            "alone, or read the value from the environment. If you do mean those very characters, send this again."
        )
