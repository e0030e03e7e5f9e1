"""What set-up and the check did in a checkout. The note is kept beside the checkout, where no worker writes."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from crewboard.settings import disk

_INPUTS = re.compile(
    r".*[.-]lock(b|\.json|\.yaml)?|.*(requirements|constraints).*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile"
    r"|package\.json|pnpm-workspace\.yaml|Cargo\.toml|go\.(mod|sum|work)|Gemfile|Makefile|\.python-version|\.nvmrc"
)


@dataclass
class Note:
    command: str = ""  # that of the last set-up that passed
    inputs: str = ""  # a digest of the files that it depended on
    cache: int = 0  # when the cache that it filled was made. 0 once a later set-up has begun
    before: list[str] | None = None  # what the checkout held, while a set-up is under way or was cut off
    made: list[str] = field(default_factory=list)  # the outermost paths that set-up added
    copied: list[str] = field(default_factory=list)  # the files that came from the user's own checkout
    caches: list[str] = field(default_factory=list)  # the folders of caches that the last check ended with
    checking_run: int | None = None  # the run whose check is under way or was cut off
    before_check: list[str] = field(default_factory=list)  # what the checkout held when that check began
    by_check: dict[str, int] = field(default_factory=dict)  # the files that checks wrote, with their times

    @property
    def paths(self) -> list[str]:
        """What belongs to the checkout's environment, and so in no commit."""
        return [*self.made, *self.copied, *self.caches]


def file(checkout: Path) -> Path:
    return checkout.with_name(f"{checkout.name}.setup")


def read(checkout: Path) -> Note:
    """Return the note. All that has appeared since an unfinished set-up began counts as made by it."""
    note = Note(**json.loads(file(checkout).read_text())) if file(checkout).exists() else Note()
    if note.before is not None and checkout.is_dir():
        before = set(note.before)
        added = set(entries(checkout, note.made, before)) - before
        note.made = sorted(path for path in {*note.made, *added} if os.path.lexists(checkout / path))
    return note


def settle(checkout: Path) -> Note:
    """Record what the last set-up made, once it has ended, so that no later file is taken for its."""
    note = read(checkout)
    if note.before is not None:
        note.before = None
        write(checkout, note)
    return note


def write(checkout: Path, note: Note) -> None:
    with disk.whole(file(checkout)) as new:
        new.write(json.dumps(asdict(note)).encode())


def as_check_left(checkout: Path, note: Note) -> dict[str, int]:
    """Return the files that a check wrote and that nobody has written since, with their times."""
    return {name: time for name, time in times(checkout, note.by_check).items() if time == note.by_check[name]}


def times(checkout: Path, names: Iterable[str]) -> dict[str, int]:
    """Return when each of these paths was last written. Folders and missing files are left out."""
    found = {}
    for name in names:
        with suppress(OSError):
            status = (checkout / name).lstat()
            if not stat.S_ISDIR(status.st_mode):
                found[name] = status.st_mtime_ns
    return found


def exclusions(checkout: Path) -> bytes:
    """Return the lines that make git ignore the note's paths."""
    literal = (re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?") for path in read(checkout).paths)
    return os.fsencode("".join(f"\n/{path}\n" for path in literal))


def tell_git(checkout: Path) -> None:
    """Have the checkout's own git ignore the note's paths. A worker may have put a link in that file's place."""
    rules = checkout / ".git/info/exclude"
    if rules.resolve() == rules and rules.is_file():
        present = rules.read_bytes()
        lines = exclusions(checkout)
        if lines not in present:
            rules.write_bytes(present + lines)


def entries(checkout: Path, skipped: Collection[str], known: Collection[str] | None = None) -> Iterator[str]:
    """Yield the checkout's files and folders. No folder in `skipped` is entered, and with `known` only those are."""
    closed = {".git", *skipped}
    prefixes = [""]
    for prefix in prefixes:
        with os.scandir(checkout / prefix) as found:
            for entry in found:
                path = prefix + entry.name
                yield path
                if entry.is_dir(follow_symlinks=False) and path not in closed and (known is None or path in known):
                    prefixes.append(f"{path}/")


def digest(checkout: Path, command: str, paths: Collection[str]) -> str:
    """Sum up the files that a set-up depends on: manifests, lock files and those that its command names."""
    named = {os.path.normpath(word) for word in re.findall(r"[^\s'\";&|=<>()]+", command)}
    total = hashlib.sha256()
    for path in sorted(paths):
        is_input = path in named or _INPUTS.fullmatch(path.replace("requirements/", "requirements-").split("/")[-1])
        if is_input and (checkout / path).is_file() and not (checkout / path).is_symlink():
            with (checkout / path).open("rb") as content:
                total.update(os.fsencode(path) + hashlib.file_digest(content, "sha256").digest())
    return total.hexdigest()
