"""What a project's ignore files leave out."""

import re
from contextlib import suppress
from pathlib import Path

import re2
from pathspec import GitIgnoreSpec

from crewboard.agent import paths
from crewboard.agent.job import Job
from crewboard.settings.checked_paths import CheckedPath

_NAMES = (".gitignore", ".ignore")  # the later one overrides
_EXCLUDE = ".git/info/exclude"  # in a card's checkout, it also holds the user's global rules
_LARGEST_BYTES = 100_000
_GROUP = 200


class Ignored:
    """Says which paths below `start` are ignored. None is, if `start` itself is: it was asked for by name."""

    def __init__(self, job: Job, start: str) -> None:
        real = paths.readable(job, start)
        self._root = max(filter(real.is_relative_to, paths.roots(job)), key=lambda root: len(root.parts))
        self._rules: dict[Path, list[tuple[Path, GitIgnoreSpec]]] = {}
        self._applies = real == self._root or not self._matches(real)

    def __call__(self, path: Path) -> bool:
        return self._applies and self._matches(path)

    def _matches(self, path: Path) -> bool:
        ending = "/" if path.is_dir() else ""
        for folder, spec in self._rules_in(path.parent):
            name = str(path.relative_to(folder)).encode(errors="replace").decode()
            verdict = spec.check_file(name + ending).include
            if verdict is not None:
                return verdict
        return False

    def _rules_in(self, folder: Path) -> list[tuple[Path, GitIgnoreSpec]]:
        """Return the rules that hold in the folder, the nearest first."""
        if folder not in self._rules:
            outer = [] if folder == self._root else self._rules_in(folder.parent)
            names = (_EXCLUDE, *_NAMES) if folder == self._root else _NAMES
            patterns = [pattern for name in names for pattern in _patterns(CheckedPath(folder, name))]
            self._rules[folder] = [(folder, spec) for spec in reversed(_compiled(patterns))] + outer
        return self._rules[folder]


def _compiled(patterns: list[str]) -> list[GitIgnoreSpec]:
    """Compile the patterns in groups that fit RE2's memory. A group that still does not fit ignores nothing."""
    specs = []
    for start in range(0, len(patterns), _GROUP):
        with suppress(re2.error):
            specs.append(GitIgnoreSpec.from_lines(patterns[start : start + _GROUP], backend="re2"))
    return specs


def _patterns(file: CheckedPath) -> list[str]:
    """Return the file's lines, less any that is no pattern. Like git, it follows no link."""
    valid = []
    with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as opened:
        for line in opened.read(_LARGEST_BYTES).splitlines():
            with suppress(ValueError, re.error):
                GitIgnoreSpec.from_lines([line], backend="simple")
                valid.append(line)
    return valid
