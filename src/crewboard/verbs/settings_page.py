"""Verbs behind the dashboard's pages of settings and chat."""

from dataclasses import dataclass

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import chat_ties
from crewboard.board.chat_ties import Tie
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.domain.chat import Address
from crewboard.domain.platforms import Platform
from crewboard.processes.locks import chat_states
from crewboard.services import shown_settings
from crewboard.services.chat import accounts, inbox, tenants
from crewboard.services.setting_edits import is_variable
from crewboard.services.shown_settings import ShownSetting, ShownVariable
from crewboard.settings import declared, secrets
from crewboard.settings.config import OVERRIDES, Settings
from crewboard.settings.config_files import read_toml
from crewboard.settings.platforms import PLATFORMS
from crewboard.verbs.config import set_setting

MOST_CHATS = 200
_HTTP = {Surface.HTTP}


@dataclass
class HomeSettings:
    settings: list[ShownSetting]
    overridden: dict[str, str]  # the settings that a variable overrides, with its name
    keys: list[ShownVariable]


@verb("dashboard-settings", permission=Permission.ADMIN, reads=True, section=None, surfaces=_HTTP)
def home_settings(session: Session) -> HomeSettings:
    """Return every setting, and whether each key is set."""
    names = {*declared.key_names(session.home, session.settings), *filter(is_variable, secrets.stored(session.home))}
    for platform in PLATFORMS.working().values():
        names -= {*platform.secret_variables, *platform.plain_variables}
    return HomeSettings(
        shown_settings.settings(session, Settings, read_toml(session.home.config, Settings)),
        {name: variable for variable, name in OVERRIDES.items() if session.current.variables.get(variable)},
        shown_settings.variables(session, sorted(names)),
    )


@verb(
    "dashboard-config-set",
    permission=Permission.ADMIN,
    keeps_secrets=True,
    audit_subject=lambda _: None,  # `config set` records it
    section=None,
    surfaces=_HTTP,
)
def set_as_shown(session: Session, key: str, *, state: str, value: str = "") -> None:
    """Change a setting or a key, unless it has changed since it was shown.

    Args:
        key: A setting, or a variable in capitals.
        state: The state that was shown.
        value: Its value. An empty one removes it.
    """
    shown_settings.refuse_masked(value)
    with shown_settings.changing():
        shown_settings.refuse_stale(state, shown_settings.saved_value(session, key))
        set_setting(session, key, value.strip())


@dataclass
class ShownPlatform:
    name: str
    is_on: bool
    connection: str | None  # what the gateway says of it
    allows_nobody: bool
    variables: list[ShownVariable]


@dataclass
class Chats:
    platforms: list[ShownPlatform]
    ties: list[tuple[Tie, str]]  # each with its state


@verb("dashboard-chats", permission=Permission.ADMIN, reads=True, section=None, surfaces=_HTTP)
def chats(session: Session) -> Chats:
    """Return each chat platform's state and variables, and what the chats are tied to."""
    states = chat_states(session.home)
    shown = [_platform(session, platform, states.get(name)) for name, platform in PLATFORMS.working().items()]
    with session.home_read() as tx:
        ties = chat_ties.first(tx, MOST_CHATS)
    return Chats(shown, [(tie, shown_settings.state_of(tie)) for tie in ties])


def _platform(session: Session, platform: Platform, connection: str | None) -> ShownPlatform:
    variables = shown_settings.variables(session, platform.secret_variables)
    if platform.receives:
        variables += shown_settings.variables(session, platform.plain_variables, are_secret=False)
    is_on = bool(session.current.variables.get(platform.switch))
    allows_nobody = is_on and platform.receives and not accounts.allowed(session, platform.name)
    return ShownPlatform(platform.name, is_on, connection, allows_nobody, variables)


@verb(
    "dashboard-chat-tie",
    permission=Permission.ADMIN,
    audit_subject=lambda given: f"{given['platform']}:{given['chat_id']}",
    section=None,
    surfaces=_HTTP,
)
def tie_chat(
    session: Session, platform: str, chat_id: str, thread_id: str, *, state: str, to_board: str = "", tenant: str = ""
) -> None:
    """Tie a chat to a board and a tenant, unless that has changed since it was shown.

    Args:
        platform: The chat's platform.
        chat_id: The chat.
        thread_id: Its thread, or "".
        state: The state that was shown.
        to_board: The board, or "" for the home's usual one.
        tenant: The tenant, or "" for none.
    """
    address = Address(platform, chat_id, thread_id)
    board = None
    if to_board:
        with session.on(to_board) as chosen, chosen.read():
            board = chosen.board
    with session.home_write() as tx:
        shown_settings.refuse_stale(state, chat_ties.of(tx, address))
        tenants.tie(session, address, tenant.strip())
        thread = inbox.thread(session, address)
        thread.board = board
        inbox.tie(session, address, thread)


@verb("dashboard-doctor", permission=Permission.ADMIN, audit_subject=lambda _: None, section=None, surfaces=_HTTP)
def check_up(session: Session) -> dict[str, str]:
    """Return the report of `kanban doctor`, but for extensions and chat platforms."""
    from crewboard.services.doctor import checkup

    return {"report": session.current.mask(str(checkup.examine(session, probe=None, extra_checks={})))}
