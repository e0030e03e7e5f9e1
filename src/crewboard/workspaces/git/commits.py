"""Making commits as the user's own git would: with their author, signature and conventions."""

import os
import tempfile
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.conventions import Conventions
from crewboard.workspaces.git.copies import Copy
from crewboard.workspaces.git.user_settings import UserSettings


class Commit(NamedTuple):
    id: str
    tree: str
    parents: list[str]
    name: str
    email: str
    date: str
    message: str


def make(source: Git, tree: str, parents: Sequence[str], message: str) -> str:
    """Write a commit to the user's repository, and return it. No ref moves.

    Raises `conventions.Refused` if the user's hook refuses the message of a commit that is not a merge.
    """
    settings = UserSettings(source)
    rules = Conventions(source, settings, "kanban")
    is_merge = len(parents) > 1
    worded = rules.applied(message if is_merge else rules.typed(message), insist=not is_merge)
    return _write(source, settings, "kanban", tree, parents, worded)


def adopted(copy: Copy, commit: str, known: Sequence[str], *, insist: bool) -> str:
    """Return `commit` with its new history signed and worded as the user's is. What needs no change keeps its id.

    Args:
        known: Commits that the user's repository has, though perhaps on no branch.
        insist: Whether a message that the user's hook refuses is an error. That of a merge never is.
    """
    if commit in known:
        return commit
    rules = Conventions(copy.source, copy.settings, copy.author)
    is_signed = copy.settings.is_on("commit.gpgsign")
    replaced: dict[str, str] = {}
    for one in history(copy, commit, [*known, *copy.users_refs]):
        parents = [replaced.get(parent, parent) for parent in one.parents]
        is_merge = len(parents) > 1
        typed = rules.typed(one.message) if one.id in copy.recorded and not is_merge else one.message
        worded = rules.applied(typed, insist=insist and not is_merge)
        if is_signed or worded != one.message or parents != one.parents:
            replaced[one.id] = _rewritten(copy, one, parents, worded)
    copy.passed_over = rules.passed_over
    return replaced.get(commit, commit)


def without(copy: Copy, commits: Sequence[Commit], dropped: Collection[str]) -> str:
    """Return the last of `commits` with the `dropped` ones taken out of its history. Its files stay the same."""
    replaced: dict[str, list[str]] = {}
    for one in commits:
        parents = list(dict.fromkeys(new for old in one.parents for new in replaced.get(old, [old])))
        if one.id in dropped:
            replaced[one.id] = parents
        elif parents != one.parents:
            replaced[one.id] = [_rewritten(copy, one, parents, one.message)]
    last = commits[-1].id
    return replaced.get(last, [last])[0]


def history(copy: Copy, commit: str, known: Iterable[str]) -> list[Commit]:
    """Return the commits up to `commit` that `known` lack, each after its parents."""
    excluded = "".join(f"^{one}\n" for one in known)
    fields = "--format=%H%x00%T%x00%P%x00%an%x00%ae%x00%ad%x00%B"
    options = ("-z", "--topo-order", "--reverse", "--date=raw", "--ignore-missing", "--stdin")
    words = copy.names("log", *options, fields, feed=f"{commit}\n{excluded}")
    rows = zip(*(words[n::7] for n in range(7)), strict=True)
    return [Commit(one, tree, parents.split(), *rest) for one, tree, parents, *rest in rows]


def _rewritten(copy: Copy, old: Commit, parents: Sequence[str], message: str) -> str:
    # Git runs with all of the user's settings, and so with their key, but writes only to the copy.
    author = {"GIT_AUTHOR_NAME": old.name, "GIT_AUTHOR_EMAIL": old.email, "GIT_AUTHOR_DATE": f"@{old.date}"}
    users = Git(copy.source.folder, GIT_OBJECT_DIRECTORY=os.fspath(copy.store / "objects"), **author)
    return _write(users, copy.settings, copy.author, old.tree, parents, message)


def try_signing(source: Git) -> None:
    """Raise `Conflict` if the user signs their commits and that fails. Nothing is written to their repository."""
    settings = UserSettings(source)
    if settings.is_on("commit.gpgsign"):
        empty = source("hash-object", "-t", "tree", os.devnull)
        with tempfile.TemporaryDirectory() as objects:
            _write(Git(source.folder, GIT_OBJECT_DIRECTORY=objects), settings, "kanban", empty, [], "A trial\n")


def _write(git: Git, settings: UserSettings, stand_in: str, tree: str, parents: Sequence[str], message: str) -> str:
    name, email = settings.identity(stand_in)
    given = ("-c", f"user.name={name}", "-c", f"user.email={email}", "-c", "i18n.commitEncoding=UTF-8")
    signed = ["-S"] if settings.is_on("commit.gpgsign") else []
    after = (word for parent in parents for word in ("-p", parent))
    return git(*given, "commit-tree", *signed, tree, *after, feed=message)
