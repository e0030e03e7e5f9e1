"""Telling whether a worker has resolved the merge conflicts in its workspace."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from crewboard.domain.errors import Conflict
from crewboard.workspaces.git.commands import shown
from crewboard.workspaces.git.copies import Copy, is_file

_OPENING = "^<{7,} "


class Unresolved(Conflict):
    """The work still holds a merge conflict, which its worker can resolve."""


def stamps(folder: Path, names: Iterable[str]) -> dict[str, tuple[int, int]]:
    """Return the time and size of each of these files that exists."""
    found = {name: (folder / name).lstat() for name in names if is_file(folder / name)}
    return {name: (status.st_mtime_ns, status.st_size) for name, status in found.items()}


def require_resolved(
    copy: Copy, commit: str, saved: str, sides: Sequence[str], handed: Mapping[str, Sequence[int]]
) -> None:
    """Refuse `commit` if it holds a conflict.

    Args:
        saved: The last commit that the workspace and the branch had in common.
        sides: The commits whose merge conflicted. Only markers labelled with one count, so other such lines may stay.
        handed: The `stamps` of the conflicting files when the worker got them.
    """
    marked = _half_merged(copy, commit, saved)
    if sides:
        marked |= _counts(copy, commit, _labelled(sides)).keys()
    untouched = _untouched(copy, commit, handed) - marked
    problems = []
    if marked:
        problems.append(f"Conflict markers remain in: {shown(marked)}. Combine the two sides and remove the markers.")
    if untouched:
        problems.append(
            f"One side's version stands, with no markers, in: {shown(untouched)}. The other side deleted the file or "
            "has another version. Replace or delete each. To keep one as it is, write it again or touch it."
        )
    if problems:
        raise Unresolved(f"A merge conflict is not resolved. {' '.join(problems)}")


def holds_markers(copy: Copy, commit: str, sides: Sequence[str]) -> bool:
    """Return whether a file of `commit` has a marker that is labelled with one of `sides`."""
    return bool(_counts(copy, commit, _labelled(sides)))


def _labelled(sides: Sequence[str]) -> str:
    return f"^(<+|>+) ({'|'.join(sides)})"


def _untouched(copy: Copy, commit: str, handed: Mapping[str, Sequence[int]]) -> set[str]:
    names = {name for name, stamp in stamps(copy.folder, handed).items() if stamp == tuple(handed[name])}
    if not names:
        return names
    changed_on_the_branch = copy.names("diff-tree", "-r", "-z", "--name-only", copy.write_tree(), commit)
    return names.difference(changed_on_the_branch)


def _half_merged(copy: Copy, commit: str, saved: str) -> set[str]:
    """Return the files to which a merge that the worker began itself has added markers."""
    by_worker = [one for one in copy.new_commits(commit, saved)[0] if one not in copy.recorded]
    merges = (
        copy("rev-list", "--no-walk", "--merges", "--stdin", feed="\n".join(by_worker)).split() if by_worker else []
    )
    pending = copy.commit("MERGE_HEAD")
    if not (merges or pending or copy.unmerged):
        return set()
    after = _counts(copy, commit, _OPENING)
    suspects = set(after) if pending else copy.unmerged | copy.touched(merges)
    sides = [saved, *(f"{merge}^{side}" for merge in merges for side in (1, 2))]
    if pending:
        sides += ["WORKER_HEAD", pending]
    before = [_counts(copy, side, _OPENING) for side in sides]
    return {name for name in suspects if all(after.get(name, 0) > counts.get(name, 0) for counts in before)}


def _counts(copy: Copy, commit: str, pattern: str) -> dict[str, int]:
    """Return the number of matching lines in each file that has any."""
    output = copy.run("grep", "--count", "--text", "-z", "-E", pattern, commit, "--", allow=[1])[1]
    rows = (line.rpartition("\0") for line in output.split("\n") if "\0" in line)
    return {name.removeprefix(f"{commit}:"): int(count) for name, _, count in rows}
