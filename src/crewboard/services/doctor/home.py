"""Checks of the home's folder, its disk and its host."""

import tempfile

from crewboard.access.session import Session
from crewboard.domain import clock, zones
from crewboard.services import capacity
from crewboard.services.doctor.findings import Finding, Findings
from crewboard.settings import disk_space
from crewboard.settings.config import MB
from crewboard.settings.home import Home


def check_folder(home: Home) -> Findings:
    home.make()
    with tempfile.TemporaryFile(dir=home.path, buffering=0) as trial:
        trial.write(b".")
    free = disk_space.disk_of(home.path).free // MB
    yield Finding("ok", "home", f"{home.path} is writable, with {free:,} MB free.")


def check_disk(session: Session) -> Findings:
    settings, _ = capacity.as_dispatcher(session)
    shortage = disk_space.shortage(session.home.path, settings)
    if shortage:
        yield Finding("problem", "disk", f"No run starts: {shortage}.", "Cards start by themselves once there is room.")


def check_zone(session: Session) -> Findings:
    zone = session.settings.timezone
    if zones.is_unknown(zone):
        message = "None is set, so agents, schedules and --at go by this machine's UTC."
        yield Finding("note", "timezone", message, f"Set yours, like this: {zones.HOW_TO_SET}")
    else:
        yield Finding("ok", "timezone", f"It is {zones.in_full(clock.now(), zone)}.")


def check_host(home: Home) -> Findings:
    yield Finding("ok", "host", f"Its name is {home.host}.")
