"""Verbs about projects: the repositories that the crew works on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Annotated, Literal

from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.board import forge_polls, merge_queue, projects, schedules
from crewboard.calls.parameters import ShortText, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain import host_lists
from crewboard.domain.errors import Conflict, Invalid, phrase
from crewboard.domain.projects import Land, Project
from crewboard.rendering.style import Cell, Style, table
from crewboard.services import edit_tokens, project_edits, project_forges, project_trial

_NOT_ADDED = phrase(
    "The project was not added. Give a set-up and a check that work, "
    "and have it copy any untracked file that they need. The check has no network."
)
_TRIED = attrgetter("base", "setup", "verify", "copies", "terminal_hosts")

Name = Annotated[str, Traits("PROJECT")]
Branch = Annotated[str, Traits("BRANCH")]
Command = Annotated[str, Traits("CMD")]
Copies = Annotated[Sequence[str], Traits("FILE", flag="--copy")]
Reviewer = Annotated[str, Traits("WHO")]


def _landing(project: Project) -> str:
    if project.land is Land.BRANCH:
        return "stays on each card's branch"
    if project.land is Land.PR:
        return f"goes into a pull request for {project.base}"
    return f"is merged into {project.base}" + (" and pushed" if project.push else "")


def _render_one(project: Project, style: Style) -> Iterator[str]:
    facts = {
        "Project": project.name,
        "Repository": project.repository,
        "Host": project.host,
        "Base": project.base,
        "Set-up": project.setup,
        "Check": project.verify,
        "Copied in": ", ".join(project.copies),
        "May reach": ", ".join(project.terminal_hosts),
        "Reviewer": project.reviewer,
        "Finished work": _landing(project),
    }
    if project.forge:
        facts["Forge"] = f"{project.forge_url} ({project.forge})"
        facts["Issues"] = project.label and f'those labelled "{project.label}" go to {project.assignee}'
    yield from table([[f"{label}:", value or "none"] for label, value in facts.items()], style)


def _trial_failure(trial: project_trial.Trial) -> str | None:
    return None if trial.passed else "The commands did not pass."


def _render_list(found: Sequence[Project], style: Style) -> Iterator[str]:
    if not found:
        yield "No projects. To add the repository that you are in: kanban projects add"
    rows: list[list[Cell]] = [[one.name, one.repository, one.base, f"work {_landing(one)}"] for one in found]
    yield from table(rows, style)


@verb("projects add", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW, render=_render_one)
def add_project(
    session: Session,
    path: str = ".",
    *,
    name: str | None = None,
    base: Branch | None = None,
    setup: Command | None = None,
    check: Command | None = None,
    copies: Copies = (),
    terminal_hosts: Annotated[Sequence[str], Traits("HOST")] = (),
    reviewer: Reviewer | None = None,
    land: Literal["branch", "merge", "pr"] = "branch",
    push: bool = False,
    forge: Literal["github", "gitea"] | None = None,
    forge_url: Annotated[str | None, Traits("URL")] = None,
    label: str | None = None,
    assignee: Annotated[str | None, Traits("PROFILE")] = None,
) -> Project:
    """Make a git repository a project, whose coding cards get a checkout, a check and a reviewer.

    The set-up and the check are proposed from the repository's files, and tried on the base commit first.

    Args:
        path: A folder of the repository.
        name: What to call it. Otherwise it is named after the folder.
        base: The branch that cards start from and land on. Otherwise the one that is checked out.
        setup: A shell command that makes a fresh checkout ready to work in; "" for none.
        check: A shell command that must pass before a card is done; "" for none.
        copies: An untracked file of the repository that each checkout gets, such as .env.
        terminal_hosts: The only hosts that its set-up, check and workers' commands reach, such as *.example.com.
        reviewer: Who must approve each coding card: a profile, a person, or "human".
        land: Where finished work goes: it stays on its branch, is merged into the base, or into a pull request.
        push: Merge into the remote's base branch: fetch it first, and push to it.
        forge: What runs on a self-hosted forge. github.com, gitea.com and codeberg.org are known.
        forge_url: The repository's page on the forge. Otherwise it is worked out from the remote.
        label: An issue that someone with write access gives this label becomes a card; "" for none.
        assignee: The profile that gets those cards. Otherwise coder.
    """
    project = project_edits.proposed(session, path, name, base)
    project.terminal_hosts = host_lists.checked(terminal_hosts)
    project_edits.change(session, project, setup, check, copies, reviewer, land, push)
    project_forges.change(session, project, project_forges.Typed(forge, forge_url, label, assignee))
    project_edits.try_out(session, project, _NOT_ADDED)
    if not project.verify:
        remark(f"It has no check, so nothing tests its cards' work: kanban projects edit {project.name} --check CMD")
    with session.write() as tx:
        project_edits.refuse_twin(tx, project)
        project.created_at = tx.now
        tx.changed = True  # a gateway is to look at its forge
        return projects.add(tx, project)


@verb("projects try", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW, failure=_trial_failure)
def try_project(
    session: Session,
    path: str = ".",
    *,
    name: str | None = None,
    base: Branch | None = None,
    setup: Command | None = None,
    check: Command | None = None,
    copies: Copies = (),
    terminal_hosts: Annotated[Sequence[str], Traits("HOST")] = (),
) -> project_trial.Trial:
    """Run the set-up and the check that `projects add` would try, and show their output. Nothing is added.

    Args:
        path: A folder of the repository.
        name: What it would be called.
        base: The branch to try. Otherwise the one that is checked out.
        setup: The set-up, in place of the proposed one; "" for none.
        check: The check, in place of the proposed one; "" for none.
        copies: An untracked file of the repository that the checkout gets, such as .env.
        terminal_hosts: The only hosts that the commands reach, such as *.example.com.
    """
    project = project_edits.proposed(session, path, name, base)
    project.terminal_hosts = host_lists.checked(terminal_hosts)
    project_edits.change(session, project, setup, check, copies, None, None, False)
    return project_trial.run(session, project)


@verb(
    "projects list",
    permission=Permission.READ,
    section=Section.CREW,
    aliases=["projects ls"],
    render=_render_list,
    is_group_default=True,
)
def list_projects(session: Session) -> list[Project]:
    """List the board's projects."""
    with session.read() as tx:
        return projects.everything(tx)


@verb("projects show", permission=Permission.READ, section=Section.CREW, render=_render_one)
def show_project(session: Session, name: Name) -> Project:
    """Show a project's repository, commands and way of landing.

    Args:
        name: The project.
    """
    with session.read() as tx:
        return projects.find(tx, name)


@verb("projects edit", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW, render=_render_one)
def edit_project(
    session: Session,
    name: Name,
    *,
    base: Branch | None = None,
    setup: Command | None = None,
    check: Command | None = None,
    copies: Annotated[Sequence[str] | None, Traits("FILE", flag="--copy")] = None,
    terminal_hosts: Annotated[Sequence[str] | None, Traits("HOST")] = None,
    reviewer: Reviewer | None = None,
    land: Literal["branch", "merge", "pr"] | None = None,
    push: bool = False,
    no_push: bool = False,
    forge: Literal["github", "gitea"] | None = None,
    forge_url: Annotated[str | None, Traits("URL")] = None,
    label: str | None = None,
    assignee: Annotated[str | None, Traits("PROFILE")] = None,
    state: str | None = None,
) -> Project:
    """Change a project. A new base, set-up, check or list of files is tried first.

    Args:
        name: The project.
        base: The branch that cards start from and land on.
        setup: A shell command that makes a fresh checkout ready to work in; "" for none.
        check: A shell command that must pass before a card is done; "" for none.
        copies: The untracked files that each checkout gets, in place of the present ones; "" for none.
        terminal_hosts: The only hosts that its commands reach, in place of the present ones; "" for no list.
        reviewer: Who must approve each coding card: a profile, a person, or "human"; "" for nobody.
        land: Where finished work goes: it stays on its branch, is merged into the base, or into a pull request.
        push: Merge into the remote's base branch: fetch it first, and push to it.
        no_push: Stop doing that.
        forge: What runs on a self-hosted forge. github.com, gitea.com and codeberg.org are known.
        forge_url: The repository's page on the forge. Otherwise it is worked out from the remote.
        label: An issue that someone with write access gives this label becomes a card; "" for none.
        assignee: The profile that gets those cards. Otherwise coder.
        state: A token of the project as it was shown. The edit is refused if it has changed since.
    """
    if push and no_push:
        raise Invalid("Give --push or --no-push, not both.")
    before = show_project(session, name)
    edit_tokens.require(state, before, before.name)
    project = replace(before, base=base or before.base)
    project.push = before.push and not no_push
    if terminal_hosts is not None:
        project.terminal_hosts = host_lists.checked(terminal_hosts)
    project_edits.change(session, project, setup, check, copies, reviewer, land, push)
    project_forges.change(session, project, project_forges.Typed(forge, forge_url, label, assignee))
    if _TRIED(project) != _TRIED(before):
        project_edits.try_out(session, project, phrase("The project was not changed."))
    with session.write() as tx:
        edit_tokens.require(edit_tokens.of(before), projects.find(tx, name), before.name)
        projects.update(tx, project)
        project_edits.pass_on(tx, before, project)
        merge_queue.look_again(tx, project.name)
        forge_polls.look_again(tx, project.name)
    return project


@verb("projects rm", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW, aliases=["projects remove"])
def remove_project(session: Session, name: ShortText) -> str:
    """Forget a project. Its repository, branches and finished cards stay.

    Args:
        name: The project.
    """
    with session.write() as tx:
        project = projects.find(tx, name)
        if unfinished := [task.id for task in projects.unfinished(tx, project.name)]:
            raise Conflict(
                phrase(
                    '"{name}" has unfinished cards, such as {tasks}. Let them finish, or cancel them.',
                    name=project.name,
                    tasks=", ".join(unfinished[:3]),
                )
            )
        for schedule in schedules.everything(tx):
            if project.name in schedule.work.get("projects", ()):
                raise Conflict(
                    phrase(
                        'A schedule puts up cards of "{name}". First remove the schedule "{schedule}".',
                        name=project.name,
                        schedule=schedule.name,
                    )
                )
        projects.remove(tx, project.name)
    from crewboard.services import project_caches

    project_caches.remove(session, project.name)
    return f'Removed the project "{project.name}". {project.repository} is as it was.'
