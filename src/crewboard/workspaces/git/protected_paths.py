"""Keeping secrets, hooks, and what the user ignores or filters, out of a card's commits, whatever its worker did."""

import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from crewboard.domain.errors import Conflict
from crewboard.settings.masks import Masker
from crewboard.workspaces.git import copied_secrets, filtered_copies
from crewboard.workspaces.git.commands import Git, shown, terminated
from crewboard.workspaces.git.copies import Copy
from crewboard.workspaces.git.worktree_states import State

_RULE_FILES = (".gitignore", ".gitattributes")
_ALLOW = "To let cards commit such a path as it is, run in your repository: git config --add kanban.allow PATH"


def cleared(copy: Copy, commit: str, now: State, message: str, mask: Masker) -> str:
    """Return a commit with the files of `commit` whose history may enter the user's repository, or refuse.

    The rules that count are those of the user's checkout and of the card's starts, from before the worker ran.
    A worker's git has no filters, so if its own commits touch a protected path they are replaced by one.
    So they are if they hold a secret, or a copy of a filtered file, that the files no longer do.
    """
    new, bases = copy.new_commits(commit, now.commit)
    touched = copy.touched(new)
    if not touched:
        return commit
    before = [copy.files(base, touched) for base in bases]
    starts = [start for start in (now.base, now.origin) if start]
    ignored, filters = _users_rules(copy, touched, starts)
    ignored = {name for name in ignored if not any(name in files for files in before)}
    changed = {
        name: entry
        for name, entry in copy.files(commit, touched).items()
        if all(files.get(name) != entry for files in before)
    }
    if forced := ignored & changed.keys():
        raise Conflict(
            f"Your ignore rules name files that the workspace would commit: {shown(forced)}. "
            f"In the workspace, ignore them again and take them out of the index with git rm --cached. {_ALLOW}"
        )
    hooks = _hooks(copy, touched, changed, now.hooks)
    applied = copy.filters(touched)
    _require_filters(copy, {name: changed[name] for name in filters if name in changed}, filters, applied)
    protected = {*hooks, *ignored, *filters, *(name for name in applied if applied[name] in copy.settings.filters)}
    by_worker = [one for one in new if one not in copy.recorded]
    secrets = copied_secrets.Search(copy, mask, bases)
    if leaking := secrets.files([commit], _not_allowed(copy, changed)):
        raise Conflict(
            f"These files hold a declared secret or a value of your project's .env: {shown(leaking)}. "
            f"In the workspace, take it out and read it from the environment instead. {_ALLOW}"
        )
    copied = filtered_copies.Search(copy, [now.commit, *starts])
    _refuse_unfiltered(copied.files([commit], _not_allowed(copy, changed)))
    if not by_worker:
        return commit
    theirs = copy.touched(by_worker)
    suspects = _not_allowed(copy, theirs)
    held_secret = secrets.files(by_worker, suspects) or secrets.is_in(_log(copy, by_worker, "%B"))
    if protected.isdisjoint(theirs) and not held_secret and not copied.files(by_worker, suspects):
        return commit
    subjects = secrets.mask(_log(copy, by_worker, "- %s"))
    note = f"In place of commits that held secrets, hooks, or ignored or unfiltered files:\n{subjects}\n"
    parents = copy("merge-base", "--independent", *bases).split()
    return copy.record(f"{commit}^{{tree}}", parents, f"{message}\n{note}")


def _hooks(copy: Copy, touched: Collection[str], changed: Collection[str], names: Collection[str]) -> set[str]:
    """Return the touched paths that have one of these names or lie under one. Refuse if any is still changed."""
    found = {path for path in _not_allowed(copy, touched) if any(part in names for part in path.casefold().split("/"))}
    if left := found.intersection(changed):
        raise Conflict(
            f"Git, an editor or a coding agent could run what these files hold, outside the sandbox: {shown(left)}. "
            f"Read them first, or undo their changes in the workspace. {_ALLOW}"
        )
    return found


def _refuse_unfiltered(originals: dict[str, str]) -> None:
    """Refuse these paths, each of which holds the content of a filtered file."""
    if originals:
        names = shown(f"{name} (from {original})" for name, original in originals.items())
        raise Conflict(
            f"These files were moved or copied out of a git filter, and would be committed without it: {names}. "
            f"In the workspace, undo that or give them the same filter in .gitattributes. {_ALLOW}"
        )


def _log(copy: Copy, commits: Sequence[str], form: str) -> str:
    return copy("log", "--no-walk=unsorted", "--stdin", f"--format={form}", feed="\n".join(commits[::-1]))


def _not_allowed(copy: Copy, names: Collection[str]) -> list[str]:
    return [name for name in names if not any(_matches(name, pattern) for pattern in copy.settings.allowed)]


def _require_filters(
    copy: Copy, changed: dict[str, tuple[str, str]], wanted: dict[str, str], applied: dict[str, str]
) -> None:
    """Refuse unless each of these files was made from the workspace's, by the filter that the user wants for it."""
    names = [name for name, (mode, _) in changed.items() if mode.startswith("100")]  # git filters only regular files
    if not names:
        return
    if missing := [name for name in names if not copy.settings.cleans(wanted[name])]:
        raise Conflict(
            f"These files need the git filter {shown({wanted[name] for name in missing})}, which your repository "
            f"has not set up: {shown(missing)}. Set it up, as with git-crypt unlock or git lfs install. {_ALLOW}"
        )
    if dropped := [name for name in names if applied.get(name) != wanted[name]]:
        raise Conflict(
            f"The workspace's .gitattributes lacks the filter that you have for: {shown(dropped)}. "
            f"Put it back there. {_ALLOW}"
        )
    present = copy.files(copy.write_tree(), names)
    if elsewhere := [name for name in names if present.get(name) != changed[name]]:
        raise Conflict(
            f"The workspace has left the card's branch, where these files were committed without their filter: "
            f"{shown(elsewhere)}. In the workspace, merge that branch."
        )


def _users_rules(copy: Copy, names: Collection[str], starts: Sequence[str]) -> tuple[set[str], dict[str, str]]:
    """Return which of these paths the user ignores, and the filter of each that has one."""
    names = _not_allowed(copy, names)
    ignored = set[str]()
    filters = dict[str, str]()
    for files in _rule_sets(copy.source, names, starts):
        with tempfile.TemporaryDirectory(dir=copy.store.parent) as place:
            folder = Path(place, "rules")
            folder.mkdir()
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            rules = Git(folder, GIT_WORK_TREE=str(folder), GIT_INDEX_FILE=f"{place}/no-index", **copy.variables)
            paths = terminated(f"./{name}" for name in names)  # or a leading colon would be read as pathspec magic
            found = rules.names("check-ignore", "--no-index", "-z", "--stdin", feed=paths, allow=[1])
            ignored.update(path.removeprefix("./") for path in found)
            filters |= rules.filters(names)
    return ignored, filters


def _rule_sets(source: Git, names: Collection[str], starts: Sequence[str]) -> Iterator[dict[str, bytes]]:
    """Yield the ignore and attribute files above these paths: those of each start, then of the user's checkout."""
    folders = {folder for name in names for folder in PurePosixPath(name).parents if ".." not in folder.parts}
    wanted = {str(folder / name) for folder in folders for name in _RULE_FILES}
    for commit in dict.fromkeys(filter(None, map(source.commit, starts))):
        blobs = {name: blob for name, (mode, blob) in source.files(commit, wanted).items() if mode.startswith("100")}
        yield {name: os.fsencode(source("cat-file", "blob", blob)) for name, blob in blobs.items()}
    yield {name: (source.folder / name).read_bytes() for name in wanted if (source.folder / name).is_file()}


def _matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern.rstrip('/')}/*")
