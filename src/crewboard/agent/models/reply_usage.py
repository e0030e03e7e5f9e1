"""What a model request used, read from the bytes of its reply, so that one which cannot be parsed is counted too."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from crewboard.agent.models.token_estimates import BYTES_PER_TOKEN
from crewboard.domain.records import Json

REPLY_MB = 4
STREAM_MB = 128  # a stream wraps every few characters in an event
_MOST_TOKENS = 10**9  # a larger count is the server's mistake
_USAGE = re.compile(r'"usage"\s*:\s*(?=\{)')
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class ReplyTooLarge(Exception):
    """A reply passed its limit. An SDK may report that as a failed connection, so test `ReplyUsage.too_large`."""


@dataclass
class ReplyUsage:
    """What is known of one request."""

    accepted: bool = False  # it was sent, and has not been refused
    streamed: bool = False
    body: bytearray = field(default_factory=bytearray)  # of a reply that is not streamed
    arrived: int = 0  # bytes
    written: int = 0  # bytes of text, reasoning and arguments in a stream, or of a plain reply
    error: Json | None = None  # one that came with HTTP 200
    _streamed_counts: Counter[str] = field(default_factory=Counter)  # the highest of each, as they only grow
    _written_when_counted: int = 0  # how much of `written` those counts cover

    @property
    def limit_mb(self) -> int:
        return STREAM_MB if self.streamed and self.written <= REPLY_MB * 2**20 else REPLY_MB

    @property
    def too_large(self) -> bool:
        return self.arrived > self.limit_mb * 2**20

    @property
    def billed(self) -> bool:
        return self.accepted or any(self._reported().values())

    @property
    def prompt_tokens(self) -> int:
        """The prompt's size as the server reported it, or 0."""
        return _prompt(self._reported())

    def note_event(self, event: bytes | bytearray, written: int) -> None:
        """Take in an event of a stream, and how many bytes the model has written with it."""
        if counts := _counts(event):
            # Some servers repeat their first count beside each piece of text.
            is_repeat = written > self.written and _output(counts) <= _output(self._streamed_counts)
            if not is_repeat:
                self._written_when_counted = written
            self._streamed_counts |= counts
        self.written = written

    def tokens(self, asked: int, written: int | None = None) -> tuple[int, int]:
        """Return the tokens in and out. The estimates `asked` and `written` stand in for what was not reported.

        `written` is None if the reply could not be used. It is then estimated from the bytes that arrived.
        """
        reported = self._reported()
        total = reported["total_tokens"]
        received = reported["completion_tokens"] or reported["output_tokens"]
        if total:
            asked = min(asked, max(total - received, 0))
        sent = _prompt(reported) or asked
        thinking = max(total - sent - received, 0)  # some servers count it only in the total
        if not (received or total) or self._counts_are_early(is_whole=written is not None):
            estimate = self.written // BYTES_PER_TOKEN if written is None else written
            received = max(received, estimate)
        return sent, received + thinking

    def _counts_are_early(self, *, is_whole: bool) -> bool:
        """Return whether a stream's counts leave out some of its text, as those of its first event do."""
        if not self.streamed:
            return False
        if self.written > self._written_when_counted:
            return True
        return not is_whole and not _output(self._streamed_counts)

    def _reported(self) -> Counter[str]:
        return self._streamed_counts if self.streamed else _counts(self.body)


def _counts(data: bytes | bytearray) -> Counter[str]:
    """Return the counts in the `usage` objects of a reply or an event, even one that is not valid JSON."""
    counts: Counter[str] = Counter()
    text = data.decode(errors="replace")
    for match in _USAGE.finditer(text):
        with suppress(ValueError, RecursionError):
            usage, _ = json.JSONDecoder().raw_decode(text, match.end())
            for name, number in usage.items():
                if isinstance(number, int | float) and 0 <= number <= _MOST_TOKENS:
                    counts[name] = max(counts[name], int(number))
    return counts


def _prompt(counts: Counter[str]) -> int:
    return counts["prompt_tokens"] or sum(counts[name] for name in _INPUT)


def _output(counts: Counter[str]) -> int:
    return max(counts["completion_tokens"], counts["output_tokens"], counts["total_tokens"] - _prompt(counts))
