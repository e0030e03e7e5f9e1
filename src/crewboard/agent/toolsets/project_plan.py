"""What the orchestrator of a project's goal is told, and the tool with which it reads the base branch."""

import os
from pathlib import Path

from crewboard.agent import prompts
from crewboard.agent.job import Job
from crewboard.agent.tools import tool
from crewboard.board import projects
from crewboard.domain import encodings
from crewboard.domain.errors import Conflict, NotFound, TooLarge
from crewboard.domain.projects import Land, Project
from crewboard.domain.text import one_line
from crewboard.services import assignees
from crewboard.settings import env_files
from crewboard.workspaces.git.commands import Git

LISTED_FILES = 150
PAGE_CHARS = 20_000
LARGEST_BYTES = 2_000_000


def briefing(job: Job) -> str:
    project = _project(job)
    roles = assignees.everyone(job.session)
    coders = [role.name for role in roles if role.runs_code and assignees.may_assign(job.profile, role)]
    if project.land is Land.BRANCH:
        landing = "Its work then stays on its own branch, for the person to merge."
        ending = "End in one coding card that has the others as parents, so that one branch holds all the work."
    else:
        landing = f"The board then lands its work on {project.base}."
        ending = "Independent changes need no last card to join them."
    return prompts.read("project").format(
        name=project.name,
        base=project.base,
        coders=", ".join(coders) or "there is none yet, so ask the person for one",
        check=f"It must pass `{one_line(project.verify, 500)}`." if project.verify else "No check is set.",
        review=f"It is reviewed by {project.reviewer}." if project.reviewer else "No reviewer is set.",
        landing=landing,
        ending=ending,
        files=_outline(job, project),
    )


def _outline(job: Job, project: Project) -> str:
    """List the files that are nearest to the top."""
    try:
        names = list(_git(job, project).files(f"refs/heads/{project.base}"))
    except Conflict as error:
        return f"They cannot be listed. {error}"
    nearest = sorted(names, key=lambda name: name.count("/"))[:LISTED_FILES]
    lines = [_shown(name) for name in sorted(nearest)]
    if len(names) > len(nearest):
        lines.append(f"({len(names) - len(nearest):,} more are left out.)")
    return "\n".join(lines)


def project_read(job: Job, path: str = "", offset: int = 0) -> str:
    """List a folder or read a file of the project, as its base branch has it.

    Args:
        path: From the top of the repository. Leave it out for the top.
        offset: The character to start from, to read on.
    """
    project = _project(job)
    git = _git(job, project)
    inside = "/".join(Path("/", path).parts[1:])
    name = f"refs/heads/{project.base}:{inside}"
    kind = git.run("cat-file", "-t", name, allow=[128])[1]
    if kind == "tree":
        entries = (entry.partition("\t") for entry in git.names("ls-tree", "-z", name))
        text = "\n".join(_shown(entry) + ("/" if " tree " in details else "") for details, _, entry in entries)
    elif kind == "blob":
        text = _file_text(git, name, inside)
    else:
        raise NotFound(f'{project.base} has no file or folder "{one_line(path)}". List the folder above it.')
    start = max(offset, 0)
    end = start + PAGE_CHARS
    return text[start:end] + (f"\n[To read on, give the offset {end}.]" if len(text) > end else "")


def _file_text(git: Git, name: str, path: str) -> str:
    if int(git("cat-file", "-s", name)) > LARGEST_BYTES:
        raise TooLarge(f"{path} is over the limit of {LARGEST_BYTES:,} bytes. Leave it to a coding card.")
    text, _ = encodings.decode_whole(os.fsencode(git("cat-file", "blob", name)), path)
    return env_files.hidden(text) if env_files.is_one(Path(path).name) else text


def _shown(name: str) -> str:
    return one_line(os.fsencode(name).decode(errors="replace"))


def _project(job: Job) -> Project:
    with job.session.read() as tx:
        return projects.find(tx, job.task.project or "")


def _git(job: Job, project: Project) -> Git:
    if project.host != job.session.home.host:
        raise Conflict(f"The repository is on another host, {project.host}. Leave reading it to a coding card.")
    return Git(Path(project.repository))


TOOL = tool(project_read, reads_only=True)
