"""Synthetic speech, and the real Whisper model that transcribes it.

The model is OpenAI's smallest, 150 MB from the hub. Its weights are arranged for CTranslate2 here, as the usual
converter needs PyTorch. The result is kept in the hub client's cache.
"""

import json
import subprocess
from pathlib import Path

from tests.support import needs

MODEL = "openai/whisper-tiny"


def spoken(words, language="en-us"):
    """The bytes of a voice note as phones record one: Opus in Ogg."""
    speak = [needs.program("espeak-ng", "espeak-ng"), "-v", language, "-s", "140", "--stdout", words]
    encode = [needs.program("ffmpeg", "ffmpeg"), "-i", "-", "-c:a", "libopus", "-f", "ogg", "-"]
    wave = subprocess.run(speak, capture_output=True, check=True).stdout
    return subprocess.run(encode, input=wave, capture_output=True, check=True).stdout


def model_folder():
    from filelock import FileLock
    from huggingface_hub import cached_assets_path, snapshot_download

    folder = cached_assets_path("crewboard", "tests", "whisper-tiny")
    with FileLock(folder / "lock"):
        if not (folder / "tokenizer.json").exists():
            source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
            _convert(source, folder)
            (folder / "tokenizer.json").write_bytes((source / "tokenizer.json").read_bytes())
    return folder


def _convert(source, target):
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    shape = json.loads((source / "config.json").read_text())
    generation = json.loads((source / "generation_config.json").read_text())
    spec = WhisperSpec(
        shape["encoder_layers"],
        shape["encoder_attention_heads"],
        shape["decoder_layers"],
        shape["decoder_attention_heads"],
    )
    _Weights(load_file(source / "model.safetensors")).fill(spec)
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    spec.register_vocabulary([tokenizer.id_to_token(number) for number in range(shape["vocab_size"])])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))


class _Weights:
    def __init__(self, tensors):
        self._tensors = {name.removeprefix("model."): tensor for name, tensor in tensors.items()}

    def fill(self, spec):
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        spec.decoder.embeddings.weight = self._tensors["decoder.embed_tokens.weight"]
        spec.decoder.projection.weight = spec.decoder.embeddings.weight
        for half, name in ((spec.encoder, "encoder"), (spec.decoder, "decoder")):
            half.position_encodings.encodings = self._tensors[f"{name}.embed_positions.weight"]
            self._norm(half.layer_norm, f"{name}.layer_norm")
            for number, layer in enumerate(half.layer):
                prefix = f"{name}.layers.{number}"
                self._attention(layer.self_attention, f"{prefix}.self_attn", ["qkv", ["out"]])
                if name == "decoder":
                    self._attention(layer.attention, f"{prefix}.encoder_attn", ["q", "kv", ["out"]])
                self._norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
                self._linear(layer.ffn.linear_0, f"{prefix}.fc1")
                self._linear(layer.ffn.linear_1, f"{prefix}.fc2")

    def _attention(self, spec, name, groups):
        self._norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, groups, strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in group))

    def _linear(self, spec, *names):
        """Several projections are stacked into one. That of the keys has no bias."""
        import numpy

        weights = [self._tensors[f"{name}.weight"] for name in names]
        zeros = numpy.zeros(len(weights[0]), weights[0].dtype)
        spec.weight = numpy.concatenate(weights)
        spec.bias = numpy.concatenate([self._tensors.get(f"{name}.bias", zeros) for name in names])

    def _norm(self, spec, name):
        spec.gamma = self._tensors[f"{name}.weight"]
        spec.beta = self._tensors[f"{name}.bias"]
