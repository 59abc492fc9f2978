"""Training the CTC aligner's network on the frame labels of a corpus that is aligned already."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from voiceloop.align.config import AlignerConfig
from voiceloop.align.ctc import HOP_MS, MEL_BAND_COUNT, SAMPLE_RATE, CtcAligner, compute_mel_frames
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.dataset.utterances import select_first_seconds
from voiceloop.runtime.progress import track_progress
from voiceloop.text.inventory import PAUSE
from voiceloop.text.words import deserialize_words
from voiceloop.training.devices import get_default_device
from voiceloop.vocoders.interpolation import interpolate_frames

_DEFAULT_CONFIG = AlignerConfig(blocks=4, width=128, dropout=0.05, steps=2000)
_SECONDS_PER_SPEAKER = 300
_BATCH_SIZE = 24
_WINDOW_FRAMES = 120
_LEARNING_RATE = 0.004
_MAX_FREQUENCY_WARP = 0.08  # in either direction, which simulates other vocal tract lengths


def distill_aligner(
    corpus: StoredCorpus,
    phones_path: Path,
    alignments_directory: Path,
    config: AlignerConfig = _DEFAULT_CONFIG,
) -> bytes:
    """Train an aligner to reproduce existing alignments, and return it serialized.

    Args:
        corpus: The recordings.
        phones_path: The table of their phones.
        alignments_directory: Their alignments.
        config: The network's sizes and training steps.
    """
    table = corpus.table.join(pd.read_parquet(phones_path))
    times = ShardedArrayStore(alignments_directory / "times")
    aligned_rows = table[table.index.map(times.get_length) > 0].sort_values("digest")
    transcripts = {
        key: [phone for word in deserialize_words(words) for phone in word.unstressed_phones]
        for key, words in select_first_seconds(aligned_rows, _SECONDS_PER_SPEAKER).words.items()
    }
    torch.manual_seed(0)
    aligner = CtcAligner(config, [PAUSE, *sorted(set().union(*transcripts.values()))])
    clip_frames, clip_labels = [], []
    for key, phones in transcripts.items():
        clip_frames.append(compute_mel_frames(corpus.read_samples(key, SAMPLE_RATE)))
        clip_labels.append(np.zeros(len(clip_frames[-1]), np.int64))
        spans = np.rint(times[key] * 1000 / HOP_MS).astype(int)
        for phone, (start, end) in zip(phones, spans, strict=True):
            clip_labels[-1][start:end] = aligner.inventory.get_phone_id(phone)
    frames, labels = np.concatenate(clip_frames), np.concatenate(clip_labels)
    # The square root, since dividing by the full prior would let rare phones absorb other frames.
    aligner.prior[:-1] = torch.from_numpy(np.sqrt((np.bincount(labels) + 1) / len(labels)))
    train_frame_classifier(aligner, frames, labels, get_default_device())
    return aligner.to_bytes()


def train_frame_classifier(
    aligner: CtcAligner, frames: np.ndarray, labels: np.ndarray, device: torch.device
) -> None:
    """Train `aligner` on `device` to predict the `labels` [time] of `frames` [time, bands]."""
    optimizer = torch.optim.AdamW(aligner.to(device).parameters(), fused=True)
    step_count, random = aligner.config.steps, np.random.default_rng(0)
    for step in track_progress(range(step_count), "Training the aligner"):
        starts = random.integers(len(frames) - _WINDOW_FRAMES, size=(_BATCH_SIZE, 1))
        indices = starts + np.arange(_WINDOW_FRAMES)
        batch = np.stack([_augment_frames(window, random) for window in frames[indices]])
        scores = aligner(torch.from_numpy(batch).to(device)).transpose(1, 2)
        optimizer.zero_grad()
        functional.nll_loss(scores, torch.from_numpy(labels[indices]).to(device)).backward()
        progress = step / step_count
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(0.04 + 20 * progress, 1 - progress)
        optimizer.step()


def _augment_frames(frames: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Augment `frames` with random frequency warping, a noise floor and scaling."""
    warp = random.uniform(1 - _MAX_FREQUENCY_WARP, 1 + _MAX_FREQUENCY_WARP)
    warped = interpolate_frames(frames.T, np.arange(MEL_BAND_COUNT) * warp).T
    floor = random.uniform(-3.5, -0.5) + 0.2 * random.standard_normal(frames.shape, np.float32)
    return np.maximum(warped, floor) * random.uniform(0.85, 1.2)
