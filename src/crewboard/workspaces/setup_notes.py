"""What set-up did in a checkout. The note is kept beside the checkout, where no worker writes."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from crewboard.settings import disk

_INPUTS = re.compile(
    r".*[.-]lock(b|\.json|\.yaml)?|.*(requirements|constraints).*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile"
    r"|package\.json|pnpm-workspace\.yaml|Cargo\.toml|go\.(mod|sum|work)|Gemfile|Makefile|\.python-version|\.nvmrc"
)


@dataclass
class Note:
    inputs: str = ""  # a digest of what the last successful set-up depended on
    made: list[str] = field(default_factory=list)  # the outermost paths that set-up added
    copied: list[str] = field(default_factory=list)  # the files that came from the user's own checkout

    @property
    def paths(self) -> list[str]:
        """What belongs to the checkout's environment, and so in no commit."""
        return [*self.made, *self.copied]


def file(checkout: Path) -> Path:
    return checkout.with_name(f".{checkout.name}.setup")


def read(checkout: Path) -> Note:
    return Note(**json.loads(file(checkout).read_text())) if file(checkout).exists() else Note()


def write(checkout: Path, note: Note) -> None:
    with disk.whole(file(checkout)) as new:
        new.write(json.dumps(asdict(note)).encode())


def exclusions(checkout: Path) -> bytes:
    """Return the lines that make git ignore the note's paths."""
    literal = (re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?") for path in read(checkout).paths)
    return os.fsencode("".join(f"\n/{path}\n" for path in literal))


def entries(checkout: Path, skipped: Collection[str], known: Collection[str] | None = None) -> Iterator[str]:
    """Yield the checkout's files and folders, without `skipped`. With `known`, only those folders are entered."""
    left_out = {".git", *skipped}
    prefixes = [""]
    for prefix in prefixes:
        with os.scandir(checkout / prefix) as found:
            for entry in found:
                path = prefix + entry.name
                if path in left_out:
                    continue
                yield path
                if entry.is_dir(follow_symlinks=False) and (known is None or path in known):
                    prefixes.append(f"{path}/")


def digest(checkout: Path, command: str, paths: Collection[str]) -> str:
    """Sum up what a set-up depends on: its command, the files that it names, and manifests and lock files."""
    named = {os.path.normpath(word) for word in re.findall(r"[^\s'\";&|=<>()]+", command)}
    total = hashlib.sha256(command.encode(errors="replace"))
    for path in sorted(paths):
        is_input = path in named or _INPUTS.fullmatch(path.replace("requirements/", "requirements-").split("/")[-1])
        if is_input and (checkout / path).is_file() and not (checkout / path).is_symlink():
            with (checkout / path).open("rb") as content:
                total.update(os.fsencode(path) + hashlib.file_digest(content, "sha256").digest())
    return total.hexdigest()
