"""What an undo leaves of a git repository, so that it takes away no commit of a person's or another card's."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from crewboard.workspaces.git.commands import OBJECT_ID, Git
from crewboard.workspaces.undo import scans
from crewboard.workspaces.undo.scans import FILE, Change, History

_OWN_REFS = ("refs/heads/", "refs/tags/")


def of(name: str) -> str | None:
    """Return the `.git` folder that the path is, or is in."""
    parts = name.split("/")
    return "/".join(parts[: parts.index(".git") + 1]) if ".git" in parts else None


def used_since(folder: Path, history: History, left: set[str], since_ns: int) -> Iterator[str]:
    """Yield the `.git` folders that were used after the runs. A later commit needs the objects that a run added."""
    disputed = set(map(of, left))
    for repository in filter(None, set(map(of, history))):
        files = (item for item in scans.walk(folder / repository, skip_unreadable=True) if item[1].kind == FILE)
        newer = (name for name, entry in files if entry.modified_ns > since_ns)
        if repository in disputed or any(f"{repository}/{name}" not in history for name in newer):
            yield repository


def that_grew(history: History) -> list[str]:
    """Return the earlier `.git` folders that gained objects during the runs, and lost none."""
    gained = set()
    new_or_emptied = set()
    for name, changes in history.items():
        repository = of(name)
        before = changes[0].before
        after = changes[-1].after
        if not repository:
            continue
        if name == repository and not before:
            new_or_emptied.add(repository)
        elif name.startswith(f"{repository}/objects/") and not before:
            gained.add(repository)
        elif name.startswith(f"{repository}/objects/") and not after:
            new_or_emptied.add(repository)
    return sorted(gained - new_or_emptied)


def staying(folder: Path, repository: str, history: History, contents: Path) -> set[str]:
    """Return the changed paths that stay in a repository that grew.

    All do if its branches and tags only moved forward. Otherwise only such refs, new ones and new objects stay.
    """
    store = folder / repository
    prefix = f"{repository}/"
    changed = {name.removeprefix(prefix): changes for name, changes in history.items() if name.startswith(prefix)}
    now = {name: store / name for name, entry in _ref_files(store) if entry.kind == FILE}
    lost = _lost_refs(store, _tips(_as_before(now, changed, contents)), _tips(now))
    return {prefix + name for name in changed if not lost or _is_new_work(name, changed[name], lost)}


def _is_new_work(name: str, changes: list[Change], lost: set[str]) -> bool:
    ref = name.removeprefix("logs/")
    if ref.startswith(_OWN_REFS):
        return bool(changes[-1].after) and ref not in lost
    return name.startswith("objects/") and not changes[0].before


def _as_before(now: dict[str, Path], changed: History, contents: Path) -> dict[str, Path]:
    """Return where each file that held refs before the runs is now: in its place, or in the snapshot."""
    before = {name: file for name, file in now.items() if name not in changed}
    for name, changes in changed.items():
        earlier = changes[0].before
        if earlier and earlier.kind == FILE and name.startswith(("packed-refs", *_OWN_REFS)):
            before[name] = contents / earlier.content
    return before


def _lost_refs(store: Path, before: dict[str, str], now: dict[str, str]) -> set[str]:
    """Return the refs that were deleted, or no longer include the commit that they were at."""
    deleted = before.keys() - now.keys()
    moved = [ref for ref in before.keys() - deleted if now[ref] != before[ref]]
    if not moved:
        return deleted
    form = "sha1" if len(now[moved[0]]) == 40 else "sha256"
    with tempfile.TemporaryDirectory() as place:  # git never runs in the folder, whose settings a worker may write
        git = Git(Path(place))
        git("init", "--quiet", "--template=", f"--object-format={form}")
        Path(place, ".git/objects/info/alternates").write_bytes(bytes(store / "objects"))
        return deleted | {ref for ref in moved if not _includes(git, now[ref], before[ref])}


def _includes(git: Git, commit: str, earlier: str) -> bool:
    return bool(git.commit(commit) and git.commit(earlier)) and git.includes(commit, earlier)


def _ref_files(store: Path) -> Iterator[tuple[str, scans.Entry]]:
    if packed := scans.look(store / "packed-refs"):
        yield "packed-refs", packed
    for place in _OWN_REFS:
        yield from ((place + name, entry) for name, entry in scans.walk(store / place))


def _tips(files: dict[str, Path]) -> dict[str, str]:
    """Return the commit of each branch and tag. `files` gives the place of each file of a `.git` that holds some."""
    texts = {name: file.read_text(errors="surrogateescape") for name, file in files.items()}
    packed = re.findall(rf"(?m)^({OBJECT_ID}) (.+)$", texts.pop("packed-refs", ""))
    tips = {ref: commit for commit, ref in packed if ref.startswith(_OWN_REFS)}
    return tips | {ref: text.strip() for ref, text in texts.items() if re.fullmatch(OBJECT_ID, text.strip())}
