"""Verbs about profiles."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from crewboard.access.session import Session
from crewboard.board.queries import totals
from crewboard.calls.parameters import CommaList, LongText, Traits, add_flags
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, AsTool, Permission, Section
from crewboard.domain.errors import CrewboardError
from crewboard.domain.text import slug
from crewboard.profiles import models, profile, skills
from crewboard.profiles.profile import SOUL_FILE, Profile
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import Cell, Style, facts, table
from crewboard.services import assignees, input_limits, profile_edits
from crewboard.services.mcp_import.report import ImportedServers
from crewboard.services.profile_edits import Options
from crewboard.services.removal import Removed, removal_label
from crewboard.settings.config_files import checked, documented, known, value_type
from crewboard.workspaces import folders

Name = Annotated[str, Traits(is_text=True, completes_as="PROFILE")]
_ARGS = {
    "name": "The profile's name.",
    **{name: field.metadata["about"] for name, field in documented(Profile).items()},
    "soul": "The role's instructions, saved as SOUL.md.",
}
_TRAITS = {"description": Traits(is_text=True), "base_url": Traits("URL"), "api_key_env": Traits("VARIABLE")}
_FLAG_TYPES = {int: int | None, float: float | None, list: CommaList | None}


def _flag_type(name: str, kind: Any) -> Any:
    return Annotated[_FLAG_TYPES.get(kind, str | None), _TRAITS.get(name, Traits())]


def _with_options(save: Callable[[Session, str, Options, str | None], None]) -> Callable[..., Profile]:
    """Give a verb a flag for each setting of a profile. A list has commas, or its flag is repeated."""

    def run(session: Session, name: Name, **given: Any) -> Profile:
        soul = given.pop("soul", None)
        input_limits.text(session.settings, "instructions", soul)
        options = {
            known(Profile, key).name: None if value in ("", 0) else checked(Profile, key, value)[1]
            for key, value in given.items()
            if value is not None
        }
        save(session, slug(name, "profile"), options, soul)
        return profile.load(session.home, name)

    flags = {
        name: (_flag_type(name, value_type(field)), None)
        for name, field in documented(Profile).items()
        if value_type(field) is not dict
    }
    add_flags(run, flags | {"soul": (LongText | None, None)})
    run.__doc__ = f"{save.__doc__}\n\nArgs:\n" + "".join(f"    {name}: {about}\n" for name, about in _ARGS.items())
    run.__doc__ = run.__doc__.replace("\n", "\n    ")
    return run


def _render_profile(shown: Profile, style: Style) -> Iterator[str]:
    yield f"Profile {style(shown.name, 'strong')}"
    values = {name: getattr(shown, name) for name in documented(Profile)}
    values |= {"mcp": list(shown.mcp), "skills": [one.error or one.name for one in skills.of(shown.path)]}
    if shown.is_agent:
        values |= {
            "model": shown.model or "the default (kanban config get model)",
            "instructions": shown.path / SOUL_FILE,
        }
    else:
        del values["toolsets"], values["vision"]
    yield from facts(values | {"folder": shown.path}, style, "  ")


@verb(
    "profiles create",
    permission=Permission.ADMIN,
    keeps_secrets=True,
    surfaces=ON_HOST,
    section=Section.CREW,
    render=_render_profile,
)
@_with_options
def create_profile(session: Session, name: str, options: Options, soul: str | None) -> None:
    """Make a profile: a role that cards can be assigned to. A starter role's name brings its template."""
    profile_edits.create(session, name, options, soul)


@verb(
    "profiles edit",
    permission=Permission.ADMIN,
    keeps_secrets=True,
    surfaces=ON_HOST,
    section=Section.CREW,
    render=_render_profile,
)
@_with_options
def edit_profile(session: Session, name: str, options: Options, soul: str | None) -> None:
    """Change a profile, from its next run on. An empty value, or 0, removes a setting."""
    profile_edits.edit(session, name, options, soul)


@verb(
    "profiles show",
    permission=Permission.ADMIN,
    reads=True,
    surfaces=ON_HOST,
    section=Section.CREW,
    render=_render_profile,
)
def show_profile(session: Session, name: Name) -> Profile:
    """Show a profile's settings and where its files are.

    Args:
        name: The profile's name.
    """
    return profile.load(session.home, name)


@verb("profiles import-mcp", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW)
def import_mcp(session: Session, name: Name, file: str) -> ImportedServers:
    """Give a profile the MCP servers of another client's file. Secrets in it go to the home's .env.

    Args:
        name: The profile's name.
        file: An .mcp.json, or the like from Claude Desktop, Cursor, VS Code or Gemini CLI.
    """
    from crewboard.services.mcp_import.importing import import_servers

    path = folders.named(file, remote=session.actor.is_remote)
    return import_servers(session, profile.load(session.home, name), path)


@verb("profiles rm", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW)
def remove_profile(session: Session, name: Name) -> Removed:
    """Move a profile aside. Its cards wait until they are assigned again.

    Args:
        name: The profile's name.
    """
    folder = profile.folder(session.home, name)
    session.home.removed.mkdir(exist_ok=True)
    return Removed(folder.name, str(folder.rename(session.home.removed / f"profile-{removal_label(folder.name)}")))


@dataclass
class Role:
    name: str
    description: str
    runs: str | None  # its model, its coding agent, "command" or "acp"
    counts: dict[str, int]  # its cards on this board, by status
    on_disk: bool
    error: str | None = None


def _render_profiles(found: Sequence[Role], style: Style) -> Iterator[str]:
    if not found:
        yield "No profiles. To make one: kanban profiles create NAME"
    rows: list[list[Cell]] = [
        [
            (one.name, "strong"),
            one.runs or "-",
            task_text.counts(one.counts),
            (one.error, "bad") if one.error else one.description,
        ]
        for one in found
    ]
    yield from table(rows, style)


@verb(
    "profiles list",
    permission=Permission.READ,
    section=Section.CREW,
    aliases=["profiles ls", "assignees"],
    render=_render_profiles,
    editor=AsTool(),
)
def list_profiles(session: Session) -> list[Role]:
    """List the profiles that this board's cards can be, or are, assigned to."""
    with session.read() as tx:
        _, counts = totals.counts(tx)
    others = assignees.elsewhere(session)
    on_disk = {*profile.names(session.home), *others}
    found = []
    for name in sorted({*on_disk, *counts}):
        row = Role(name, "", None, counts.get(name, {}), name in on_disk)
        if name in others and not others[name].path.exists():
            found.append(Role(name, others[name].description, "on another host", row.counts, True))
            continue
        try:
            loaded = profile.load(session.home, name)
            if not loaded.works_on(session.board):
                continue
            row.description = loaded.description
            row.runs = str(models.choose(None, loaded, session.settings)) if loaded.is_agent else loaded.body
            row.runs = loaded.agent or row.runs
        except CrewboardError as error:
            row.error = str(error)
        found.append(row)
    return found
