"""Checked sources. An address that nobody in the goal opened is refused once, and after that is marked."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from crewboard.agent import paths
from crewboard.agent.job import Job
from crewboard.board import sources
from crewboard.board.sources import State
from crewboard.domain import encodings
from crewboard.domain.errors import CrewboardError, Invalid
from crewboard.domain.records import Json, Task
from crewboard.domain.states import TaskKind
from crewboard.domain.text import cleaned
from crewboard.profiles import profile

READ_BYTES = 1_000_000  # of each attachment, and of each Markdown file that is handed in
_WEB_TOOLSETS = {"web", "browser"}
_NAMED = 20


def record_opened(job: Job, addresses: Iterable[str]) -> None:
    _record(job, State.OPENED, addresses)


def checked(job: Job, markdown: str) -> str:
    """Return a document's Markdown with its unchecked addresses marked. Raise `Invalid` the first time for each."""
    addresses = unchecked(job, markdown)
    refuse_once(job, addresses)
    return _with_marks(markdown, addresses)


def checked_result(job: Job, arguments: Json) -> Json:
    """Check the arguments of `kanban_complete`. A Markdown artifact stays as it is: its marks go in the summary."""
    summary = arguments.get("summary") or ""
    addresses = unchecked(job, summary, *_markdown_files(job, arguments.get("artifacts") or ()))
    if not addresses:
        return arguments
    refuse_once(job, addresses)
    return {**arguments, "summary": _with_marks(summary, addresses)}


def marked(job: Job, text: str) -> str:
    """Return a text that can no longer be refused, with its unchecked addresses marked."""
    return _with_marks(text, unchecked(job, text))


def unchecked(job: Job, *texts: str) -> list[str]:
    """Return the cited addresses that nobody in the goal opened and no person gave."""
    if job.task.kind in (TaskKind.REVIEW, TaskKind.SPECIFICATION) or not any("://" in text for text in texts):
        return []
    from crewboard.documents import citations

    missing = {citations.key(address): address for text in texts for address in citations.cited(text)}
    if not missing:
        return []
    with job.session.read() as tx:
        goal = sources.goal(tx, job.task)
        ids = [task.id for task in goal]
        opened = sources.of(tx, ids, State.OPENED)
        written = sources.written_by_people(tx, ids)
        attached = sources.attached_by_people(tx, ids)
    if not opened and not _has_web_tools(job, goal):
        return []
    known = set(map(citations.key, opened)) | citations.mentioned("\n".join([*written, job.profile.soul()]))
    for file_key in attached:
        if missing.keys() - known:
            known |= citations.mentioned(_attachment_text(job.session.file_store / file_key))
    return [address for key, address in missing.items() if key not in known]


def refuse_once(job: Job, addresses: Sequence[str]) -> None:
    """Raise `Invalid` if this card has not yet been refused for one of these addresses."""
    if not addresses:
        return
    from crewboard.documents.citations import key

    with job.session.read() as tx:
        refused = set(map(key, sources.of(tx, [job.task.id], State.REFUSED)))
    if all(key(address) in refused for address in cleaned(list(addresses), job.session.current.mask)):
        return
    _record(job, State.REFUSED, addresses)
    lines = [f"- {address}" for address in addresses[:_NAMED]]
    if len(addresses) > _NAMED:
        lines.append(f"- and {len(addresses) - _NAMED:,} more")
    can_open = _WEB_TOOLSETS.intersection(job.profile.loaded_toolsets)
    remedy = "Open each, and see that it says what you claim" if can_open else "Cite the pages that were opened instead"
    raise Invalid(
        "Not accepted yet. Nobody in this goal opened these addresses, and a search result does not count:\n"
        + "\n".join(lines)
        + f"\n{remedy}, or take them out. If you send them again, they are kept and marked as not checked."
    )


def _record(job: Job, state: State, addresses: Iterable[str]) -> None:
    with job.session.write() as tx:
        sources.record(tx, job.task.id, state, cleaned(list(addresses), job.session.current.mask))


def _with_marks(text: str, addresses: Sequence[str]) -> str:
    if not addresses:
        return text
    from crewboard.documents import citations

    return citations.marked(text, addresses)


def _has_web_tools(job: Job, goal: Sequence[Task]) -> bool:
    for name in {task.assignee for task in goal if task.assignee}:
        with suppress(CrewboardError):  # it has been removed, or is another host's
            if _WEB_TOOLSETS.intersection(profile.load(job.session.home, name).loaded_toolsets):
                return True
    return False


def _markdown_files(job: Job, artifacts: Iterable[str]) -> Iterator[str]:
    for name in artifacts:
        if name.lower().endswith(".md"):
            with suppress(CrewboardError, OSError):  # handing it in will say what is wrong
                yield _start_of(paths.readable(job, name))


def _attachment_text(path: Path) -> str:
    from crewboard.documents import reading

    try:
        if not reading.is_document(path):
            return _start_of(path)
        with closing(reading.Documents()) as documents:
            return documents.open(path).read(READ_BYTES)
    except (CrewboardError, OSError):  # then the writer has not read an address there either
        return ""


def _start_of(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return encodings.decode(file.read(READ_BYTES))[0]
