"""A checkout of any commit, in which untrusted code may run: a check, a set-up or a reviewer's trial."""

import os
import shutil
from pathlib import Path

from crewboard.domain.errors import NotFound
from crewboard.workspaces.git import copies
from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.tenancy import Share


def make(repository: Path, commit: str, folder: Path, share: Share | None = None) -> None:
    """Make `folder` hold exactly that commit, as a card's checkout would. What runs there must not write its parent.

    A folder that is used again keeps its ignored files, such as installed packages. Its `.git` borrows the objects of
    `share`, or else of the repository, so a sandbox must show those for git to work in it.
    """
    source = Git(repository)
    found = source.commit(commit)
    if not found:
        raise NotFound(f"{repository} has no commit {commit}.")
    folder.mkdir(parents=True, exist_ok=True)
    with copies.copy(source, folder.resolve(), "kanban") as copy:
        old = copy.folder / ".git"
        if os.path.lexists(old):
            old.rename(copy.store.with_name("old"))
        copy("read-tree", "-u", "--reset", found)
        copy("clean", "-ffdq")
        copy.backdate_filtered()
        with copies.copy(source, copy.folder, "kanban") as new:
            new.borrow_refs(share.provide(found) if share else source.refs("refs/heads", "refs/tags", "refs/remotes"))
            if share:
                new.borrow_objects(share.objects)
            new("update-ref", "--no-deref", "HEAD", found)
            shutil.copy2(copy.store / "index", new.store / "index")
            new.store.rename(old)
