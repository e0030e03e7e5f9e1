"""The check of what listens to voice notes."""

from crewboard.access.session import Session
from crewboard.documents import speech
from crewboard.domain.extras import MissingExtra
from crewboard.services.doctor.findings import Finding, Findings
from crewboard.settings.platforms import PLATFORMS


def check(session: Session) -> Findings:
    """Say whether voice notes are transcribed, in a home that can be sent one."""
    variables = session.current.variables
    if not any(platform.receives and variables.get(platform.switch) for platform in PLATFORMS.working().values()):
        return
    try:
        speech.require_extra()
    except MissingExtra as error:
        yield Finding("note", "voice", "Voice notes are attached, but not transcribed.", str(error))
    else:
        model = session.settings.voice_model
        yield Finding("ok", "voice", f'Voice notes are transcribed here by the model "{model}", loaded on first use.')
