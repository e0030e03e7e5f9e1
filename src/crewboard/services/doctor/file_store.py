"""Checks of the file store that hosts share."""

from crewboard.access.session import Session
from crewboard.services import file_storage
from crewboard.services.doctor.findings import Finding, Findings


def check(session: Session) -> Findings:
    if file_storage.agreed_store(session):
        file_storage.identity(session, make=False)  # raises if the store cannot be read
        yield Finding("ok", "file store", f"{session.settings.files_url} can be read.")
    elif session.in_fleet:
        yield Finding("note", "file store", "There is none, so no second host can join.", "Set KANBAN_FILES_URL.")
