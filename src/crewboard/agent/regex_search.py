"""Searching files by regular expression. RE2 takes time in step with the text, whatever the pattern."""

import time
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator

import re2

from crewboard.agent import file_search, file_views
from crewboard.agent.job import Job
from crewboard.domain.errors import Invalid

SECONDS = 30
MATCHES = 100
RESULT_CHARS = 12_000
_LINE_CHARS = 240
_BEFORE_MATCH = 80
_SEAM_CHARS = 1000  # in a line that is read in pieces, a longer match may be missed
_BATCH_CHARS = 32_000
_PATTERN_BYTES = 1024 * 1024  # when compiled

Line = tuple[int, str]


class _Enough(Exception):
    """The search has reached a limit."""


class Search:
    """One search, which gathers its result as `grep -n` lines under each file's name."""

    def __init__(self, job: Job, regex: str, context: int) -> None:
        self._job = job
        self._regex = _compiled(regex)
        self._context = context
        self._doubts = file_search.Doubts()
        self._shown: list[str] = []
        self._room = RESULT_CHARS
        self._matches = 0
        self._deadline = 0.0

    def run(self, files: Iterable[file_search.Found]) -> str:
        self._deadline = time.monotonic() + SECONDS
        try:
            for file in files:
                self._check_time()
                self._search(file)
        except _Enough as limit:
            self._shown.append(f"[Stopped {limit}. Narrow the regex, the path or the pattern.]")
        found = self._shown or ["No matches. An ignored file or folder is searched only if it is the path."]
        return "\n".join([*found, *self._doubts.notes()])

    def _search(self, file: file_search.Found) -> None:
        before: deque[Line] = deque(maxlen=self._context)
        last_shown = 0
        last_match = 0
        for number, text, at in self._lines(file):
            if at is not None and number != last_match:
                self._matches += 1
                if self._matches > MATCHES:
                    raise _Enough(f"after {MATCHES} matches")
                if not last_match:
                    self._show(str(file_search.shown(self._job, file)))
                for earlier, line in before:
                    if last_shown < earlier < number:
                        self._show(f"{earlier}-{_excerpt(line, 0)}")
                self._show(f"{number}:{_excerpt(text, at)}")
                last_shown = last_match = number
            elif last_match and last_shown < number <= last_match + self._context:
                self._show(f"{number}-{_excerpt(text, 0)}")
                last_shown = number
            elif not before or before[-1][0] != number:
                before.append((number, text))

    def _lines(self, file: file_search.Found) -> Iterator[tuple[int, str, int | None]]:
        """Yield each line, with where it matches. Secrets are masked first, or a match could spell one out."""
        for batch in _batches(file_search.pieces(self._job, file, _SEAM_CHARS, self._doubts)):
            self._check_time()
            mask = file_views.mask_for(self._job, file.real, named=file.named.name)
            whole = "\n".join(text for _, text in batch)
            masked = mask(whole)
            may_match = self._regex.search(masked)  # most batches do not, and one call is far quicker than many
            for number, line in batch:
                text = line if masked == whole else mask(line)
                found = may_match and self._regex.search(text)
                yield number, text, found.start() if found else None

    def _show(self, line: str) -> None:
        self._room -= len(line) + 1
        if self._room < 0:
            raise _Enough(f"at {RESULT_CHARS:,} characters")
        self._shown.append(line)

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise _Enough(f"after {SECONDS} s")


def _compiled(regex: str) -> "re2._Regexp":
    options = re2.Options()
    options.log_errors = False
    options.max_mem = _PATTERN_BYTES
    try:
        return re2.compile("(?m)" + unicodedata.normalize("NFC", regex), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise Invalid(f"Bad regex: {cause}. Escape literal signs. RE2 has no look-around or back-references.") from None


def _batches(lines: Iterable[Line]) -> Iterator[list[Line]]:
    batch: list[Line] = []
    size = 0
    for number, text in lines:
        batch.append((number, text.removesuffix("\n")))
        size += len(text)
        if size >= _BATCH_CHARS:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def _excerpt(line: str, at: int) -> str:
    """Return the line, or of a long one the part around `at`."""
    if len(line) <= _LINE_CHARS:
        return line
    start = max(0, at - _BEFORE_MATCH)
    end = start + _LINE_CHARS
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")
