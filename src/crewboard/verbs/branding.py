"""Verbs about the name, colour and logo on a tenant's documents."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from crewboard.access.session import Session
from crewboard.board import brandings
from crewboard.board.brandings import TenantBranding
from crewboard.calls.parameters import ShortText, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.documents.branding import parse_color
from crewboard.domain.errors import Invalid, NotFound, TooLarge, phrase
from crewboard.rendering.style import Style, line
from crewboard.services import input_limits
from crewboard.workspaces import folders, local_store

LOGO_MEGABYTES = 2
NAME_CHARS = 80


def _described(branding: TenantBranding) -> str:
    parts = {"name": branding.name, "colour": branding.color, "logo": branding.logo}
    words = ", ".join(f"{part} {value}" for part, value in parts.items() if value)
    return line(f"{branding.tenant}: {words or 'as the profile has it'}")


def _listed(found: Sequence[TenantBranding], _: Style) -> Iterator[str]:
    if not found:
        yield "No tenant has its own branding. To set one: kanban branding set TENANT --name NAME --color '#0f766e'"
    yield from map(_described, found)


def _no_name(_: Mapping[str, Any]) -> str:
    """Keep a tenant's name out of the record, which outlasts a purge."""
    return "a tenant"


@verb(
    "branding list",
    permission=Permission.READ,
    section=Section.CREW,
    aliases=["branding ls"],
    render=_listed,
    is_group_default=True,
)
def list_brandings(session: Session) -> list[TenantBranding]:
    """List the tenants whose documents have their own branding. `kanban branding` alone does the same."""
    with session.read() as tx:
        return brandings.everything(tx)


@verb(
    "branding set",
    permission=Permission.ADMIN,
    section=Section.CREW,
    render=lambda branding, _: [_described(branding)],
    audit_subject=_no_name,
)
def set_branding(
    session: Session,
    tenant: str,
    *,
    name: ShortText | None = None,
    color: Annotated[str, Traits(flag="--color --colour")] | None = None,
    logo: Annotated[str, Traits("PATH", names_host_file=True)] | None = None,
) -> TenantBranding:
    """Set the name, colour or logo on a tenant's documents. An empty value goes back to the profile's.

    Args:
        tenant: The tenant, as its cards have it.
        name: The organisation's name.
        color: As #rrggbb.
        logo: A PNG, JPEG, GIF, WebP or SVG file. The board keeps a copy.
    """
    tenant = input_limits.typed("tenant", tenant)
    input_limits.names(tenant=tenant)
    if name is None and color is None and logo is None:
        raise Invalid(phrase("Give --name, --color or --logo."))
    if name and len(name) > NAME_CHARS:
        raise TooLarge(phrase("The name is over the limit of {limit} characters.", limit=NAME_CHARS))
    color = color and parse_color(color)
    image = _read_logo(session, logo) if logo else b""
    with session.write() as tx:
        branding = brandings.of(tx, tenant) or TenantBranding(tenant)
        if name is not None:
            branding.name = name.strip() or None
        if color is not None:
            branding.color = color or None
        if logo is not None:
            branding.logo = Path(logo).name or None
        brandings.save(tx, branding)
        if logo is not None:
            brandings.save_logo(tx, tenant, image)
    return branding


@verb(
    "branding rm",
    permission=Permission.ADMIN,
    section=Section.CREW,
    render=lambda branding, _: [f"Removed the branding of {line(branding.tenant)}."],
    audit_subject=_no_name,
)
def remove_branding(session: Session, tenant: str) -> TenantBranding:
    """Remove a tenant's branding, so that its documents carry the profile's.

    Args:
        tenant: The tenant.
    """
    with session.write() as tx:
        branding = brandings.of(tx, tenant.strip())
        if not branding:
            raise NotFound(f'"{tenant}" has no branding. `kanban branding` lists the tenants that have.')
        brandings.remove(tx, branding.tenant)
    return branding


def _read_logo(session: Session, typed: str) -> bytes:
    """Read a logo, and draw it once, so that a bad one is refused now and not in the middle of a card."""
    from crewboard.documents.pdf.typeset import image_png

    named = folders.named(typed, remote=session.actor.is_remote)
    file = local_store.locate(str(named), Path(), None, session.settings.file_bytes)
    if file.stat().st_size > LOGO_MEGABYTES * 1024 * 1024:
        raise TooLarge(phrase("{file} is over {limit} MB. Use a smaller image.", file=file.name, limit=LOGO_MEGABYTES))
    image = file.read_bytes()
    try:
        image_png(image)
    except Invalid:
        raise Invalid(
            phrase("{file} cannot be drawn. A logo is a whole PNG, JPEG, GIF, WebP or SVG file.", file=file.name)
        ) from None
    return image
