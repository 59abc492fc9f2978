"""Training the CTC aligner."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from voiceloop.align.config import AlignerConfig
from voiceloop.align.ctc import CtcAligner
from voiceloop.runtime.progress import track_progress
from voiceloop.text.inventory import PAUSE
from voiceloop.text.words import PronouncedWord
from voiceloop.training.buckets import bucket_by_length
from voiceloop.training.distributed import ProcessGroup, launch_process_group

type TrainingClip = tuple[np.ndarray, list[PronouncedWord]]  # its mel frames and its words

_BATCH_SIZE = 24
_LEARNING_RATE = 0.004
_MAX_EPOCHS = 60
# An LSTM can emit a phone at any distance from its sound. So it is enabled only after this fraction
# of the steps, when the convolutions, which cannot, have located the phones.
_LSTM_START_FRACTION = 0.6


def train_aligner(clips: Sequence[TrainingClip], config: AlignerConfig) -> bytes:
    """Train a network of `config` on `clips` with all workers, and return it serialized."""
    return launch_process_group(partial(fit_aligner, clips, config), _BATCH_SIZE).to_bytes()


def fit_aligner(
    clips: Sequence[TrainingClip], config: AlignerConfig, group: ProcessGroup
) -> CtcAligner:
    """Train a network of `config` on `clips`, as one process of `group`."""
    phones = {phone for _, words in clips for word in words for phone in word.unstressed_phones}
    torch.manual_seed(0)
    aligner = CtcAligner(config, [PAUSE, *sorted(phones)]).to(group.device)
    torch.manual_seed(group.rank)
    lengths = np.array([len(frames) for frames, _ in clips])
    batches = list(islice(_generate_batches(lengths), config.steps))
    parameters = list(aligner.parameters())
    optimizer = torch.optim.AdamW(parameters, fused=True)
    steps = range(len(batches))
    for step in steps if group.rank else track_progress(steps, "Training the aligner"):
        indices, progress = batches[step], step / len(batches)
        local_clips = [clips[index] for index in indices[group.rank % len(indices) :: group.size]]
        loss = _compute_loss(aligner, local_clips, progress >= _LSTM_START_FRACTION, group.device)
        gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        group.set_gradients(parameters, gradients)
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(0.04 + 10 * progress, 1 - progress)
        optimizer.step()
    return aligner


def _generate_batches(lengths: np.ndarray) -> Iterator[np.ndarray]:
    random = np.random.default_rng(0)
    for _ in range(_MAX_EPOCHS):
        yield from bucket_by_length(lengths, _BATCH_SIZE, random)


def _compute_loss(
    aligner: CtcAligner, clips: Sequence[TrainingClip], use_lstm: bool, device: torch.device
) -> Tensor:
    lengths = [len(frames) for frames, _ in clips]
    padded = [
        np.pad(frames, ((0, max(lengths) - len(frames)), (0, 0)), "edge") for frames, _ in clips
    ]
    inputs = torch.from_numpy(np.stack(padded)).to(device)
    log_probabilities = aligner(inputs, use_lstm)
    probabilities = log_probabilities.exp()
    aligner.prior.lerp_(probabilities.detach().mean((0, 1)), 0.1)
    # PyTorch's CTC gradient is correct only for normalized scores, so the normalizer is subtracted
    # before that loss and accounted for after it.
    scores = aligner.divide_by_prior(log_probabilities)
    normalizers = scores.logsumexp(-1, keepdim=True)
    targets = [aligner.encode_targets(words) for _, words in clips]
    unpadded = torch.cat([row[:length] for row, length in zip(normalizers, lengths, strict=True)])
    ctc_loss = aligner.compute_ctc_loss(scores - normalizers, lengths, targets) - unpadded.sum()
    mean_ctc_loss = ctc_loss / len(unpadded)
    # Reconstructing each frame from its label keeps the labels on their own sounds.
    return mean_ctc_loss + (aligner.sounds(probabilities) - inputs).square().mean()
