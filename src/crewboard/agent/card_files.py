"""Finding the file that a document names."""

from crewboard.agent import paths
from crewboard.agent.job import Job
from crewboard.board import files
from crewboard.services import task_sources
from crewboard.settings.checked_paths import CheckedPath


def find(job: Job, path: str) -> CheckedPath | None:
    """Look in the workspace, then among the files of the card and of those that it builds on, then in their folders.

    So a report's source still finds its images when a later card typesets it.
    """
    file = paths.readable(job, path)
    if file.is_file():
        return file
    with job.session.read() as tx:
        cards = [job.task, *task_sources.sources(tx, job.task)]
        keys = [one.key for card in cards for one in reversed(files.of(tx, card.id)) if one.name == path]
    places = [job.session.file_store / key for key in keys] + [folder / path for folder in job.readable]
    return next((paths.readable(job, str(place)) for place in places if place.is_file()), None)


def handed(job: Job, name: str) -> CheckedPath | None:
    """Return the attachment or artifact of that name, unless the workspace has a file of its own there."""
    found = None if paths.readable(job, name).exists() else find(job, name)
    return found if found and found.is_relative_to(job.session.file_store.resolve()) else None
