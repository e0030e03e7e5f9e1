"""Verbs behind the dashboard's page of one profile."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.domain.errors import Invalid, NotFound
from crewboard.domain.text import phrase, slug
from crewboard.profiles import profile, skills, starters
from crewboard.profiles.profile import SETTINGS_FILE, SOUL_FILE, Profile
from crewboard.services import input_limits, shown_settings
from crewboard.services.removal import removal_label
from crewboard.services.shown_settings import ShownSetting
from crewboard.settings.config_files import known, read_text, read_toml, write_text
from crewboard.verbs.profiles import create_profile, edit_profile

MOST_SKILLS = 100
_HTTP = {Surface.HTTP}


@dataclass
class ShownSkill:
    name: str
    about: str
    folder: str
    text: str | None  # None if it is linked or nested, and so is edited where it lies
    state: str


@dataclass
class ShownProfile:
    is_agent: bool
    soul: str
    settings: dict[str, ShownSetting]
    toolsets: dict[str, bool]  # each that is installed, and whether it has it
    mcp_servers: list[str]
    skills: list[ShownSkill]
    skill_count: int
    state: str


def _saved(folder: Path) -> tuple[str, str]:
    return read_text(folder / SETTINGS_FILE), read_text(folder / SOUL_FILE, may_guess=True)


@verb("dashboard-profile", permission=Permission.ADMIN, reads=True, section=None, surfaces=_HTTP)
def shown_profile(session: Session, name: str) -> ShownProfile:
    """Return all that can be edited of a profile.

    Args:
        name: The profile.
    """
    state = shown_settings.state_of(_saved(profile.folder(session.home, name)))  # first, so that it is never too new
    loaded = profile.load(session.home, name)
    settings = shown_settings.settings(session, Profile, read_toml(loaded.path / SETTINGS_FILE, Profile))
    its_skills = skills.of(loaded.path)
    return ShownProfile(
        loaded.is_agent,
        session.current.mask(loaded.soul()),
        {one.name: one for one in settings},
        {toolset: toolset in loaded.toolsets for toolset in profile.toolset_names()},
        list(loaded.mcp),
        [_shown_skill(session, loaded.path, skill) for skill in its_skills[:MOST_SKILLS]],
        len(its_skills),
        state,
    )


def _shown_skill(session: Session, profile_folder: Path, skill: skills.Skill) -> ShownSkill:
    folder = skill.folder.name
    is_editable = not skill.error and skill.file.resolve() == _skill_file(profile_folder, folder.lower())
    text = read_text(skill.file, may_guess=True) if is_editable else None
    mask = session.current.mask
    about = mask(skill.error or skill.description)
    return ShownSkill(skill.name, about, folder, text and mask(text), shown_settings.state_of(text))


def _skill_file(profile_folder: Path, skill: str) -> Path:
    return profile_folder.resolve() / "skills" / skill / skills.FILE


@verb(
    "dashboard-profile-create",
    permission=Permission.ADMIN,
    audit_subject=lambda _: None,  # `profiles create` records it
    section=None,
    surfaces=_HTTP,
)
def create_from(session: Session, *, name: str = "", source: str = "") -> dict[str, str]:
    """Make a profile from a starter, a coding agent or nothing, and return its name.

    Args:
        name: Its name. Otherwise that of its source.
        source: A starter, or a coding agent.
    """
    options, soul = starters.template(source)
    if source and source not in starters.NAMES:
        options = {"agent": source}
    return {"name": create_profile(session, name.strip() or source, soul=soul or None, **options).name}


@verb(
    "dashboard-profile-edit",
    permission=Permission.ADMIN,
    keeps_secrets=True,
    audit_subject=lambda _: None,  # `profiles edit` records it
    section=None,
    surfaces=_HTTP,
)
def edit_as_shown(session: Session, name: str, changes: Mapping[str, str | list[str]], *, state: str) -> None:
    """Change a profile, unless it has changed since it was shown.

    Args:
        name: The profile.
        changes: Settings, and "soul". An empty one is removed.
        state: The state that was shown.
    """
    if not changes:
        return
    shown_settings.refuse_masked(changes)
    options = {key: value or "" for key, value in changes.items() if key != "soul" and known(Profile, key)}
    if "soul" in changes:
        options["soul"] = str(changes["soul"])
    if "toolsets" in changes:  # with none named it would get the usual ones
        options["toolsets"] = ["kanban", *changes["toolsets"]]
    with shown_settings.changing():
        shown_settings.refuse_stale(state, _saved(profile.folder(session.home, name)))
        edit_profile(session, name, **options)


def _skill_as_shown(session: Session, name: str, skill: str, state: str) -> Path:
    file = _skill_file(profile.folder(session.home, name), slug(skill, "skill"))
    if file.resolve() != file:
        raise Invalid(phrase("That skill is linked from elsewhere, so change it there."))
    shown_settings.refuse_stale(state, read_text(file, may_guess=True) if file.exists() else None)
    return file


@verb("dashboard-skill-save", permission=Permission.ADMIN, section=None, surfaces=_HTTP)
def save_skill(session: Session, name: str, skill: str, text: str, *, state: str) -> None:
    """Add a skill to a profile, or change one.

    Args:
        name: The profile.
        skill: The skill's folder.
        text: Its SKILL.md.
        state: The state that was shown.
    """
    input_limits.text(session.settings, "skill", input_limits.required("skill", text))
    shown_settings.refuse_masked(text)
    with shown_settings.changing():
        file = _skill_as_shown(session, name, skill, state)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_text(file, text)


@verb("dashboard-skill-rm", permission=Permission.ADMIN, section=None, surfaces=_HTTP)
def remove_skill(session: Session, name: str, skill: str, *, state: str) -> None:
    """Move a skill's folder aside.

    Args:
        name: The profile.
        skill: The skill's folder.
        state: The state that was shown.
    """
    with shown_settings.changing():
        file = _skill_as_shown(session, name, skill, state)
        if not file.exists():
            raise NotFound(phrase('There is no skill "{skill}".', skill=skill))
        session.home.removed.mkdir(exist_ok=True)
        file.parent.rename(session.home.removed / f"skill-{removal_label(file.parent.name)}")


@verb("dashboard-mcp-rm", permission=Permission.ADMIN, section=None, surfaces=_HTTP)
def remove_server(session: Session, name: str, server: str) -> None:
    """Take an MCP server from a profile. Its secrets stay in .env.

    Args:
        name: The profile.
        server: The server's name.
    """
    from crewboard.services.mcp_import import importing

    with shown_settings.changing():
        importing.remove_server(profile.load(session.home, name), server)
