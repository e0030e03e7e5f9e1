import subprocess

import pytest

from crewboard.documents import speech
from crewboard.domain.errors import Invalid
from tests.support.model import call
from tests.support.speech import spoken


def record_silence(path, seconds):
    source = ["-f", "lavfi", "-i", "anullsrc=r=8000:cl=mono", "-t", str(seconds)]
    subprocess.run(["ffmpeg", *source, path], check=True, capture_output=True)
    return path


def test_read_file_gives_a_transcript_and_makes_up_none_for_silence(voice, agent, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "会议.ogg").write_bytes(spoken("Please write a short report about the weather."))
    record_silence(folder / "quiet.wav", 3)
    reads = call("read_file", path="会议.ogg") + call("read_file", path="quiet.wav")
    heard, quiet = agent.results(reads, agent.card(workspace=f"dir:{folder}"))
    assert heard.startswith("[Transcribed by machine")
    assert "short report" in heard
    assert quiet == "No speech was heard in quiet.wav."


def test_a_recording_that_is_too_long_is_refused_before_any_model_is_loaded(tmp_path):
    path = record_silence(tmp_path / "long.flac", 31 * 60)
    with pytest.raises(Invalid, match="longer than 30 minutes"):
        speech.transcribe(path, str(tmp_path), {})


def test_a_playlist_opens_no_other_file(tmp_path):
    record_silence(tmp_path / "private.wav", 1)
    (tmp_path / "list.mp3").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(Invalid, match="damaged, or holds no sound"):
        speech.transcribe(tmp_path / "list.mp3", str(tmp_path), {})


def test_a_model_that_cannot_be_loaded_names_its_setting(tmp_path):
    with pytest.raises(Invalid, match="setting voice_model"):
        speech.transcribe(record_silence(tmp_path / "a.wav", 1), str(tmp_path), {})
