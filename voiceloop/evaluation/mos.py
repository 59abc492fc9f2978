"""Mean opinion score (MOS), from 1 to 5, as Microsoft's Distill-MOS predicts it."""

import contextlib
import io
import sys
from collections.abc import Iterable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from voiceloop.audio.resampling import resample_audio

SAMPLE_RATE = 16_000
_WINDOW_SAMPLES = 122_880  # the model pads a shorter clip with silence, which lowers its score


@cache
def _load_model() -> Any:
    # Only its command line uses torchaudio, whose build seldom matches the installed PyTorch.
    is_stubbed = sys.modules.setdefault("torchaudio", stub := ModuleType("torchaudio")) is stub
    try:
        import distillmos
    finally:
        if is_stubbed:
            del sys.modules["torchaudio"]
    with contextlib.redirect_stdout(io.StringIO()):
        return distillmos.ConvTransformerSQAModel(segmenting_in_forward=False).eval()


def split_into_windows(clips: Iterable[np.ndarray], sample_rate: int) -> list[np.ndarray]:
    """Concatenate `clips` at `sample_rate`, and split them into windows of the model's length.

    Audio that does not fill the last window is repeated.
    """
    samples = np.concatenate(list(clips)).astype(np.float32)
    samples = resample_audio(samples, sample_rate, SAMPLE_RATE)
    window_count = max(round(len(samples) / _WINDOW_SAMPLES), 1)
    return list(np.resize(samples, (window_count, _WINDOW_SAMPLES)))


def predict_window_mos(window: np.ndarray) -> float:
    """Predict the MOS of one `window` from `split_into_windows`."""
    import torch

    with torch.inference_mode():
        return _load_model()(torch.from_numpy(window)[None]).item()


def predict_mos(clips: Iterable[np.ndarray], sample_rate: int) -> float:
    """Predict the MOS of `clips` at `sample_rate`, as the mean over their windows."""
    windows = split_into_windows(clips, sample_rate)
    return float(np.mean([predict_window_mos(window) for window in windows]))
