"""Reading a worker's checkout without trusting its `.git`.

Git runs programs that a repository's settings name, and follows its pointers to other repositories. So it is never
run in a worker's repository: objects, refs and the index are copied, as plain files, to a fresh one.
"""

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from crewboard.workspaces import setup_notes
from crewboard.workspaces.git import stale_locks
from crewboard.workspaces.git.commands import QUIET_FETCH, Git
from crewboard.workspaces.git.user_settings import UserSettings

LENT_INDEX = "lent-index"  # a second copy of the index that a checkout was given, which its git leaves alone
HEAD_LOG = "logs/HEAD"
AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")  # of an unfinished command
_CACHES = b"__pycache__/\n.coverage\n.nyc_output/\n.eslintcache\n"  # left by tests. The user's own rules override these
_DATA = re.compile(
    r"objects/[0-9a-f]{2}/[0-9a-f]+|objects/pack/[^/]+\.(pack|idx)|refs/.+(?<!\.lock)|(packed|borrowed)-refs|HEAD"
    r"|logs/HEAD|MERGE_HEAD|(lent-)?index|sharedindex\.[0-9a-f]+"
)


class Copy(Git):
    """A fresh repository over a worker's files. It borrows the objects and the settings of the user's."""

    def __init__(self, source: Git, workspace: Path, place: Path, author: str) -> None:
        unset = dict.fromkeys(("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"), os.devnull)
        form = source.object_format
        Git(place.parent, **unset)("init", "--quiet", "--template=", f"--object-format={form}", str(place))
        self.source = source
        self.author = author  # stands in for a user who has set no name
        self.store = place / ".git"
        self.is_submodule = workspace.parent != place.parent  # then a worker can write beside it
        self.settings = UserSettings(source)
        self.recorded: set[str] = set()  # the commits made here, and so not by the worker
        self.clashed: set[str] = set()  # the commits that conflict markers made here are labelled with
        self.unmerged: set[str] = set()  # the files of a merge that the worker began and did not finish
        self.passed_over = ""  # why the user's commit-msg hook did not judge the commits, if it did not
        self.nested: list[str] = []  # the untracked repositories in the workspace, when its files were last recorded
        (place / "empty").mkdir()
        self.variables = {**unset, **self.settings.variables(place / "empty"), "GIT_DIR": str(self.store)}
        super().__init__(workspace, GIT_WORK_TREE=str(workspace), **self.variables)
        self.borrow_objects(source.objects)
        (self.store / "info").mkdir()
        set_up = b"" if self.is_submodule else setup_notes.exclusions(workspace)
        (self.store / "info/exclude").write_bytes(_CACHES + self.settings.exclusions() + set_up)
        for name in ("shallow", "info/attributes", "info/sparse-checkout"):
            file = (source.git_folder if name == "info/sparse-checkout" else source.common) / name
            if file.is_file():
                shutil.copyfile(file, self.store / name)
        append_settings(self.store / "config", self.settings.carried(author))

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
                if (_DATA.fullmatch(name) or name in AUTOSTASHES) and file.is_file() and not file.is_symlink():
                    target = self.store / ("WORKER_HEAD" if name == "HEAD" else name)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, target)
                    if name == LENT_INDEX:
                        os.utime(target, ns=(0, file.stat().st_mtime_ns))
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
        known = "".join(f"^{one}\n" for one in (saved, *self.users_refs))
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
    def users_refs(self) -> set[str]:
        return set(self.source.refs().values())

    def write_tree(self) -> str:
        return self("write-tree", *(["--missing-ok"] if self.settings.is_partial else []))

    def filtered(self, names: Sequence[str]) -> list[str]:
        """Return the regular files among these that go through one of the user's filters."""
        filters = self.filters(names) if self.settings.filters else {}
        names = [name for name in filters if filters[name] in self.settings.filters]
        return [name for name in names if is_file(self.folder / name) and not (self.folder / name).is_symlink()]

    def backdate_filtered(self) -> None:
        """Make filtered files older than the index, or a git with no filter would see them as changed."""
        if not (self.settings.filters and self.attributes_name_a_filter()):
            return
        names = self.filtered(self.listed())
        earlier = time.time() - 2
        recent = [name for name in names if (self.folder / name).stat().st_mtime > earlier]
        for name in recent:
            os.utime(self.folder / name, (earlier, earlier))
        if recent:
            self.run("update-index", "-q", "--ignore-submodules", "--refresh", allow=[1])

    def attributes_name_a_filter(self, commit: str | None = None) -> bool:
        """Return whether any file of the commit, or else of the index, may have a filter.

        Many users have LFS set up for every repository, and asking about each of a large one's files is slow.
        """
        if any(file.is_file() and b"filter" in file.read_bytes() for file in self.settings.attribute_files):
            return True
        search = ("filter", commit) if commit else ("--cached", "filter")
        return not self.run("grep", "--quiet", *search, "--", "*.gitattributes", allow=[1])[0]

    def listed(self, *options: str) -> list[str]:
        return self.names("ls-files", "-z", *options)

    def record(self, tree: str, parents: Sequence[str], message: str) -> str:
        commit = self("commit-tree", tree, *(word for parent in parents for word in ("-p", parent)), feed=message)
        self.recorded.add(commit)
        return commit

    def deliver(self, commit: str, branch: str, *, force: bool = False) -> None:
        """Move a branch of the user's to `commit`: only forward, unless forced. A malformed object is refused."""
        self("update-ref", "refs/outgoing", commit)
        if self.settings.is_partial:  # the check of a fetch would refuse a tree whose files the clone has not fetched
            pack = self.store / "outgoing"
            wanted = "".join(f"{line}\n" for line in (commit, *(f"^{one}" for one in self.users_refs)))
            name = self("pack-objects", "--quiet", "--revs", "--missing=allow-any", str(pack), feed=wanted)
            self("index-pack", "--fsck-objects", "-o", f"{pack}.idx", f"{pack}-{name}.pack")
        checked = ("-c", f"fetch.fsckObjects={not self.settings.is_partial}", "-c", "protocol.file.allow=always")
        options = (*QUIET_FETCH, "--force") if force else QUIET_FETCH
        stale_locks.clear(self.source.common / f"{branch}.lock")
        self.source(*checked, "fetch", *options, str(self.store), f"refs/outgoing:{branch}")

    def merge(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        """Return the merged commit, and the files in which it holds conflicts."""
        if self.includes(ours, theirs):
            return ours, []
        if self.includes(theirs, ours):
            return theirs, []
        tree, files = self.merge_tree(ours, theirs, "--allow-unrelated-histories")
        if not files:
            return self.record(tree, [ours, theirs], f"Merge {theirs[:12]}\n"), []
        self.clashed |= {ours, theirs}
        commit = self.record(tree, [ours, theirs], f"Merge {theirs[:12]}, with conflicts\n")
        return commit, files


@contextmanager
def copy(source: Git, workspace: Path, author: str, *, beside: Path | None = None) -> Iterator[Copy]:
    """Make a repository over `workspace`. It is kept where no worker writes: next to `beside`, or to the workspace."""
    parent = (beside or workspace).parent
    with tempfile.TemporaryDirectory(prefix=".git-", dir=parent, ignore_cleanup_errors=True) as place:
        yield Copy(source, workspace, Path(place), author)


def seal(index: Path) -> str:
    """Return a text that changes with the content or the time of an index file."""
    return f"{hashlib.sha256(index.read_bytes()).hexdigest()} {index.stat().st_mtime_ns}"


def append_settings(file: Path, settings: Mapping[str, str]) -> None:
    """Add to the settings of a repository that the board has just made. `git config` would take a process for each."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
    with file.open("ab") as text:
        for key, value in settings.items():
            section, _, name = key.rpartition(".")
            text.write(os.fsencode(f'[{section}]\n\t{name} = "{value.translate(escapes)}"\n'))


def is_file(path: Path) -> bool:
    """Return whether git would save this path as a file or a link, with no link on the way to it."""
    return os.path.realpath(path.parent) == str(path.parent) and (os.path.islink(path) or os.path.isfile(path))
