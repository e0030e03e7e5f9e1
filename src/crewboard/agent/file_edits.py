"""Replacing text in a file: all the edits or none, in the file's own encoding and line ends."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from heapq import nlargest
from itertools import accumulate
from pathlib import Path

from crewboard.agent import card_files, copied_masks, file_views, paths
from crewboard.agent.job import Job
from crewboard.documents import text as text_files
from crewboard.domain.errors import Forbidden, Invalid, TooLarge
from crewboard.domain.text import clip, count
from crewboard.settings import env_files
from crewboard.settings.checked_paths import CheckedPath
from crewboard.settings.masks import MASK

EDIT_BYTES = 20 * 1024 * 1024
_NEAREST_LINES = 40
_NEAREST_CHARS = 3000
_COMPARED = 20  # passages, chosen by the words that they share with the text
_COMPARED_CHARS = 600
_ALIKE = 0.6
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Edit:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    old: str
    new: str
    replace_all: bool = False


def apply(job: Job, path: str, edits: Sequence[Edit]) -> str:
    """Make the edits in turn, and save the file if all of them fit."""
    target, original = _target_and_original(job, path)
    if original.is_file() and original.stat().st_size > EDIT_BYTES:
        raise TooLarge(f"{path} is too large to edit: the limit is {count(EDIT_BYTES, 'byte')}.")
    saved = text_files.load(original, file_views.encoding_of(job, original))
    # The edit works on what the agent is shown. Otherwise, whether `old` is found would give a value away.
    is_env = file_views.is_env(original, named=path)
    text = env_files.hidden(saved.text) if is_env else saved.text
    total = 0
    for number, edit in enumerate(edits, 1):
        which = f"No edit was made, because of edit {number}. " if len(edits) > 1 else ""
        found = text_files.occurrences(text, edit.old)
        if not found and MASK in edit.old and not is_env:
            raise Invalid(
                f"{which}{MASK} stands for a value that you are not shown. Give text from before or after it."
            )
        if not found:
            shown = file_views.mask_for(job, original, named=path)(text)
            advice = _nearest(shown, edit.old) or "Read the file, and copy the text exactly."
            raise Invalid(f"{which}That text is not in {path}. {advice}")
        if found > 1 and not edit.replace_all:
            advice = "Give more of what surrounds it, or set replace_all."
            raise Invalid(f"{which}That text occurs {found} times in {path}. {advice}")
        if len(text) + found * (len(edit.new) - len(edit.old)) > 2 * EDIT_BYTES:
            raise TooLarge(f"{which}{path} would grow past {count(2 * EDIT_BYTES, 'character')}.")
        text = text_files.replaced(text, edit.old, edit.new)
        total += found
    if is_env:
        text = env_files.restored(text, saved.text, whole=False)
    elif text.count(MASK) > saved.text.count(MASK):
        copied_masks.refuse_once(job, path, text)
    target.save(saved.encode(text))
    file_views.remember(job, target, saved.encoding.name)
    where = path if original == target else f"your workspace's new copy of {path}"
    return f"Replaced {count(total, 'occurrence')} in {where}{file_views.saved_as(saved.encoding.name)}."


def _target_and_original(job: Job, path: str) -> tuple[CheckedPath, CheckedPath]:
    """Return the file to write and the one to read. A card's file is never changed: its name makes a copy."""
    if Path(path).is_relative_to(job.session.file_store):
        raise Forbidden(f'{path} cannot be changed. To edit a copy in your workspace, give only "{Path(path).name}".')
    target = paths.writable(job, path)
    return target, card_files.handed(job, path) or target


def _nearest(text: str, old: str) -> str:
    """Quote the lines that are most like `old`, if any are much like it."""
    lines = _lines(text)
    wanted = _lines(old.strip())[:_NEAREST_LINES]
    words = set(_WORD.findall(" ".join(wanted)))
    scores = [len(words.intersection(_WORD.findall(line))) for line in lines]
    totals = [0, *accumulate(scores)]
    size = min(len(wanted), len(lines))
    likely = nlargest(_COMPARED, range(len(lines) - size + 1), key=lambda at: totals[at + size] - totals[at])
    likeness = {at: _likeness(lines[at : at + size], wanted) for at in likely}
    start = max(likeness, key=likeness.__getitem__)
    if not words or likeness[start] < _ALIKE:
        return ""
    passage = "\n".join(f"{at + 1}\t{lines[at]}" for at in range(start, start + size))
    return f"The nearest is:\n{clip(passage, _NEAREST_CHARS)}"


def _likeness(some: list[str], others: list[str]) -> float:
    first, second = ("\n".join(map(str.strip, lines))[:_COMPARED_CHARS] for lines in (some, others))
    return SequenceMatcher(None, first, second, autojunk=False).ratio()


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", text)
