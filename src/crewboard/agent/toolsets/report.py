"""Branded PDF reports."""

import asyncio
import re
from functools import partial
from pathlib import Path

from crewboard.agent import paths
from crewboard.agent.job import Job
from crewboard.agent.tools import Toolset, tool
from crewboard.domain.errors import Invalid, NotFound, TooLarge
from crewboard.domain.text import count

COLOR = "#1f4e8c"
MARKDOWN_CHARS = 500_000


async def write_report(
    job: Job,
    path: str,
    title: str,
    markdown: str,
    subtitle: str = "",
    brand: str = "",
    color: str = "",
    logo: str = "",
) -> str:
    """Write a typeset PDF in your workspace. Give brand, color and logo only if your card asks for them.

    Args:
        path: Such as report.pdf.
        markdown: The body. It may have tables, links, code, and images from your workspace.
        brand: The organisation's name.
        color: As #rrggbb.
        logo: An image in your workspace.
    """
    from crewboard.agent.pdf.typeset import Cover, page_count, typeset

    if not path.lower().endswith(".pdf"):
        raise Invalid(f"{path} must end in .pdf.")
    if not title.strip() or not markdown.strip():
        raise Invalid("A report needs a title and some Markdown.")
    if len(markdown) > MARKDOWN_CHARS:
        raise TooLarge(f"The Markdown is over {count(MARKDOWN_CHARS, 'character')}. Split it into several reports.")
    paths.writable(job, path)
    color = (color or job.profile.report_color or COLOR).strip()
    if not re.fullmatch(r"#?([0-9a-fA-F]{3}){1,2}", color):
        raise Invalid(f'"{color}" is not a colour. Give color, like {COLOR}.')
    cover = Cover(title, subtitle, brand or job.profile.report_brand or "", color, _logo(job, logo))
    pdf, notes = await asyncio.to_thread(typeset, cover, markdown, partial(_image, job))
    paths.replace(paths.writable(job, path), pdf)
    return " ".join([f"Wrote {count(page_count(pdf), 'page')} to {path}.", *notes])


def _logo(job: Job, given: str) -> Path | None:
    if given:
        return _image(job, given)
    if not job.profile.report_logo:
        return None
    file = job.profile.path / Path(job.profile.report_logo).expanduser()
    if not file.is_file():
        raise NotFound(f"There is no logo at {file}. A person must correct the profile's report_logo.")
    return file


def _image(job: Job, path: str) -> Path:
    file = paths.readable(job, path)
    if not file.is_file():
        raise NotFound(f"There is no image {path}. Name a file in your workspace, or leave the image out.")
    return file


TOOLSET = Toolset(tool(write_report))
