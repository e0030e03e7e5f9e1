"""Which forge a git remote is on, and where its repository's page is."""

import re
from urllib.parse import urlsplit

from crewboard.domain.errors import Invalid
from crewboard.domain.projects import ForgeKind

_KNOWN = {"github.com": ForgeKind.GITHUB, "gitea.com": ForgeKind.GITEA, "codeberg.org": ForgeKind.GITEA}
_SHORT_SSH = re.compile(r"(?:[^@/]+@)?([^:/]+):(?!//)/?(.+)")
_REPOSITORY = re.compile(r"(?:/[\w.~-]+){2,}", re.ASCII)


def page(remote: str) -> str:
    """Return the repository's web address, without any name or password that the remote's URL holds."""
    short = _SHORT_SSH.fullmatch(remote.strip())
    try:
        parts = urlsplit(f"ssh://{short[1]}/{short[2]}" if short else remote.strip())
    except ValueError:
        parts = urlsplit("")
    path = parts.path.rstrip("/").removesuffix(".git")
    if not (parts.hostname and _REPOSITORY.fullmatch(path)):
        raise Invalid("That is no repository of a forge. Name its page: --forge-url https://HOST/OWNER/NAME")
    if parts.scheme in ("http", "https"):
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{path}"
    return f"https://{parts.hostname}{path}"


def server(url: str) -> str:
    """Return the address of the forge that has the repository with this page."""
    return url.rsplit("/", 2)[0]


def kind(url: str) -> ForgeKind | None:
    return _KNOWN.get(urlsplit(url).netloc)
