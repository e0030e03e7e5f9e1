"""The branch that a project's cards start from and land on."""

from pathlib import Path

from crewboard.domain.errors import Conflict
from crewboard.domain.projects import Project
from crewboard.workspaces.git.commands import Git


def upstream(project: Project) -> tuple[str, str, str]:
    """Return the base's remote, its ref there, and the ref that holds it as last fetched."""
    own = f"refs/heads/{project.base}"
    fields = "%(refname) %(upstream:remotename) %(upstream:remoteref) %(upstream)"
    for line in Git(Path(project.repository))("for-each-ref", f"--format={fields}", own).split("\n"):
        words = line.split(" ")
        if words[0] == own and words[3].startswith("refs/remotes/"):
            return words[1], words[2], words[3]
    return "origin", own, f"refs/remotes/origin/{project.base}"


def tip(project: Project) -> str:
    """Return the commit that the base is at. If that is the remote's, it is as last fetched."""
    source = Git(Path(project.repository))
    fetched = source.commit(upstream(project)[2]) if project.follows_remote else None
    commit = fetched or source.commit(f"refs/heads/{project.base}")
    if not commit:
        raise Conflict(
            f'{project.repository} has no branch "{project.base}". '
            f"Name another: kanban projects edit {project.name} --base BRANCH"
        )
    return commit
