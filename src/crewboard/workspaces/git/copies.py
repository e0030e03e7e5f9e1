"""Reading a worker's checkout without trusting its `.git`.

Git runs programs that a repository's settings name, and follows its pointers to other repositories. So it is never
run in a worker's repository: objects, refs and the index are copied, as plain files, to a fresh one.
"""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from crewboard.domain.errors import Conflict
from crewboard.workspaces import setup_notes
from crewboard.workspaces.git.commands import SUBMODULE, Git, terminated
from crewboard.workspaces.git.user_settings import UserSettings

_DATA = re.compile(
    r"objects/[0-9a-f]{2}/[0-9a-f]+|objects/pack/[^/]+\.(pack|idx)|refs/.+(?<!\.lock)|(packed|borrowed)-refs|HEAD"
    r"|MERGE_HEAD|index|sharedindex\.[0-9a-f]+"
)


class Copy(Git):
    """A fresh repository over a worker's files. It borrows the objects and the settings of the user's."""

    def __init__(self, source: Git, workspace: Path, place: Path, author: str) -> None:
        unset = dict.fromkeys(("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"), os.devnull)
        form = source("rev-parse", "--show-object-format")
        Git(place.parent, **unset)("init", "--quiet", "--template=", f"--object-format={form}", str(place))
        self.source = source
        self.store = place / ".git"
        self.settings = UserSettings(source)
        self.recorded: set[str] = set()  # the commits made here, and so not by the worker
        self.clashed: set[str] = set()  # the commits that conflict markers made here are labelled with
        self.unmerged: set[str] = set()  # the files of a merge that the worker began and did not finish
        (place / "empty").mkdir()
        self.variables = {**unset, **self.settings.variables(place / "empty"), "GIT_DIR": str(self.store)}
        super().__init__(workspace, GIT_WORK_TREE=str(workspace), **self.variables)
        self.borrow_objects(source.path("objects"))
        (self.store / "info").mkdir()
        (self.store / "info/exclude").write_bytes(self.settings.exclusions() + setup_notes.exclusions(workspace))
        for name in ("shallow", "info/attributes"):
            file = source.path(name)
            if file.is_file():
                shutil.copyfile(file, self.store / name)
        self("config", "user.name", author)
        self("config", "user.email", "kanban@localhost")

    def borrow_objects(self, folder: Path) -> None:
        (self.store / "objects/info/alternates").write_text(f"{folder}\n")

    def borrow_refs(self, refs: Mapping[str, str]) -> None:
        """Take the user's branches and tags, with a list by which `take_in` tells them from the worker's."""
        lines = "".join(f"{refs[name]} {name}\n" for name in sorted(refs))
        for name in ("packed-refs", "borrowed-refs"):
            (self.store / name).write_bytes(os.fsencode(lines))

    def take_in(self, theirs: Path) -> str | None:
        """Copy the objects, index and own refs of a worker's git folder. Return the commit that it is on."""
        tree = [] if theirs.is_symlink() else os.walk(theirs)
        for folder, _, names in tree:
            for file in (Path(folder, name) for name in names):
                name = file.relative_to(theirs).as_posix()
                if _DATA.fullmatch(name) and file.is_file() and not file.is_symlink():
                    target = self.store / ("WORKER_HEAD" if name == "HEAD" else name)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, target)
        head = self.commit("WORKER_HEAD")
        packed = self.store / "packed-refs"
        if packed.exists() and self.was_lent:
            borrowed = (self.store / "borrowed-refs").read_bytes()
            own = set(packed.read_bytes().splitlines(True)) - set(borrowed.splitlines(True))
            packed.write_bytes(b"".join(line for line in own if not line.startswith((b"#", b"^"))))
        return head

    @property
    def was_lent(self) -> bool:
        """Whether the `.git` that was taken in is the one that the worker was given, with the user's branches."""
        return (self.store / "borrowed-refs").exists()

    def new_commits(self, commit: str, saved: str) -> tuple[list[str], list[str]]:
        """Return the history of `commit` that the user lacks, and `saved` with the other commits that it builds on."""
        known = "".join(f"^{one}\n" for one in (saved, *self._users_refs))
        lines = self("rev-list", "--boundary", "--ignore-missing", "--stdin", feed=f"{commit}\n{known}").split()
        new = [line for line in lines if not line.startswith("-")]
        bases = [line[1:] for line in lines if line.startswith("-")] if new else [commit]
        return new, list(dict.fromkeys([saved, *bases]))

    def touched(self, commits: Sequence[str]) -> set[str]:
        """Return the paths to which these commits give content that none of their parents has there."""
        if not commits:
            return set()
        options = ("--stdin", "-r", "-c", "-z", "--root", "--no-commit-id", "--name-only", "--diff-filter=d")
        return set(self.names("diff-tree", *options, feed="".join(f"{commit}\n" for commit in commits)))

    @cached_property
    def _users_refs(self) -> set[str]:
        return set(self.source.refs().values())

    def tree(self, commit: str, saved: str) -> str:
        """Record the files as they are now. `git add` would run git in any nested repository, with its settings."""
        staged = None
        index = self.store / "index"
        if index.exists():  # the worker's, which says only which names are tracked
            with suppress(Conflict):
                staged = self._modes()
                self.unmerged = {entry.partition("\t")[2] for entry in self.listed("--unmerged")}
            index.unlink()
        self("read-tree", commit)
        committed = self._modes()
        staged = committed if staged is None else staged
        tracked = {name for name, mode in staged.items() if mode != SUBMODULE and is_file(self.folder / name)}
        gone = [name for name in committed if name not in tracked and staged.get(name) != SUBMODULE]
        self("update-index", "--force-remove", "-z", "--stdin", feed=terminated(gone))
        present = sorted(tracked) + self.listed("--others", "--exclude-standard")
        stored = self._in_stored_form(present, commit, saved)
        entries = (f"{mode} {blob}\t{name}" for name, (mode, blob) in stored.items())
        self("update-index", "--add", "--replace", "-z", "--index-info", feed=terminated(entries))
        rest = (name for name in present if name not in stored)
        self("update-index", "--add", "--replace", "-z", "--stdin", feed=terminated(rest))
        return self("write-tree")

    def filtered(self, names: Sequence[str]) -> list[str]:
        """Return the regular files among these that go through one of the user's filters."""
        filters = self.filters(names) if self.settings.filters else {}
        names = [name for name in filters if filters[name] in self.settings.filters]
        return [name for name in names if is_file(self.folder / name) and not (self.folder / name).is_symlink()]

    def backdate_filtered(self) -> None:
        """Make filtered files older than the index, or a git with no filter would see them as changed."""
        if not self.settings.filters:
            return
        names = self.filtered(self.listed())
        earlier = time.time() - 2
        recent = [name for name in names if (self.folder / name).stat().st_mtime > earlier]
        for name in recent:
            os.utime(self.folder / name, (earlier, earlier))
        if recent:
            self.run("update-index", "-q", "--ignore-submodules", "--refresh", allow=[1])

    def _in_stored_form(self, names: Sequence[str], commit: str, saved: str) -> dict[str, tuple[str, str]]:
        """Find the files that a worker's git, which has no filters, checked out. They must not be encrypted twice."""
        names = [name for name in self.filtered(names) if "\n" not in name]
        if not names:
            return {}
        blobs = self("hash-object", "--no-filters", "--stdin-paths", feed="".join(f"./{name}\n" for name in names))
        raw = dict(zip(names, blobs.split(), strict=True))
        found: dict[str, tuple[str, str]] = {}
        for base in self.new_commits(commit, saved)[1]:
            found |= {name: entry for name, entry in self.files(base).items() if raw.get(name) == entry[1]}
        return found

    def _modes(self) -> dict[str, str]:
        return {entry.partition("\t")[2]: entry[:6] for entry in self.listed("--stage")}

    def listed(self, *options: str) -> list[str]:
        return self.names("ls-files", "-z", *options)

    def record(self, tree: str, parents: Sequence[str], message: str) -> str:
        commit = self("commit-tree", tree, *(word for parent in parents for word in ("-p", parent)), feed=message)
        self.recorded.add(commit)
        return commit

    def merge(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        """Return the merged commit, and the files in which it holds conflicts."""
        if self.includes(ours, theirs):
            return ours, []
        if self.includes(theirs, ours):
            return theirs, []
        options = ("--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z")
        code, output = self.run("merge-tree", *options, ours, theirs, allow=[1])
        tree, *files = filter(None, output.split("\0"))
        if not code:
            return self.record(tree, [ours, theirs], f"Merge {theirs[:12]}\n"), []
        self.clashed |= {ours, theirs}
        commit = self.record(tree, [ours, theirs], f"Merge {theirs[:12]}, with conflicts\n")
        return commit, files or ["(a renamed folder)"]


@contextmanager
def copy(source: Git, workspace: Path, author: str, *, beside: Path | None = None) -> Iterator[Copy]:
    """Make a repository over `workspace`. It is kept where no worker writes: next to `beside`, or to the workspace."""
    parent = (beside or workspace).parent
    with tempfile.TemporaryDirectory(prefix=".git-", dir=parent, ignore_cleanup_errors=True) as place:
        yield Copy(source, workspace, Path(place), author)


def is_file(path: Path) -> bool:
    """Return whether git would save this path as a file or a link, with no link on the way to it."""
    return os.path.realpath(path.parent) == str(path.parent) and (os.path.islink(path) or os.path.isfile(path))
