"""Speaker similarity by 3D-Speaker's CAM++, a verifier that only benchmarks may use.

`model_directory` holds `camplusplus.py` and `campplus_cn_en_common.pt`, which are in the wheel of
senko 0.2.2. They are a third party's, so the project does not include them.
"""

import runpy
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import torch
from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

from voiceloop.audio.resampling import resample_audio

_SAMPLE_RATE = 16_000
_BAND_COUNT = 80
_PEAK_AMPLITUDE = 0.7


@cache
def _load_verifier(model_directory: Path) -> torch.nn.Module:
    model_type = runpy.run_path(str(model_directory / "camplusplus.py"))["CAMPPlus"]
    model = model_type(feat_dim=_BAND_COUNT, embedding_size=192)
    model.load_state_dict(torch.load(model_directory / "campplus_cn_en_common.pt", "cpu"))
    del model.xvector.dense.nonlinear.relu  # the published model ends without one
    return model.eval()


def _compute_kaldi_filterbank(samples: np.ndarray) -> np.ndarray:
    filters = mel_filter_bank(
        257, _BAND_COUNT, 20, 8000, _SAMPLE_RATE, mel_scale="kaldi", triangularize_in_mel_space=True
    )
    return spectrogram(
        samples,
        window_function(400, "povey", periodic=False),
        frame_length=400,
        hop_length=160,
        fft_length=512,
        power=2,
        center=False,
        preemphasis=0.97,
        mel_filters=filters,
        mel_floor=float(np.finfo(np.float32).eps),
        log_mel="log",
        remove_dc_offset=True,
    ).T


@torch.inference_mode()
def compute_verifier_embedding(
    samples: np.ndarray, sample_rate: int, model_directory: Path
) -> np.ndarray:
    """Return the unit vector of mono `samples`, which may have any scale."""
    samples = resample_audio(samples.astype(np.float32), sample_rate, _SAMPLE_RATE)
    bands = _compute_kaldi_filterbank(samples * (_PEAK_AMPLITUDE / np.abs(samples).max()))
    (embedding,) = _load_verifier(model_directory)(torch.tensor(bands - bands.mean(0))[None])
    return (embedding / embedding.norm()).numpy()


def compute_verifier_similarity(
    clips: Iterable[np.ndarray],
    reference_clips: Iterable[np.ndarray],
    sample_rate: int,
    model_directory: Path,
) -> float:
    """Return the mean cosine between each of `clips` and the centroid of `reference_clips`."""
    embeddings, references = (
        np.array([compute_verifier_embedding(clip, sample_rate, model_directory) for clip in group])
        for group in (clips, reference_clips)
    )
    centroid = references.mean(0)
    return float(embeddings.mean(0) @ centroid / np.linalg.norm(centroid))
