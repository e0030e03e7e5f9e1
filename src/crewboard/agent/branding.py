"""The branding of a run's documents."""

from pathlib import Path

from crewboard.agent import card_files
from crewboard.agent.job import Job
from crewboard.board import brandings
from crewboard.board.brandings import TenantBranding
from crewboard.documents.branding import COLOR, Branding, parse_color, read_image
from crewboard.domain.errors import NotFound


def branding(job: Job, name: str = "", color: str = "", logo: str = "") -> Branding:
    """Take each part from the arguments, or else from the card's tenant, or else from the profile."""
    tenant = job.task.tenant or ""
    with job.session.read() as tx:
        tenants = brandings.of(tx, tenant) or TenantBranding(tenant)
        tenants_logo = brandings.logo_of(tx, tenant)
    return Branding(
        name or tenants.name or job.profile.report_brand or "",
        parse_color(color or tenants.color or job.profile.report_color or COLOR),
        _given_logo(job, logo) or tenants_logo or _profiles_logo(job),
    )


def _given_logo(job: Job, path: str) -> bytes | None:
    if not path:
        return None
    file = card_files.find(job, path)
    if not file:
        raise NotFound(f"There is no image {path}. Name a file in your workspace, or leave the logo out.")
    return read_image(file)


def _profiles_logo(job: Job) -> bytes | None:
    if not job.profile.report_logo:
        return None
    file = job.profile.path / Path(job.profile.report_logo).expanduser()
    if not file.is_file():
        raise NotFound(f"There is no logo at {file}. A person must correct the profile's report_logo.")
    return read_image(file)
