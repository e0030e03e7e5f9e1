"""examples/video, as its README runs it."""

import json
import os
import re
import subprocess
from pathlib import Path

from tests.support import needs
from tests.support.cli import KANBAN
from tests.support.model import call

EXAMPLE = Path(__file__).parents[2] / "examples/video/make-video.sh"
FACT = "The Moon pulls the sea into two bulges."


def deliver(name, content):
    write = call("write_file", path=name, content=content)
    return write + call("kanban_complete", summary=f"wrote {name}", artifacts=[name])


def crew(request):
    if request.title.startswith("Research"):
        return deliver("facts.md", FACT)
    scripting = request.title.startswith("Script")
    if request.turns == 0:
        parent = re.search(r"^Workspace: (.*)$", request.context.partition("## Results")[2], re.MULTILINE)[1]
        return call("read_file", path=f"{parent}/{'facts.md' if scripting else 'script.md'}")
    if scripting:
        return deliver("script.md", f"1 | Why tides turn | {request.results[0]}\n1 | Twice a day | It's {{100%}} so.\n")
    if request.turns == 1:
        folder = re.search(r"^Skill folder.*?: (.*)$", request.system, re.MULTILINE)[1]
        command = re.search(r"`(sh .*?)`", request.system)[1].replace("SKILL_FOLDER", folder)
        return call("write_file", path="slides.txt", content=request.results[0]) + call("terminal", command=command)
    assert "lasts 2" in request.results[1], request.results
    return call("kanban_complete", summary="a video", artifacts=["video.mp4"])


def test_research_script_and_video_roles_deliver_a_real_mp4(board, model):
    ffmpeg, ffprobe = needs.program("ffmpeg", "ffmpeg"), needs.program("ffprobe", "ffmpeg")
    model.script = crew
    environment = {**os.environ, "PATH": f"{Path(KANBAN).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([EXAMPLE, "why", "tides", "turn"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    (video,) = board.attachments(board.list(assignee="video-maker")[0].id)
    assert video.path in done.stdout
    (stream,) = json.loads(subprocess.check_output([ffprobe, "-show_streams", "-of", "json", video.path]))["streams"]
    assert (stream["codec_name"], stream["width"], float(stream["duration"])) == ("h264", 1280, 2)
    frame = [ffmpeg, "-ss", "0.5", "-i", video.path, "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    assert sum(pixel > 200 for pixel in subprocess.check_output(frame)) > 1000, "the slide shows no white text"
