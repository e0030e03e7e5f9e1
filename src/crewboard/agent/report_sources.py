"""Reading a report's source, and keeping it beside the report."""

from dataclasses import replace

from crewboard.agent import card_files, citations, paths
from crewboard.agent.job import Job
from crewboard.documents.report_source import Source, parse_source
from crewboard.domain import encodings
from crewboard.domain.errors import Invalid, NotFound, TooLarge
from crewboard.domain.records import SOURCE_SUFFIX
from crewboard.domain.text import count

MARKDOWN_CHARS = 500_000
_TOO_LONG = f"The Markdown is over {count(MARKDOWN_CHARS, 'character')}. Split it into several reports."


def source_of(job: Job, given: Source, path: str) -> Source:
    """Return what a call asks for: its arguments, over the source file at `path` if it names one.

    Its sources are checked here, so that every kind of report has them refused once and then marked.
    """
    if path and given.markdown.strip():
        raise Invalid("Give either markdown or source, not both.")
    source = _read(job, path).under(given) if path else given
    if not source.title.strip() or not source.markdown.strip():
        raise Invalid("A report needs a title and some Markdown.")
    if len(source.markdown) > MARKDOWN_CHARS:
        raise TooLarge(_TOO_LONG)
    return replace(source, markdown=citations.checked(job, source.markdown))


def keep_source(job: Job, report_path: str, source: Source) -> str:
    """Write the source beside the report, from where it is handed in with it. Return its path."""
    path = report_path + SOURCE_SUFFIX
    paths.writable(job, path).save(source.as_file().encode())
    return path


def _read(job: Job, path: str) -> Source:
    file = card_files.find(job, path)
    if not file:
        raise NotFound(f"There is no file {path}. The source of report.pdf is report.pdf{SOURCE_SUFFIX}.")
    if file.stat().st_size > 4 * MARKDOWN_CHARS:
        raise TooLarge(_TOO_LONG)
    text, _ = encodings.decode(file.read_bytes())
    return parse_source(text)
