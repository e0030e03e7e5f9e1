"""Putting a card's work on a branch of the remote, never by force."""

import re
from collections.abc import Callable, Sequence

from crewboard.domain.errors import Conflict
from crewboard.workspaces.git.commands import QUIET_FETCH, Git, shown
from crewboard.workspaces.merging import merges, remote_base

_PARENT = re.compile(r"(?m)(?<=^parent )\w+$")
_SIGNATURE = re.compile(r"\ngpgsig\S* .*(?:\n .*)*")


def reworded(git: Git, commit: str, base: str, change: Callable[[str], str]) -> str:
    """Return the commit with `change` applied to each message since `base`. The same input gives the same commit."""
    new: dict[str, str] = {}
    for old in git("rev-list", "--reverse", "--topo-order", commit, f"^{base}").split():
        headers, _, message = git("cat-file", "commit", old).partition("\n\n")
        changed = _PARENT.sub(lambda parent: new.get(parent[0], parent[0]), headers)
        if (changed, change(message)) != (headers, message):
            content = f"{_SIGNATURE.sub('', changed)}\n\n{change(message)}\n"
            new[old] = git("hash-object", "-w", "-t", "commit", "--stdin", feed=content)
    return new.get(commit, commit)


def publish(git: Git, remote: str, branch: str, work: Sequence[str]) -> str:
    """Add the commits to the remote's branch, keeping what others pushed there. Return the commit that it is at."""
    ref = f"refs/heads/{branch}"
    theirs = git("ls-remote", "--", remote, ref).split()[:1]
    if theirs and not git.commit(theirs[0]):
        git("fetch", *QUIET_FETCH, "--", remote, ref)
    first, *others = git("merge-base", "--independent", *theirs, *work).split()
    head, conflicts = merges.onto(git, first, others, f"Merge the work for {branch}\n")
    if conflicts:
        raise Conflict(
            f"Its work conflicts with other commits on the remote's {branch}, in: {shown(conflicts)}. "
            "Take those off that branch, or finish the pull request by hand."
        )
    if [head] != theirs:
        remote_base.send(git, remote, head, ref)
    return head
