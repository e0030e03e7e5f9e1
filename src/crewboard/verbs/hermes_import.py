"""The verb that moves in from Hermes. Every command may load this module, so its machinery is imported on use."""

import os

from crewboard.access.session import Session
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain.errors import CrewboardError, Invalid, NotFound, phrase
from crewboard.services.hermes_import.report import Imported
from crewboard.workspaces import folders


@verb("import hermes", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN)
def import_hermes(session: Session, home: str | None = None) -> Imported:
    """Copy in the boards and profiles of a Hermes home, which is only read. Imported boards start paused.

    Args:
        home: Its folder. Otherwise HERMES_HOME, or ~/.hermes.
    """
    from crewboard.hermes import boards, profiles
    from crewboard.services.hermes_import import boards as board_import
    from crewboard.services.hermes_import import profiles as profile_import

    folder = folders.named(
        home or os.environ.get("HERMES_HOME") or "~/.hermes", remote=session.actor.is_remote
    ).resolve()
    if session.home.path.is_relative_to(folder):
        raise Invalid(f"{folder} holds Crewboard's own home. Name the Hermes home, or set KANBAN_HOME outside it.")
    sources = boards.sources(folder)
    profile_folders = profiles.folders(folder)
    if not sources and not profile_folders:
        raise NotFound(
            phrase("{folder} is not a Hermes home. Name the folder that holds kanban.db or config.yaml.", folder=folder)
        )
    report = Imported()
    failures: list[str] = []
    memories = profile_import.import_profiles(session, profile_folders, report, failures)
    if removed := [path.name for path in sorted(folder.glob("kanban/boards/_archived/*"))]:
        report.notes.append(f"Boards that were removed in Hermes stay behind: {', '.join(removed)}.")
    for source in sources:
        try:
            report.boards.append(board_import.import_board(session, source, memories))
        except (CrewboardError, OSError) as error:
            failures.append(f'The board "{source.slug}" was not imported. {error}')
    if not any(source.slug == "default" for source in sources):
        with session.on("default") as board:
            profile_import.remember(board, memories, report.notes)
    if failures:
        raise CrewboardError("\n".join([*failures, "Fix that and import again. The rest is done:", str(report)]))
    return report
