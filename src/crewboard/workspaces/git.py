"""Running git without trusting a worker's `.git`.

Git runs programs that a repository's settings name, and follows its pointers to other repositories. So it is never
run in a worker's repository: objects, refs and the index are copied, as plain files, to a fresh one.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from crewboard.domain.errors import Conflict, NotFound

_PATIENCE = 600
_INERT = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")
_DATA = re.compile(
    r"objects/[0-9a-f]{2}/[0-9a-f]+|objects/pack/[^/]+\.(pack|idx)|refs/.+(?<!\.lock)|(packed|borrowed)-refs|HEAD"
    r"|index|sharedindex\.[0-9a-f]+"
)
_SUBMODULE = "160000"


class Git:
    def __init__(self, folder: Path, **variables: str) -> None:
        self.folder = folder
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        self._environment = {**inherited, "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C", **variables}

    def run(self, *arguments: str, feed: str = "", allow: Sequence[int] = ()) -> tuple[int, str]:
        verb = next(word for word in arguments if word != "-c" and "=" not in word)
        try:
            done = subprocess.run(
                ["git", "-C", self.folder, *_INERT, *arguments],
                input=os.fsencode(feed),
                capture_output=True,
                env=self._environment,
                timeout=_PATIENCE,
                check=False,
            )
        except FileNotFoundError:
            raise NotFound("A worktree workspace needs git 2.38 or later. Install it.") from None
        except subprocess.TimeoutExpired:
            raise Conflict(f"git {verb} did not finish within {_PATIENCE} s in {self.folder}.") from None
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

    def path(self, name: str) -> Path:
        return Path(self("rev-parse", "--path-format=absolute", "--git-path", name))


class Copy(Git):
    """A fresh repository over a worker's files. It borrows the objects of the user's."""

    def __init__(self, source: Git, workspace: Path, place: Path, author: str) -> None:
        unset = dict.fromkeys(("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"), os.devnull)
        form = source("rev-parse", "--show-object-format")
        Git(place.parent, **unset)("init", "--quiet", "--template=", f"--object-format={form}", str(place))
        self.store = place / ".git"
        super().__init__(workspace, GIT_DIR=str(self.store), GIT_WORK_TREE=str(workspace), **unset)
        (self.store / "objects/info/alternates").write_text(f"{source.path('objects')}\n")
        (self.store / "info").mkdir()
        for name in ("shallow", "info/exclude"):
            if (file := source.path(name)).is_file():
                shutil.copyfile(file, self.store / name)
        self("config", "user.name", author)
        self("config", "user.email", "kanban@localhost")

    def borrow_refs(self, source: Git) -> None:
        """Take the user's branches and tags, with a list by which `take_in` tells them from the worker's."""
        refs = source("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
        for name in ("packed-refs", "borrowed-refs"):
            (self.store / name).write_bytes(os.fsencode(refs and f"{refs}\n"))

    def take_in(self) -> str | None:
        """Copy the worker's objects, index and own refs. Returns the commit that it is on."""
        theirs = self.folder / ".git"
        for folder, _, names in () if theirs.is_symlink() else os.walk(theirs):
            for file in (Path(folder, name) for name in names):
                name = file.relative_to(theirs).as_posix()
                if _DATA.fullmatch(name) and file.is_file() and not file.is_symlink():
                    target = self.store / ("WORKER_HEAD" if name == "HEAD" else name)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, target)
        head, packed, borrowed = self.commit("WORKER_HEAD"), self.store / "packed-refs", self.store / "borrowed-refs"
        if packed.exists() and borrowed.exists():
            own = set(packed.read_bytes().splitlines(True)) - set(borrowed.read_bytes().splitlines(True))
            packed.write_bytes(b"".join(line for line in own if not line.startswith((b"#", b"^"))))
        return head

    @property
    def was_lent(self) -> bool:
        """Whether the `.git` that was taken in is the one that the worker was given, with the user's branches."""
        return (self.store / "borrowed-refs").exists()

    def tree(self, commit: str) -> str:
        """The files as they are now. `git add` would run git inside any nested repository, under its settings."""
        staged = None
        if (index := self.store / "index").exists():  # the worker's, which says only which names are tracked
            with suppress(Conflict):
                staged = self._modes()
            index.unlink()
        self("read-tree", commit)
        committed = self._modes()
        staged = committed if staged is None else staged
        tracked = {name for name, mode in staged.items() if mode != _SUBMODULE and _is_file(self.folder / name)}
        gone = [name for name in committed if name not in tracked and staged.get(name) != _SUBMODULE]
        self("update-index", "--force-remove", "-z", "--stdin", feed="".join(f"{name}\0" for name in gone))
        present = sorted(tracked) + self.listed("--others", "--exclude-standard")
        self("update-index", "--add", "--replace", "-z", "--stdin", feed="".join(f"{name}\0" for name in present))
        return self("write-tree")

    def _modes(self) -> dict[str, str]:
        return {entry.partition("\t")[2]: entry[:6] for entry in self.listed("--stage")}

    def listed(self, *options: str) -> list[str]:
        return self("ls-files", "-z", *options).split("\0")[:-1]

    def record(self, tree: str, parents: Sequence[str], message: str) -> str:
        return self("commit-tree", tree, *(word for parent in parents for word in ("-p", parent)), feed=message)

    def merge(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        """The merged commit, and the files in which it holds conflict markers."""
        if self.includes(ours, theirs):
            return ours, []
        if self.includes(theirs, ours):
            return theirs, []
        options = ("--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z")
        code, output = self.run("merge-tree", *options, ours, theirs, allow=[1])
        tree, *files = filter(None, output.split("\0"))
        message = f"Merge {theirs[:12]}{', with conflicts' if code else ''}\n"
        return self.record(tree, [ours, theirs], message), files or ["(a renamed folder)"] * code


@contextmanager
def copy(source: Git, workspace: Path, author: str) -> Iterator[Copy]:
    with tempfile.TemporaryDirectory(prefix=".git-", dir=workspace.parent, ignore_cleanup_errors=True) as place:
        yield Copy(source, workspace, Path(place), author)


def _is_file(path: Path) -> bool:
    return os.path.realpath(path.parent) == str(path.parent) and (os.path.islink(path) or os.path.isfile(path))
