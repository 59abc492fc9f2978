"""Resemblyzer's speaker embeddings, whose cosine measures speaker similarity."""

import os
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any
from unittest import mock

import numpy as np

from voiceloop.audio.resampling import resample_audio

SAMPLE_RATE = 16_000
REFERENCE_SECONDS = 60  # of the recordings from which a speaker's centroid is computed


@cache
def _load_encoder() -> tuple[Any, Any]:
    with warnings.catch_warnings(action="ignore"):  # it imports deprecated modules
        import resemblyzer

        # The weights in its package are in a format too old for PyTorch's restricted loader. They
        # are as trusted as its code. Our own calls ask for `weights_only`, and still get it.
        with mock.patch.dict(os.environ, TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1"):
            return resemblyzer.preprocess_wav, resemblyzer.VoiceEncoder("cpu", verbose=False)


def compute_speaker_embedding(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Compute a unit vector from float `samples` at `sample_rate`, with silences trimmed."""
    preprocess_audio, encoder = _load_encoder()
    clip = resample_audio(samples.astype(np.float32), sample_rate, SAMPLE_RATE)
    speech = preprocess_audio(clip) if clip.any() else clip
    return encoder.embed_utterance(speech if len(speech) else clip)


def compute_centroid(embeddings: Sequence[np.ndarray]) -> np.ndarray:
    """Compute the unit-length mean of a speaker's `embeddings`.

    A clip's similarity to the speaker is the dot product of its embedding and this centroid.
    """
    total = np.sum(embeddings, 0)
    return total / np.linalg.norm(total)
