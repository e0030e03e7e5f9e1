"""A recording as pages of its transcript."""

import asyncio
import io
from pathlib import Path

from crewboard.agent.job import Job
from crewboard.documents import speech, text_pages


class _Transcripts(dict[tuple[Path, int], str]):
    """What this run has had transcribed, by path and time of change."""


async def page(job: Job, path: Path, line: int, column: int) -> str:
    transcripts = job.state(_Transcripts)
    version = (path, path.stat().st_mtime_ns)
    if version not in transcripts:
        model = job.session.settings.voice_model
        transcripts[version] = await asyncio.to_thread(speech.transcribe, path, model, job.session.current.variables)
    if not transcripts[version]:
        return f"No speech was heard in {path.name}."
    shown = text_pages.page(io.StringIO(transcripts[version]), line, column, is_table=False)
    return f"[Transcribed by machine, so names and numbers may be wrong.]\n{shown}"
