"""A patch as text. Git gives each file's lines in that file's own encoding."""

import re

from crewboard.domain import encodings


def readable(patch: bytes) -> str:
    return "".join(map(_of_one_file, re.split(rb"(?m)^(?=diff --git )", patch)))


def _of_one_file(part: bytes) -> str:
    start, first_hunk, hunks = part.partition(b"\n@@")
    header = start.decode(errors="replace")
    unmarked = re.sub(rb"(?m)^(?:@@ .*? @@|[-+ ])", b"", first_hunk + hunks)  # git's marks would mislead the guess
    encoding = encodings.of_bytes(unmarked)
    if encoding.is_guess:
        header = header.replace("\n", f"\nnot valid UTF-8: shown as {encoding.name}\n", 1)
    return header + (first_hunk + hunks).decode(encoding.name, "replace")
