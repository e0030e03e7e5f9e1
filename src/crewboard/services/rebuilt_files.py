"""What a card's checkout gets again before its next run, and so a backup leaves out."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

from crewboard.access.session import Session
from crewboard.board import tasks
from crewboard.domain.errors import CrewboardError
from crewboard.workspaces import setup_notes
from crewboard.workspaces.git import worktrees
from crewboard.workspaces.git.commands import Git


class RebuiltFiles:
    """The paths, from a board's folder of workspaces, of set-up's output, caches and the project's copied files."""

    def __init__(self, session: Session, workspaces: Path) -> None:
        self._session = session
        self._workspaces = workspaces
        self._known: dict[str, tuple[set[str], set[str]]] = {}

    def __contains__(self, path: str) -> bool:
        task_id, _, inside = path.partition("/")
        if not inside:
            return False
        if task_id not in self._known:  # read as late as can be: a set-up may start during the backup
            paths = setup_notes.read(self._workspaces / task_id).paths
            self._known[task_id] = set(paths), self._committed(task_id, paths)
        noted, committed = self._known[task_id]
        return bool(noted) and inside not in committed and not noted.isdisjoint(_with_parents(inside))

    def _committed(self, task_id: str, paths: list[str]) -> set[str]:
        """Return what the card's branch has of these paths. Were it missing, the next save would delete it there."""
        names: list[str] = []
        if paths:
            with suppress(CrewboardError, OSError):  # the card or its repository is gone
                with self._session.read() as tx:
                    task = tasks.get(tx, task_id)
                commit = worktrees.state(self._session.home, self._session.board, task).commit
                names = Git(Path(task.repository or "")).names("ls-tree", "-rz", "--name-only", commit, "--", *paths)
        return {path for name in names for path in _with_parents(name)}


def _with_parents(path: str) -> list[str]:
    return [path, *map(str, PurePosixPath(path).parents)]
