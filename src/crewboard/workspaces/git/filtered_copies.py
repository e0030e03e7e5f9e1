"""Finding the content of a filtered file, such as one under git-crypt, at a path that lacks the filter."""

import hashlib
import io
import os
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from crewboard.workspaces.git.commands import Git, terminated
from crewboard.workspaces.git.copies import Copy

_LFS_POINTER = re.compile(rb"^oid sha256:([0-9a-f]{64})$", re.MULTILINE)
_TELLING_BYTES = 16  # less text than this may be in two files by chance
_SHORTEST_SOUGHT = 4  # a shorter line, such as "}", is part of too many
_AT_ONCE = 100


class Original(NamedTuple):
    """A file that was under a filter before the worker ran."""

    name: str
    filter: str
    digest: str  # of its content as checked out
    lines: frozenset[bytes]  # none for a file in LFS, which is too large to read at each save


class Search:
    """Compares new content with the files that are under one of the user's filters in any of `starts`."""

    def __init__(self, copy: Copy, starts: Sequence[str]) -> None:
        self._copy = copy
        self._starts = list(dict.fromkeys(starts))
        self._originals = {one for start in self._starts for one in _originals(copy, start)}
        self._by_digest = {one.digest: one for one in sorted(self._originals, reverse=True)}
        self._with_text = [one for one in self._originals if one.lines]

    def files(self, commits: Sequence[str], names: Collection[str]) -> dict[str, str]:
        """Return those of these paths that hold a filtered file in any of the commits, each with that file's name."""
        if not self._originals:
            return {}
        applied = self._copy.filters(self._copy.filtered(list(names)))
        filters = {one.filter for one in self._originals}
        names = [name for name in names if filters != {applied.get(name)}]
        versions = {pair for commit in commits for pair in _blobs(self._copy, commit, names).items()}
        found = {}
        for name, stored in _contents(self._copy, sorted(versions)):
            # Another filter has changed what is stored.
            content = (self._copy.folder / name).read_bytes() if name in applied else stored
            if original := self._original_of(name, content, applied.get(name)):
                found[name] = original
        return found

    def _original_of(self, name: str, content: bytes, applied: str | None) -> str | None:
        """Return the filtered file that this content equals, or has most of."""
        if not content.strip():
            return None
        same = self._by_digest.get(hashlib.sha256(content).hexdigest())
        if same and same.filter != applied and self._is_telling(same, len(content)):
            return same.name
        lines = _lines(content)
        alike = (one for one in self._with_text if one.filter != applied and self._has_most_of(one, lines))
        return min((one.name for one in alike), default=None)

    def _has_most_of(self, original: Original, lines: frozenset[bytes]) -> bool:
        """Return whether the lines hold most of the text that only the original has."""
        if _size(original.lines & lines) == 0:
            return False
        private = original.lines - self._public_lines
        shared = _size(private & lines)
        return shared * 2 > _size(private) and self._is_telling(original, shared)

    def _is_telling(self, original: Original, shared: int) -> bool:
        return shared >= _TELLING_BYTES or not os.path.lexists(self._copy.folder / original.name)

    @cached_property
    def _public_lines(self) -> frozenset[bytes]:
        """The originals' lines that the repository has in the clear too, as files of one kind share much text."""
        wanted = {line for one in self._with_text for line in one.lines if len(line) >= _SHORTEST_SOUGHT}
        feed = "".join(f"{os.fsdecode(line)}\n" for line in wanted if b"\0" not in line)
        if not feed:
            return frozenset()
        starts = filter(self._copy.commit, self._starts)
        found = self._copy.run("grep", "-h", "-I", "--fixed-strings", "-f", "-", *starts, "--", feed=feed, allow=[1])
        return _lines(os.fsencode(found[1]))


def _originals(copy: Copy, start: str) -> Iterator[Original]:
    """Yield the filtered files of a commit. They are checked out anew, as the worker may have changed its own."""
    if not (copy.settings.filters and copy.commit(start) and copy.attributes_name_a_filter(start)):
        return
    with tempfile.TemporaryDirectory(dir=copy.store.parent) as place:
        folder = Path(place, "files")
        folder.mkdir()
        plain = Git(folder, GIT_WORK_TREE=str(folder), GIT_INDEX_FILE=f"{place}/index", **copy.variables)
        plain("read-tree", start)
        blobs = _blobs(copy, start, None)
        filters = {name: used for name, used in plain.filters(blobs).items() if used in copy.settings.filters}
        large = [(name, blobs[name]) for name in filters if filters[name] == "lfs"]
        for name, stored in _contents(copy, large):
            if pointer := _LFS_POINTER.search(stored):
                yield Original(name, "lfs", pointer[1].decode(), frozenset())
        small = [name for name in filters if filters[name] != "lfs"]
        plain("checkout-index", "-z", "--stdin", feed=terminated(small))
        for name in small:
            content = (folder / name).read_bytes()
            yield Original(name, filters[name], hashlib.sha256(content).hexdigest(), _lines(content))


def _blobs(copy: Copy, commit: str, names: Collection[str] | None) -> dict[str, str]:
    """Return the object of each regular file among these paths of a commit, or among all of them."""
    return {name: blob for name, (mode, blob) in copy.files(commit, names).items() if mode.startswith("100")}


def _contents(copy: Copy, versions: Sequence[tuple[str, str]]) -> Iterator[tuple[str, bytes]]:
    """Yield each path with the content of its object."""
    for first in range(0, len(versions), _AT_ONCE):
        some = versions[first : first + _AT_ONCE]
        feed = "".join(f"{blob}\n" for _, blob in some)
        output = io.BytesIO(os.fsencode(copy("cat-file", "--batch=%(objectsize)", feed=feed)))
        for name, _ in some:
            size = int(output.readline())
            yield name, output.read(size + 1)[:size]


def _lines(content: bytes) -> frozenset[bytes]:
    return frozenset(line.strip() for line in content.splitlines())


def _size(lines: Collection[bytes]) -> int:
    return sum(map(len, lines))
