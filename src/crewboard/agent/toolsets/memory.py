"""Notes that a profile keeps from one run to the next."""

from crewboard.agent import prompts
from crewboard.agent.job import Job
from crewboard.agent.tools import Toolset, tool
from crewboard.domain.errors import NotFound, TooLarge
from crewboard.domain.text import count
from crewboard.verbs import memory

_GUIDE = prompts.read("memory")


def _notes(job: Job) -> str:
    """Return the notes as text. If a limit was lowered after they were written, only the newest that fit."""
    notes = memory.list_notes(job.session)
    settings = job.session.settings
    room = settings.memory_chars
    lines: list[str] = []
    for note in reversed(notes[-settings.memory_notes :]):
        if len(note.text) <= room:
            room -= len(note.text)
            lines.insert(0, f"[{note.id}] {note.text}")
    if left_out := len(notes) - len(lines):
        lines.append(f"({count(left_out, 'more note')} did not fit.)")
    return job.session.current.mask("\n".join(lines))


def memory_add(job: Job, text: str) -> str:
    """Save one short note for your later cards."""
    try:
        return f"Saved as note {memory.add_note(job.session, text).id}."
    except TooLarge as full:
        raise TooLarge(f"{full} Your notes now:\n{_notes(job) or 'none'}") from None


def memory_replace(job: Job, note: int, text: str) -> str:
    """Replace the note that has this number."""
    try:
        return f"Replaced. It is now note {memory.edit_note(job.session, note, text).id}."
    except NotFound:
        raise _gone(job, note) from None


def memory_remove(job: Job, note: int) -> str:
    """Remove the note that has this number."""
    try:
        return f"Removed note {memory.remove_note(job.session, note).id}."
    except NotFound:
        raise _gone(job, note) from None


def _gone(job: Job, note: int) -> NotFound:
    return NotFound(
        f"There is no note {note}. Another run may have changed it. Your notes now:\n{_notes(job) or 'none'}"
    )


class _Memory(Toolset):
    def briefing(self, job: Job) -> str:
        return f"{_GUIDE}\n\n{_notes(job)}".rstrip()


TOOLSET = _Memory(tool(memory_add), tool(memory_replace), tool(memory_remove))
