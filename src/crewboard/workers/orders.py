"""What the dispatcher tells a new worker, and the environment that the worker gets."""

import os
from dataclasses import dataclass

from crewboard.access.session import DATABASE_URL, Session
from crewboard.domain.records import Run, Task
from crewboard.domain.states import TaskKind
from crewboard.processes.environment import common_environment
from crewboard.profiles import models
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile
from crewboard.runs import confinement
from crewboard.settings.config import OVERRIDES, SEARCH_KEYS
from crewboard.settings.secrets import stored
from crewboard.workspaces import shared_stores
from crewboard.workspaces.git.commands import SETTINGS_VARIABLES


@dataclass
class Order:
    """It travels as JSON on a socket that only this worker reads, so the process that forks never sees a secret."""

    run_id: int
    environment: dict[str, str]
    private: dict[str, str]  # the supervisor masks these, and passes none on that `environment` lacks


def write(session: Session, task: Task, run: Run, role: Profile, model: ModelChoice | None) -> Order:
    variables = session.current.variables
    named = [*OVERRIDES, *role.env]
    if task.repository or task.kind is TaskKind.REVIEW:
        named += SETTINGS_VARIABLES  # its supervisor saves the work as the user's own git would
    key_env = model.key_env if model else role.api_key_env
    if not role.is_agent and key_env:
        named.append(key_env)
    if not role.is_agent and DATABASE_URL in variables and DATABASE_URL not in stored(session.home):
        named.append(DATABASE_URL)  # its own `kanban` calls have no other way to find the board
    environment = {
        **common_environment(variables),
        **{name: variables[name] for name in named if name in variables},
        **session.marks(run.id),
        "KANBAN_TASK": task.id,
        "KANBAN_PROFILE": role.name,
        "KANBAN_WORKSPACE": task.workspace_path or "",
        "KANBAN_TENANT": task.tenant or "",
        "HERMES_TENANT": task.tenant or "",
    }
    environment["PATH"] = f"{confinement.launcher(session.home)}{os.pathsep}{environment['PATH']}"
    for_servers = (name for server in role.servers for name in server.variables if name not in environment)
    secrets = (DATABASE_URL, *(SEARCH_KEYS.values() if "web" in role.toolsets else ()), key_env, *for_servers)
    spare = model and role.fallback_model and models.choose(role.fallback_model, role, session.settings).key_env
    secrets = (*secrets, spare or None, *(shared_stores.VARIABLES if session.settings.files_url else ()))
    private = {name: variables[name] for name in secrets if name and name in variables}
    # It may come upon any secret in a file. Without its name, one can be masked but not used.
    private |= {f"secret {number}": value for number, value in enumerate(session.current.mask.secrets)}
    return Order(run.id, environment, private)
