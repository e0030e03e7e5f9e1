"""The process that `speech.py` starts. It takes a model as its argument and a recording as input, and prints JSON."""

import json
import os
import signal
import sys
from typing import Any

import av
import numpy
from faster_whisper import WhisperModel  # type: ignore[import-untyped]

from crewboard.documents.speech import LONGEST_MINUTES, SECONDS
from crewboard.domain.errors import Invalid
from crewboard.domain.text import one_line

_RATE = 16_000  # samples in a second, as Whisper takes them
# FFmpeg also reads playlists, which could name any other file or address.
_ONLY_RECORDINGS = {"format_whitelist": "aac,amr,flac,matroska,mov,mp3,ogg,wav"}
_SIMPLIFIED = "以下是普通话的句子。"  # or Whisper writes Mandarin in either script, without punctuation


def _samples() -> Any:
    """Return the sound, stopping as soon as it is too long."""
    resampler = av.AudioResampler(format="flt", layout="mono", rate=_RATE)
    pieces = [numpy.zeros(0, numpy.float32)]
    length = 0
    try:
        with av.open(sys.stdin.buffer, "r", container_options=_ONLY_RECORDINGS) as recording:
            for frame in recording.decode(audio=0):
                for piece in resampler.resample(frame):
                    pieces.append(piece.to_ndarray()[0])
                    length += piece.samples
                if length > LONGEST_MINUTES * 60 * _RATE:
                    raise Invalid(f"It is longer than {LONGEST_MINUTES} minutes. Cut it into parts.")
    except (av.FFmpegError, IndexError):
        raise Invalid("It is damaged, or holds no sound.") from None
    return numpy.concatenate(pieces)


def _load(name: str) -> Any:
    try:
        return WhisperModel(os.path.expanduser(name), device="cpu", compute_type="int8")
    except Exception as error:  # the hub's client and CTranslate2 each have errors of their own
        raise Invalid(
            f'The model "{name}" (setting voice_model) could not be loaded: {one_line(str(error))} '
            "If huggingface.co cannot be reached, set HF_ENDPOINT to a mirror, or voice_model to a model's folder."
        ) from error


def _text(model_name: str) -> str:
    samples = _samples()
    if not samples.size:
        return ""
    model = _load(model_name)
    # Without the filter, Whisper makes up words for silence. Nothing is decoded until the segments are read.
    options = {"vad_filter": True, "condition_on_previous_text": False}
    segments, found = model.transcribe(samples, **options)
    if found.language == "zh":
        segments, _ = model.transcribe(samples, language="zh", initial_prompt=_SIMPLIFIED, **options)
    return "\n".join(segment.text.strip() for segment in segments).strip()


def main() -> None:
    signal.alarm(SECONDS + 1)  # in case its parent is killed
    try:
        answer = {"text": _text(*sys.argv[1:])}
    except Invalid as error:
        answer = {"error": str(error)}
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
