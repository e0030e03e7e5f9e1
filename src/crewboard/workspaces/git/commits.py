"""Making commits as the user's own git would: with their author, signature and conventions."""

import os
import tempfile
from collections.abc import Sequence

from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.conventions import Conventions
from crewboard.workspaces.git.copies import Copy
from crewboard.workspaces.git.user_settings import UserSettings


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
    excluded = "".join(f"^{one}\n" for one in (*known, *copy.users_refs))
    fields = "--format=%H%x00%T%x00%P%x00%an%x00%ae%x00%ad%x00%B"
    options = ("-z", "--topo-order", "--reverse", "--date=raw", "--ignore-missing", "--stdin")
    words = copy.names("log", *options, fields, feed=f"{commit}\n{excluded}")
    rules = Conventions(copy.source, copy.settings, copy.author)
    is_signed = copy.settings.is_on("commit.gpgsign")
    replaced: dict[str, str] = {}
    for one, tree, earlier, name, email, date, message in zip(*(words[n::7] for n in range(7)), strict=True):
        parents = [replaced.get(parent, parent) for parent in earlier.split()]
        is_merge = len(parents) > 1
        typed = rules.typed(message) if one in copy.recorded and not is_merge else message
        worded = rules.applied(typed, insist=insist and not is_merge)
        if is_signed or worded != message or parents != earlier.split():
            # Git runs with all of the user's settings, and so with their key, but writes only to the copy.
            author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}
            users = Git(copy.source.folder, GIT_OBJECT_DIRECTORY=os.fspath(copy.store / "objects"), **author)
            replaced[one] = _write(users, copy.settings, copy.author, tree, parents, worded)
    copy.passed_over = rules.passed_over
    return replaced.get(commit, commit)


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
