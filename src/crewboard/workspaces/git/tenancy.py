"""Keeping apart the tenants whose cards have branches in one repository.

The owner of each card's branch is noted in the repository, because the branch outlives its card and its board.
"""

import copy
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from crewboard.domain.errors import Conflict, Forbidden
from crewboard.settings import file_locks
from crewboard.settings.home import Home
from crewboard.workspaces.git import stale_locks
from crewboard.workspaces.git.commands import QUIET_FETCH, SHARED_REFS, Git

_NOTES = "kanban-tenants"  # in the git folder: a folder for each tenant, with an empty file for each of its branches
_NOBODY = "none"


class Share:
    """The part of a repository that the workers of one tenant may read."""

    def __init__(self, home: Home, board: str, source: Git, tenant: str | None) -> None:
        self._source = source
        self._key = _key(tenant)
        self._notes = source.common / _NOTES
        self._store = stores(home, board, tenant) / _digest(str(source.common))
        self._submodules = self._store / "submodules"
        self._is_whole = not tenant and not _tenants(self._notes)

    @property
    def objects(self) -> Path:
        """The folder of objects that the tenant's checkouts borrow."""
        return self._source.objects if self._is_whole else self._store / "objects"

    @property
    def readable(self) -> list[Path]:
        """What its sandbox must show for git to work in a checkout and in its submodules."""
        return [self.objects, self._submodules]

    def of_submodule(self, source: Git) -> "Share":
        """Return the share of a submodule. Its objects are always copied, so one folder holds those of them all."""
        inner = copy.copy(self)
        inner._source = source
        inner._store = self._submodules / _digest(str(source.common))
        inner._is_whole = False
        return inner

    @property
    def hidden(self) -> list[Path]:
        """What its sandbox must not show, even where the repository lies in a readable folder such as /opt."""
        return [] if self._is_whole else [self._notes.parent]

    def require_free(self, branch: str) -> None:
        """Refuse a branch on which a card of another tenant has worked."""
        for note in self._notes.glob(f"*/{_digest(branch)}"):
            if note.parent.name != self._key:
                raise Forbidden(
                    f'"{branch}" is the branch of another tenant\'s card. Name another, or hand it over: delete {note}'
                )

    def claim(self, branch: str) -> None:
        """Note that the branch is this tenant's."""
        (self._notes / self._key).mkdir(parents=True, exist_ok=True)
        with file_locks.held(self._notes / ".lock"):
            self.require_free(branch)
            (self._notes / self._key / _digest(branch)).touch()

    def head(self) -> str:
        """Return the commit that the user has checked out, unless only another tenant's branch has it."""
        if self._head_is_foreign():
            raise Forbidden(
                f"{self._source.folder} has the work of another tenant's card checked out, and this card would "
                "start from it. Switch to another branch there, then continue."
            )
        return self._source("rev-parse", "HEAD")

    def provide(self, commit: str) -> dict[str, str]:
        """Put what a checkout of `commit` needs in `objects`, and return the refs that it gets."""
        if self._is_whole:
            return self._source.refs(*SHARED_REFS)
        own = {note.name for note in (self._notes / self._key).glob("*")}
        tips = {tip for ref, tip in self._source.refs("refs/heads").items() if _note(ref) in own}
        visible = {commit}
        if self._source.commit("HEAD") and not self._head_is_foreign():
            visible.add("HEAD")
        merged = self._source.refs(*(f"--merged={one}" for one in visible | tips), *SHARED_REFS)
        foreign = self._foreign()
        refs = {ref: tip for ref, tip in merged.items() if _note(ref) not in foreign}
        self._fetch({commit, *refs.values()})
        return refs

    def _fetch(self, wanted: set[str]) -> None:
        self._store.mkdir(parents=True, exist_ok=True)
        with file_locks.held(self._store / "lock"):
            for lock in (*self._store.glob("*.lock"), *self._store.glob("refs/lent/*.lock")):
                stale_locks.clear(lock)
            store = Git(self._store, GIT_DIR=str(self._store))
            store("init", "--quiet", "--bare", "--template=", f"--object-format={self._source.object_format}")
            missing = wanted - set(store.refs().values())
            if missing:
                local = ("-c", "protocol.file.allow=always", "-c", "protocol.version=2")
                options = (*QUIET_FETCH, "--update-shallow", "--stdin", str(self._source.folder))
                store(*local, "fetch", *options, feed="".join(f"{one}:refs/lent/{one}\n" for one in missing))

    def _foreign(self) -> set[str]:
        others = _tenants(self._notes) - {self._key}
        return {note.name for key in others for note in (self._notes / key).iterdir()}

    def _head_is_foreign(self) -> bool:
        foreign = self._foreign()
        if not foreign:
            return False
        holders = {_note(ref) for ref in self._source.refs("--contains=HEAD", "refs/heads")}
        return bool(holders) and holders <= foreign


def stores(home: Home, board: str, tenant: str | None) -> Path:
    """Return the folder with the tenant's copies of repositories' objects."""
    return home.worktrees(board) / "tenants" / _key(tenant)


def note_earlier_branches(home: Home, board: str, read: Callable[[], list[tuple[str, str, str]]]) -> None:
    """Once for a board, claim the branches that `read` lists. Release 0.1 left no notes of them."""
    done = home.worktrees(board) / "tenants-noted"
    if done.exists():
        return
    for repository, branch, tenant in read():
        with suppress(Conflict, Forbidden):  # the repository is gone, or an earlier card has the branch
            Share(home, board, Git(Path(repository)), tenant).claim(branch)
    done.parent.mkdir(parents=True, exist_ok=True)
    done.touch()


def require_unshared(folder: Path, tenant: str) -> None:
    """Refuse a `dir:` workspace that is, or directly holds, a repository with another tenant's branches."""
    places = (_NOTES, f".git/{_NOTES}", f"*/{_NOTES}", f"*/.git/{_NOTES}")
    for notes in (found for place in places for found in folder.glob(place)):
        if _tenants(notes) - {_key(tenant)}:
            raise Forbidden(
                f"{notes.parent} holds the branches of other tenants, which a worker in {folder} could read. "
                "Give the card a worktree workspace, or a folder without that repository."
            )


def _tenants(notes: Path) -> set[str]:
    return {folder.name for folder in notes.glob("*") if folder.is_dir()} - {_NOBODY}


def _note(ref: str) -> str:
    """Return the name of the note for a branch, or for a remote's copy of it."""
    if ref.startswith("refs/remotes/"):
        return _digest(ref.split("/", 3)[-1])
    return _digest(ref.removeprefix("refs/heads/"))


def _key(tenant: str | None) -> str:
    return _digest(tenant) if tenant else _NOBODY


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
