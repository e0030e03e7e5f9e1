"""Running git in a folder, with no hooks."""

import os
import subprocess
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from crewboard.domain.errors import Conflict, NotFound
from crewboard.domain.text import clip

SETTINGS_VARIABLES = ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
SIGNING_VARIABLES = ("GNUPGHOME", "SSH_AUTH_SOCK")
SHARED_REFS = ("refs/heads", "refs/tags", "refs/remotes")
SUBMODULE = "160000"
OBJECT_ID = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"  # SHA-1 or SHA-256
QUIET_FETCH = ("--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules", "--no-prune")
_TIMEOUT = 600
_MOST_PATHS = 200  # on one command line
_INERT = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")


class Git:
    def __init__(self, folder: Path, **variables: str) -> None:
        self.folder = folder
        inherited = {name: value for name, value in os.environ.items() if _is_inherited(name)}
        self.environment = {**inherited, "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C", **variables}

    def run(self, *arguments: str, feed: str = "", allow: Sequence[int] = ()) -> tuple[int, str]:
        verb = next(word for word in arguments if word != "-c" and "=" not in word)
        try:
            done = subprocess.run(
                ["git", "-C", self.folder, *_INERT, *arguments],
                input=os.fsencode(feed),
                capture_output=True,
                env=self.environment,
                timeout=_TIMEOUT,
                check=False,
            )
        except FileNotFoundError:
            raise NotFound("A worktree workspace needs git 2.38 or later. Install it.") from None
        except subprocess.TimeoutExpired:
            raise Conflict(f"git {verb} did not finish within {_TIMEOUT} s in {self.folder}.") from None
        if done.returncode and done.returncode not in allow:
            cause = done.stderr.decode(errors="replace").strip()[-1000:]
            raise Conflict(f"git {verb} failed in {self.folder}: {cause}")
        return done.returncode, os.fsdecode(done.stdout).removesuffix("\n")

    def __call__(self, *arguments: str, feed: str = "") -> str:
        return self.run(*arguments, feed=feed)[1]

    def commit(self, name: str) -> str | None:
        return self.run("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}", allow=[1])[1] or None

    def includes(self, commit: str, earlier: str) -> bool:
        return commit == earlier or not self.run("merge-base", "--is-ancestor", earlier, commit, allow=[1])[0]

    @cached_property
    def _layout(self) -> list[str]:
        places = ("--absolute-git-dir", "--git-common-dir", "--git-path", "objects")
        return self("rev-parse", "--show-object-format", "--path-format=absolute", *places).split("\n")

    @property
    def object_format(self) -> str:
        return self._layout[0]

    @property
    def git_folder(self) -> Path:
        return Path(self._layout[1])

    @property
    def common(self) -> Path:
        """The git folder that all checkouts of the repository share."""
        return Path(self._layout[2]).resolve()

    @property
    def objects(self) -> Path:
        return Path(self._layout[3]).resolve()

    def path(self, name: str) -> Path:
        return Path(self("rev-parse", "--path-format=absolute", "--git-path", name))

    def names(self, *arguments: str, feed: str = "", allow: Sequence[int] = ()) -> list[str]:
        """Run a command that ends each item with a NUL, and return the items."""
        return self.run(*arguments, feed=feed, allow=allow)[1].split("\0")[:-1]

    def files(self, commit: str, names: Collection[str] | None = None) -> dict[str, tuple[str, str]]:
        """Return the mode and object of each path in a commit or tree, or only of those in `names`."""
        if names is None:
            return self._tree(commit)
        if not names:
            return {}
        paths = [f":(literal){name}" for name in names] if len(names) <= _MOST_PATHS else []
        found = self._tree(commit, "--", *paths)
        return {name: found[name] for name in names if name in found}

    def submodules(self, commit: str) -> dict[str, str]:
        """Return the commit of each submodule that a commit or tree has."""
        return {name: target for name, (mode, target) in self._tree("-d", commit).items() if mode == SUBMODULE}

    def _tree(self, *arguments: str) -> dict[str, tuple[str, str]]:
        found = {}
        for entry in self.names("ls-tree", "-r", "-z", "--full-tree", *arguments):
            details, _, name = entry.partition("\t")
            mode, _, content = details.split()
            found[name] = (mode, content)
        return found

    def refs(self, *options: str) -> dict[str, str]:
        """Return the object of each ref that `git for-each-ref` lists with these options."""
        lines = self("for-each-ref", "--format=%(refname) %(objectname)", *options).split("\n")
        return dict(line.split(" ") for line in lines if line)

    def worktrees(self) -> dict[str, list[str]]:
        """Return the folder of each checkout, the main one first, with what `git worktree list` says of it."""
        entries = self("worktree", "list", "--porcelain", "-z").split("\0\0")
        listed = (entry.split("\0") for entry in entries if entry)
        return {first.removeprefix("worktree "): facts for first, *facts in listed}

    def checked_out(self) -> set[str]:
        """Return the branches that some checkout is on."""
        prefix = "branch refs/heads/"
        facts = (fact for facts in self.worktrees().values() for fact in facts)
        return {fact.removeprefix(prefix) for fact in facts if fact.startswith(prefix)}

    def merge_tree(self, ours: str, theirs: str, *options: str) -> tuple[str, list[str]]:
        """Return the merged tree, and the files in which it holds conflicts."""
        usual = ("--write-tree", "--name-only", "--no-messages", "-z")
        code, output = self.run("merge-tree", *usual, *options, ours, theirs, allow=[1])
        tree, *files = filter(None, output.split("\0"))
        if not code:
            return tree, []
        return tree, files or ["(a renamed folder)"]

    def has_changes_of(self, tip: str, commit: str) -> bool:
        """Return whether `tip` has all the changes of `commit`, as after a merge, a squash or a cherry-pick."""
        tree, conflicts = self.merge_tree(tip, commit, "--allow-unrelated-histories")
        return not conflicts and tree == self("rev-parse", f"{tip}^{{tree}}")

    def filters(self, names: Iterable[str]) -> dict[str, str]:
        """Return the filter of each of these paths that has one."""
        words = self.names("check-attr", "-z", "--stdin", "filter", feed=terminated(names))
        found = zip(words[::3], words[2::3], strict=True)
        return {name: value for name, value in found if value not in ("unspecified", "unset", "set")}


def terminated(names: Iterable[str]) -> str:
    """Join paths for a command's `-z --stdin`."""
    return "".join(f"{name}\0" for name in names)


def shown(names: Iterable[str]) -> str:
    """List paths for a message."""
    return clip(os.fsencode(", ".join(sorted(names))).decode(errors="replace"), 2000)


def _is_inherited(variable: str) -> bool:
    return variable in SETTINGS_VARIABLES or not variable.startswith("GIT_")
