"""Reaching a project's forge with its token, through the API and through git."""

from collections.abc import Mapping
from contextlib import closing

from crewboard.domain.platforms import PROXY_VARIABLES
from crewboard.domain.projects import ForgeKind, Project
from crewboard.forges import addresses
from crewboard.forges.client import Replies
from crewboard.forges.forge import Forge
from crewboard.forges.gitea import Gitea
from crewboard.forges.github import GitHub

_FORGES: dict[ForgeKind, type[Forge]] = {ForgeKind.GITHUB: GitHub, ForgeKind.GITEA: Gitea}
_HELPER = """!f() { printf 'username=x-access-token\\npassword=%s\\n' "$KANBAN_FORGE_TOKEN"; }; f"""


def connect(project: Project, variables: Mapping[str, str], known: Replies | None = None) -> closing[Forge]:
    assert project.forge and project.forge_url
    return closing(_FORGES[project.forge](project.forge_url, variables, known or {}))


def for_git(project: Project, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables with which git gives the token to this forge alone. It is in no argument or file."""
    assert project.forge and project.forge_url
    setting = f"credential.{addresses.server(project.forge_url)}.helper"
    first = int(variables.get("GIT_CONFIG_COUNT") or 0)
    return {
        **{name: variables[name] for name in PROXY_VARIABLES if name in variables},
        "KANBAN_FORGE_TOKEN": variables[_FORGES[project.forge].TOKEN].strip(),
        "GIT_CONFIG_COUNT": str(first + 2),
        f"GIT_CONFIG_KEY_{first}": setting,
        f"GIT_CONFIG_VALUE_{first}": "",  # drops the user's own helpers, which would store the token
        f"GIT_CONFIG_KEY_{first + 1}": setting,
        f"GIT_CONFIG_VALUE_{first + 1}": _HELPER,
    }
