"""Verbs about whole boards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import overload

from crewboard.access.session import Session
from crewboard.board import budgets, hosts, naming, pausing, spending
from crewboard.board.queries import totals
from crewboard.calls.parameters import BoardSlug, Sentence, ShortText
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, AsTool, Permission, Section
from crewboard.domain import clock, zones
from crewboard.domain.errors import Conflict, NotFound, StorageError, phrase
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.spend import DAYS, Period, Spend
from crewboard.domain.states import Status
from crewboard.domain.text import slug
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import Cell, Style, facts, line, table
from crewboard.services import board_removal, input_limits
from crewboard.services.board_removal import Erased, RemovedBoard
from crewboard.services.removal import Removed
from crewboard.settings.config_files import write_text
from crewboard.settings.home import DEFAULT_BOARD


@dataclass
class BoardInfo:
    slug: str
    name: str
    is_current: bool
    path: str
    counts: dict[str, int]
    paused: str | None
    error: str | None = None
    paused_cause: Reason | None = None
    description: str | None = None
    icon: str | None = None

    @property
    def label(self) -> str:
        """Its icon, and its name where that is not the slug."""
        name = None if self.name == self.slug else self.name
        return " ".join(filter(None, [self.icon, name]))


def _describe(session: Session, board: str) -> BoardInfo:
    with session.on(board) as other, other.read() as tx:
        counts, _ = totals.counts(tx)
        path = str(session.home.boards / other.board)
        return BoardInfo(
            other.board,
            naming.name(tx),
            other.board == session.board,
            path,
            counts,
            pausing.paused(tx),
            paused_cause=pausing.cause(tx),
            description=naming.description(tx),
            icon=naming.icon(tx),
        )


def _render_board(info: BoardInfo, style: Style) -> Iterator[str]:
    current = " (current)" if info.is_current else ""
    yield f"Board {style(info.slug, 'strong')}{current}"
    yield from facts(
        {
            "name": info.label,
            "description": info.description,
            "cards": task_text.counts(info.counts),
            "paused": info.paused,
            "folder": info.path,
        },
        style,
        "  ",
    )


@verb(permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.START, rank=4, render=_render_board)
def init(session: Session) -> BoardInfo:
    """Make the home and its default board. Every other command does this when needed."""
    return _describe(session, session.board)


def _render_boards(found: Sequence[BoardInfo], style: Style) -> Iterator[str]:
    def row(one: BoardInfo) -> list[Cell]:
        about = task_text.counts(one.counts) + (f"; paused ({one.paused})" if one.paused else "")
        return [
            ("*" if one.is_current else "", "good"),
            one.slug,
            one.label,
            (one.error, "bad") if one.error else about,
        ]

    return table([row(one) for one in found], style)


@verb(
    "boards list",
    permission=Permission.READ,
    section=Section.MAINTAIN,
    rank=1,
    aliases=["boards ls"],
    render=_render_boards,
)
def list_boards(session: Session) -> list[BoardInfo]:
    """List the boards."""
    found = []
    for board in session.catalog.names():
        try:
            found.append(_describe(session, board))
        except NotFound:  # it was removed meanwhile
            continue
        except StorageError as error:
            path = str(session.home.boards / board)
            found.append(BoardInfo(board, board, board == session.board, path, {}, None, str(error)))
    return found


@verb("boards show", permission=Permission.READ, section=Section.MAINTAIN, render=_render_board)
def show_board(session: Session, board_slug: BoardSlug | None = None) -> BoardInfo:
    """Show a board.

    Args:
        board_slug: The board. Otherwise the current one.
    """
    return _describe(session, board_slug or session.board)


@verb("boards create", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN, render=_render_board)
def create_board(
    session: Session,
    board_slug: BoardSlug,
    *,
    name: str | None = None,
    description: ShortText | None = None,
    icon: str | None = None,
    switch: bool = False,
) -> BoardInfo:
    """Make a board, with its own database, workspaces and logs.

    Args:
        board_slug: Its short name: letters, digits, "-" and "_".
        name: A longer name to show.
        description: What it is for.
        icon: An emoji to show before its name.
        switch: Make it the current board.
    """
    input_limits.names(name=name, icon=icon)
    input_limits.text(session.settings, "description", description)
    board = slug(board_slug, "board")
    if board == DEFAULT_BOARD or not session.catalog.create(board):
        raise Conflict(
            phrase(
                'The board "{board}" exists already. `kanban boards switch {board}` makes it the current one.',
                board=board,
            )
        )
    if session.in_fleet:  # so that the other hosts' roles can be assigned at once
        with session.read() as source, session.on(board) as made, made.write() as tx:
            for host in hosts.known(source):
                hosts.register(tx, host)
            tx.changed = True
    if name:
        rename_board(session, board, name)
    if description or icon:
        with session.on(board) as made, made.write() as tx:
            naming.describe(tx, description=description, icon=icon)
    return switch_board(session, board) if switch else _describe(session, board)


@verb("boards switch", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN, render=_render_board)
def switch_board(session: Session, board_slug: BoardSlug) -> BoardInfo:
    """Choose the board that commands use when none is named.

    Args:
        board_slug: The board.
    """
    info = _describe(session, board_slug)
    write_text(session.home.current_board, info.slug)
    info.is_current = session.home.chosen_board() == info.slug
    return info


@verb("boards rename", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN, render=_render_board)
def rename_board(session: Session, board_slug: BoardSlug, name: ShortText) -> BoardInfo:
    """Change the name that a board shows. Its short name stays.

    Args:
        board_slug: The board.
        name: The name to show.
    """
    input_limits.names(name=input_limits.required("name", name))
    with session.on(board_slug) as other, other.write() as tx:
        naming.rename(tx, name)
    return _describe(session, board_slug)


@overload
def remove_board(session: Session, /, board_slug: str) -> Removed: ...
@overload
def remove_board(session: Session, /, board_slug: str, *, delete: bool) -> Removed | Erased: ...
@verb("boards rm", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN)
def remove_board(session: Session, board_slug: BoardSlug, *, delete: bool = False) -> Removed | Erased:
    """Move a board aside, with its files.

    Args:
        board_slug: The board.
        delete: Erase it for good. All its cards must have ended. Your dir: folders and git branches stay.
    """
    board = slug(board_slug, "board")
    return board_removal.erase(session, board) if delete else board_removal.move_aside(session, board)


def _render_removed(found: Sequence[RemovedBoard], style: Style) -> Iterator[str]:
    rows = [[one.slug, clock.local(one.removed_at), one.label] for one in found]
    return table(rows, style) if rows else iter(["No board has been removed."])


@verb(
    "boards removed",
    permission=Permission.ADMIN,
    reads=True,
    surfaces=ON_HOST,
    section=Section.MAINTAIN,
    render=_render_removed,
)
def list_removed_boards(session: Session) -> list[RemovedBoard]:
    """List the boards that were moved aside on this host, latest first."""
    return board_removal.removed(session)


@verb("boards restore", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN, render=_render_board)
def restore_board(session: Session, name: str) -> BoardInfo:
    """Bring back a board that was moved aside. It starts paused.

    Args:
        name: Its short name, or its label in `kanban boards removed`.
    """
    return _describe(session, board_removal.bring_back(session, name))


@dataclass
class Stats:
    """A board in numbers."""

    by_status: dict[str, int]
    by_assignee: dict[str, dict[str, int]]
    oldest_ready_age_seconds: int | None
    now: int
    paused: str | None
    spend: Spend
    spend_by_profile: dict[str, Spend]
    spend_by_tenant: dict[str, Spend]
    paused_cause: Reason | None
    period: str | None  # that the spend covers; None is all time


def _render_stats(tally: Stats, style: Style) -> Iterator[str]:
    statuses = [status for status in Status if status is not Status.ARCHIVED]
    rows: list[list[Cell]] = [["", *((status, "faint") for status in statuses)]]
    for name, by_status in [*sorted(tally.by_assignee.items()), ("(all cards)", tally.by_status)]:
        rows.append([name, *(f"{by_status.get(status, 0):,}".rjust(len(status)) for status in statuses)])
    yield from table(rows, style)
    if tally.spend.requests:
        spent = list(tally.spend_by_profile.items())
        spent += [(f"[{tenant}]", spend) for tenant, spend in tally.spend_by_tenant.items() if tenant]
        spent.append(("(all cards)", tally.spend))
        yield ""
        yield f"Spent in the last {DAYS[tally.period]} days:" if tally.period else "Spent in all:"
        yield from table([[name, str(spend)] for name, spend in spent], style)
    elif tally.period:
        yield f"Nothing was spent in the last {DAYS[tally.period]} days."
    if tally.oldest_ready_age_seconds is not None:
        yield f"The oldest ready card has waited {clock.span(tally.oldest_ready_age_seconds)}."
    if tally.paused:
        yield style(f"The board is paused ({line(tally.paused)}). `kanban resume` lets cards start.", "warning")


@verb(permission=Permission.READ, section=Section.LOOK, render=_render_stats, editor=AsTool())
def stats(session: Session, *, period: Period | None = None) -> Stats:
    """Count the cards by status and by assignee, and total what profiles and tenants have spent.

    Args:
        period: Total only these last days, as the dashboard's Spend page does.
    """
    with session.read() as tx:
        since = zones.start_of_last_days(tx.now, DAYS[period], zones.load(session.settings.timezone)) if period else 0
        oldest = totals.oldest_ready(tx)
        by_status, by_assignee = totals.counts(tx)
        return Stats(
            by_status=by_status,
            by_assignee=by_assignee,
            oldest_ready_age_seconds=int(tx.now - oldest) if oldest else None,
            now=int(tx.now),
            paused=pausing.paused(tx),
            spend=spending.total(tx, since),
            spend_by_profile=spending.by(tx, "profile", since),
            spend_by_tenant=spending.by(tx, "tenant", since),
            paused_cause=pausing.cause(tx),
            period=period,
        )


@dataclass
class Pause:
    board: str
    paused: str | None
    paused_cause: Reason | None = None

    def __str__(self) -> str:
        if self.paused:
            return f'The board "{self.board}" is paused ({self.paused}). `kanban resume` lets cards start.'
        return f'Cards may start on the board "{self.board}".'


@verb(permission=Permission.WORK, section=Section.STEER)
def pause(session: Session, *, reason: Sentence | None = None) -> Pause:
    """Start no more cards on this board. Runs in progress finish.

    Args:
        reason: Why, for whoever wonders.
    """
    input_limits.names(reason=reason)
    with session.write() as tx:
        by = session.actor_name(tx)
        pausing.pause(tx, reason or Reason(Code.PAUSED_BY, by=by), by)
        return Pause(session.board, pausing.paused(tx), pausing.cause(tx))


@verb(permission=Permission.WORK, section=Section.STEER, warns_if_unattended=True)
def resume(session: Session) -> Pause:
    """Let this board's cards start again. A daily limit that paused it is reset."""
    with session.write() as tx:
        budgets.reset_day(tx)
        pausing.resume(tx, session.actor_name(tx))
    return Pause(session.board, None)
