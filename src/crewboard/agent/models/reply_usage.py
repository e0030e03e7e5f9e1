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
    body: bytearray = field(default_factory=bytearray)  # of a stream, only the events that report usage
    arrived: int = 0  # bytes
    written: int = 0  # bytes of text, reasoning and arguments in a stream
    error: Json | None = None  # one that came with HTTP 200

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
        reported = self._reported()
        return reported["prompt_tokens"] or sum(reported[name] for name in _INPUT)

    def tokens(self, asked: int, written: int | None = None) -> tuple[int, int]:
        """Return the tokens in and out. The estimates `asked` and `written` stand in for what was not reported.

        `written` is None if the reply could not be used. It is then estimated from the bytes that arrived.
        """
        reported = self._reported()
        total = reported["total_tokens"]
        sent = self.prompt_tokens
        received = reported["completion_tokens"] or reported["output_tokens"]
        if total:  # some servers count thinking only here
            sent = sent or min(asked, max(total - received, 0))
            return sent, max(received, total - sent)
        if written is not None:
            return sent or asked, received or written
        if self.streamed:  # its first event reports a token or two, and its last may not have come
            return sent or asked, max(received, self.written // BYTES_PER_TOKEN)
        return sent or asked, received or len(self.body) // BYTES_PER_TOKEN

    def _reported(self) -> Counter[str]:
        """Return the counts in the reply's `usage` objects. A stream has several, and its counts only grow."""
        counts: Counter[str] = Counter()
        text = self.body.decode(errors="replace")
        for match in _USAGE.finditer(text):
            with suppress(ValueError, RecursionError):
                usage, _ = json.JSONDecoder().raw_decode(text, match.end())
                for name, number in usage.items():
                    if isinstance(number, int | float) and 0 <= number <= _MOST_TOKENS:
                        counts[name] = max(counts[name], int(number))
        return counts
