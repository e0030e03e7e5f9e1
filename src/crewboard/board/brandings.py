"""Each tenant's branding. The logo is in the row, so every host and every backup has it."""

from base64 import b64decode, b64encode
from dataclasses import dataclass

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table


@dataclass(slots=True)
class TenantBranding:
    """What a tenant's documents carry. A part that is not set is the profile's."""

    tenant: str
    name: str | None = None
    color: str | None = None
    logo: str | None = None  # the name of the file that it was read from


BRANDINGS = Table("brandings", TenantBranding)


def of(tx: Tx, tenant: str) -> TenantBranding | None:
    return BRANDINGS.first(tx, "WHERE tenant = ?", tenant)


def everything(tx: Tx) -> list[TenantBranding]:
    return BRANDINGS.select(tx, "ORDER BY tenant")


def logo_of(tx: Tx, tenant: str) -> bytes | None:
    found = tx.column("SELECT logo_base64 FROM brandings WHERE tenant = ? AND logo IS NOT NULL", tenant)
    return b64decode(found[0]) if found else None


def save(tx: Tx, branding: TenantBranding) -> None:
    sql = """INSERT INTO brandings (tenant, name, color, logo) VALUES (?, ?, ?, ?)
             ON CONFLICT (tenant) DO UPDATE SET name = excluded.name, color = excluded.color, logo = excluded.logo"""
    tx.rows(sql, branding.tenant, branding.name, branding.color, branding.logo)


def save_logo(tx: Tx, tenant: str, image: bytes) -> None:
    tx.rows("UPDATE brandings SET logo_base64 = ? WHERE tenant = ?", b64encode(image).decode(), tenant)


def remove(tx: Tx, tenant: str) -> None:
    tx.rows("DELETE FROM brandings WHERE tenant = ?", tenant)
