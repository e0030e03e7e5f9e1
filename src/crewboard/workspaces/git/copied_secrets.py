"""Finding the secrets that a worker copied into its commits: the declared ones, and those of the project's `.env`."""

from collections.abc import Collection, Iterator, Sequence

from crewboard.settings.env_values import EnvValues
from crewboard.settings.masks import Masker
from crewboard.settings.printed_secrets import OutputMasker
from crewboard.workspaces.git.copies import Copy

_AT_ONCE = 200  # paths or commits on one command line


class Search:
    """Looks for secrets in commits. A value that one of `bases` holds is in the repository already, and passes."""

    def __init__(self, copy: Copy, declared: Masker, bases: Sequence[str]) -> None:
        self._copy = copy
        self._bases = bases
        self.mask = OutputMasker(EnvValues().look_in([copy.source.folder]).with_declared(declared))
        # Git searches line by line, so a key of several lines is known by its longest.
        self._secrets = {max(secret.splitlines(), key=len) for secret in self.mask.secrets}
        self._passwords = self.mask.passwords - self._secrets
        self._is_old: dict[str, bool] = {}

    def files(self, commits: Sequence[str], names: Collection[str]) -> set[str]:
        """Return those of these paths that hold a secret in any of the commits."""
        found = set()
        for values, options in ((self._secrets, ()), (self._passwords, ("--word-regexp",))):
            for name, value in self._matches(commits, sorted(names), values, options):
                if self._is_new(value):
                    found.add(name)
        return found

    def is_in(self, text: str) -> bool:
        return any(secret in text and self._is_new(secret) for secret in self._secrets)

    def _matches(
        self, commits: Sequence[str], names: Sequence[str], values: Collection[str], options: Sequence[str]
    ) -> Iterator[tuple[str, str]]:
        """Yield each path with a value that it holds."""
        if not values:
            return
        for some_commits in _batches(commits):
            for some_names in _batches(names):
                paths = (f":(literal){name}" for name in some_names)
                output = self._grep(values, *options, "--only-matching", "-z", *some_commits, "--", *paths)[1]
                # Each match is COMMIT:PATH, a NUL, the value and a line end. A path may hold line ends too.
                place, *rest = output.split("\0")
                for part in rest:
                    value, _, next_place = part.partition("\n")
                    yield place.partition(":")[2], value
                    place = next_place

    def _is_new(self, value: str) -> bool:
        if value not in self._is_old:
            self._is_old[value] = self._grep([value], "--quiet", *self._bases, "--")[0] == 0
        return not self._is_old[value]

    def _grep(self, values: Collection[str], *arguments: str) -> tuple[int, str]:
        """The values go through standard input, since other users can read a command line."""
        feed = "".join(f"{value}\n" for value in values)
        return self._copy.run("grep", "--text", "--fixed-strings", "-f", "-", *arguments, feed=feed, allow=[1])


def _batches(items: Sequence[str]) -> Iterator[Sequence[str]]:
    return (items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE))
