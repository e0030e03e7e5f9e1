"""Adding a file's servers to a profile, and their secrets to `.env`."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from crewboard.access.session import Session
from crewboard.domain.errors import Invalid, NotFound
from crewboard.domain.records import Json
from crewboard.domain.text import phrase
from crewboard.profiles import mcp_servers
from crewboard.profiles.profile import SETTINGS_FILE, Profile
from crewboard.services.mcp_import.client_file import ClientFile
from crewboard.services.mcp_import.literal_secrets import SecretMover
from crewboard.services.mcp_import.report import ImportedServers
from crewboard.settings import secrets
from crewboard.settings.config_files import read_text, write_text


@dataclass
class _Plan:
    """What is to be written, once every entry has been read."""

    report: ImportedServers
    tables: dict[str, Json] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)


def import_servers(session: Session, profile: Profile, path: Path) -> ImportedServers:
    """Add the servers that the profile does not have yet. An entry that cannot be used is left out, and named."""
    if not profile.is_agent:
        raise Invalid(f'The profile "{profile.name}" runs a program. Give the servers to that program itself.')
    report = ImportedServers(profile.name)
    plan = _Plan(report)
    source = ClientFile(path, report.notes)
    for name, entry in source.entries.items():
        try:
            _add(session, profile, plan, name, source.table(name, entry))
        except Invalid as error:
            report.left_out[name] = str(error)
    if len(report.left_out) == len(source.entries):
        raise Invalid(str(report))
    for name, value in plan.secrets.items():
        secrets.store(session.home, name, value)
    _write(profile.path / SETTINGS_FILE, plan.tables)
    os.utime(session.home.profiles)  # running processes then read again which variables are secrets
    report.added = list(plan.tables)
    report.stored = list(plan.secrets)
    return report


def remove_server(profile: Profile, name: str) -> None:
    """Remove a server's table, and keep the rest of the file as it was written."""
    if name not in profile.mcp:
        raise NotFound(phrase('The profile has no MCP server "{name}".', name=name[:60]))
    path = profile.path / SETTINGS_FILE
    document = tomlkit.parse(read_text(path))
    document.get(_key_of_servers(document), {}).pop(name)
    write_text(path, tomlkit.dumps(document))


def _add(session: Session, profile: Profile, plan: _Plan, their_name: str, table: Json) -> None:
    name = _our_name(their_name, len(plan.tables) + 1)
    variables = session.current.variables | plan.secrets
    mover = SecretMover(name, variables)
    table = {key: value for key, value in mover.cleared(table).items() if value}
    server = mcp_servers.from_table(name, table)
    notes = plan.report.notes
    if profile.mcp.get(name) == table:
        notes.append(f"{name}: the profile has it already.")
        return
    if name in profile.mcp or name in plan.tables:
        raise Invalid(f"Another server is called {name}. Rename it, or remove [mcp.{name}] from {SETTINGS_FILE}.")
    plan.tables[name] = table
    plan.secrets |= mover.moved
    if name != their_name:
        notes.append(f'{name}: it was called "{their_name}", which cannot be part of a tool\'s name.')
    if server.disabled:
        notes.append(f"{name}: it is disabled. To use it, remove that line from {SETTINGS_FILE}.")
        return
    for variable in server.required_variables:
        if variable not in variables | mover.moved:
            notes.append(f"{name}: it needs {variable}. To set it: kanban config set {variable} VALUE")


def _our_name(name: str, number: int) -> str:
    usable = re.sub(r"[^\w-]+", "-", name, flags=re.ASCII).strip("-_")
    if not usable[:1].isalpha():
        usable = f"server-{usable or number}"
    return usable[:30]


def _write(path: Path, tables: dict[str, Json]) -> None:
    """Add the tables, and keep the rest of the file as it was written."""
    document = tomlkit.parse(read_text(path))
    key = _key_of_servers(document)
    for name, table in tables.items():
        document.setdefault(key, tomlkit.table(is_super_table=True))[name] = table
    write_text(path, tomlkit.dumps(document))


def _key_of_servers(document: tomlkit.TOMLDocument) -> str:
    return next((key for key in document if key.lower() == "mcp"), "mcp")
