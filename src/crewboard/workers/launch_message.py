"""What the dispatcher tells a new worker, and the environment that the worker gets."""

import os
from dataclasses import dataclass

from crewboard.access.session import DATABASE_URL, Session
from crewboard.domain.records import Run, Task
from crewboard.domain.states import TaskKind
from crewboard.processes import launcher
from crewboard.processes.environment import common_environment
from crewboard.profiles import models
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile
from crewboard.settings.config import OVERRIDES, SEARCH_KEYS, TRACE_SWITCHES
from crewboard.settings.secrets import stored
from crewboard.workspaces import shared_stores
from crewboard.workspaces.git.commands import SETTINGS_VARIABLES, SIGNING_VARIABLES


@dataclass
class Order:
    """One run for a worker to do. It travels on a socket that only that worker reads, never the fork server."""

    run_id: int
    environment: dict[str, str]
    private: dict[str, str]  # the supervisor masks these, and passes none on that `environment` lacks


def write(session: Session, task: Task, run: Run, profile: Profile, model: ModelChoice | None) -> Order:
    """Return the order for a run, with only the variables that its worker needs."""
    variables = session.current.variables
    named = [*OVERRIDES, *profile.env]
    if task.repository or task.kind is TaskKind.REVIEW:
        named += SETTINGS_VARIABLES + SIGNING_VARIABLES  # its supervisor saves the work as the user's own git would
    if profile.preset:
        named += profile.preset.moved_by
    key_env = model.key_env if model else profile.api_key_env
    if not profile.is_agent and key_env:
        named.append(key_env)
    if not profile.is_agent and DATABASE_URL in variables and DATABASE_URL not in stored(session.home):
        named.append(DATABASE_URL)  # its own `kanban` calls have no other way to find the board
    environment = {
        **common_environment(variables),
        **{name: variables[name] for name in named if name in variables},
        **session.marks(run.id),
        "KANBAN_TASK": task.id,
        "KANBAN_PROFILE": profile.name,
        "KANBAN_WORKSPACE": task.workspace_path or "",
        "KANBAN_TENANT": task.tenant or "",
        "HERMES_TENANT": task.tenant or "",
    }
    environment["PATH"] = f"{launcher.folder(session.home)}{os.pathsep}{environment['PATH']}"
    private_names = _private_names(session, profile, key_env, environment)
    private = {name: variables[name] for name in private_names if name in variables}
    # It may come upon any secret in a file. Without its name, one can be masked but not used.
    secrets = [*session.current.mask.secrets, *_login_secrets(profile, environment)]
    private |= {f"secret {number}": value for number, value in enumerate(secrets)}
    return Order(run.id, environment, private)


def _login_secrets(profile: Profile, environment: dict[str, str]) -> list[str]:
    if not profile.preset:
        return []
    from crewboard.services.coding_agents import logins

    return logins.secrets(profile.preset, environment)


def _private_names(session: Session, profile: Profile, key_env: str | None, environment: dict[str, str]) -> list[str]:
    """Return the variables that the supervisor and the built-in agent use, and pass on to no program."""
    names = [*TRACE_SWITCHES, DATABASE_URL, key_env]
    if "web" in profile.toolsets:
        names += SEARCH_KEYS.values()
    for server in profile.servers:
        names += [name for name in server.variables if name not in environment]
    if profile.is_agent and profile.fallback_model:
        names.append(models.choose(profile.fallback_model, profile, session.settings).key_env)
    if session.settings.files_url:
        names += shared_stores.VARIABLES
    return [name for name in names if name]
