"""Whether the run's model can see, and showing it an image file."""

from pathlib import Path

from crewboard.agent.tool_results import CANNOT_SEE, Image, ToolResult
from crewboard.agent.tools import CallingJob
from crewboard.documents import photos


def can_see(job: CallingJob) -> bool:
    """Say whether images are worth making. If the model then refuses them, it gets `CANNOT_SEE` in their place."""
    return job.router.sees_images


def shown(job: CallingJob, path: Path, text: str) -> ToolResult:
    """Return `text` with the image, or with the reason why the model is not shown it."""
    if not can_see(job):
        return ToolResult(f"{text}\n[{CANNOT_SEE}]")
    photo = photos.prepare(path)
    return ToolResult(f"{text}\n[{photo.description}]", [Image(part) for part in photo.parts])
