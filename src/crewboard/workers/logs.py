"""A run's log: masked, and bounded by keeping its start and its end."""

import codecs
import os
from contextlib import suppress
from pathlib import Path

from crewboard.domain import encodings
from crewboard.settings.masks import Masker
from crewboard.settings.printed_secrets import OutputMasker

_CUT = b"\n[... the log reached its limit, and its middle was cut ...]\n"
_WHOLE_BYTES = 262_144  # output up to this size is kept, so that its encoding can be told when it ends


class RunLog:
    def __init__(self, path: Path, limit: int, mask: Masker) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self._limit = limit
        self._size = os.fstat(self._descriptor).st_size
        self._entry_is_open = False
        self.mask = mask

    def line(self, text: str) -> None:
        ending = "\n" if self._entry_is_open else ""
        self._entry_is_open = False
        self.write(ending + self.mask(text) + "\n")

    def piece(self, masked: str) -> None:
        """Add to an entry that is still being written. The next line ends it."""
        if masked:
            self._entry_is_open = not masked.endswith("\n")
            self.write(masked)

    def write(self, masked: str) -> None:
        with suppress(OSError):  # a full disk costs the log, not the run
            self._size += os.write(self._descriptor, masked.encode(errors="replace"))
            if self._size > self._limit:
                end = os.pread(self._descriptor, self._limit // 4, self._size - self._limit // 4)
                os.ftruncate(self._descriptor, self._limit // 2)
                self._size = self._limit // 2 + os.write(self._descriptor, _CUT + end)


class Stream:
    """One pipe of a program, copied to the log. A secret is masked even when it arrives in pieces."""

    def __init__(self, log: RunLog, remembered: int) -> None:
        self._log = log
        self._declared = log.mask
        self._mask = OutputMasker(log.mask)
        self._remembered = remembered
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._held = ""
        self._whole = bytearray()
        self.end = ""  # the last `remembered` characters

    def feed(self, data: bytes) -> None:
        """Copy a piece of output to the log. Empty `data` is the end of the stream."""
        if self._declared is not self._log.mask:  # the run has a new secret
            self._declared = self._log.mask
            self._mask = OutputMasker(self._declared)
        safe, self._held = self._mask.split(self._held + self._decoder.decode(data, final=not data))
        if not data:
            safe = safe + self._mask(self._held)
            self._held = ""
        self._log.write(safe)
        self.end = (self.end + safe)[-self._remembered :]
        if len(self._whole) <= _WHOLE_BYTES:
            self._whole += data
            if not data:
                self._read_whole()

    def _read_whole(self) -> None:
        """Take `end` from the output in its own encoding. The log had to be written before that was known."""
        text, encoding = encodings.decode(bytes(self._whole))
        if encoding.name != "utf-8" and "\0" not in text:
            self.end = self._mask(text)[-self._remembered :]
            self._log.line(f"\n[The output is not UTF-8. Its end, read as {encoding.name}:]\n{self.end}")
