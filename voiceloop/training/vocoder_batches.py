"""The learned vocoder's training data: stored clips, and batches of segments from them.

The host only cuts segments and places pulses. The spectra of both sources, which are most of a
batch's bytes and arithmetic, are built on the training device.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from voiceloop.data.array_store import ShardedArrayStore, write_array_store
from voiceloop.vocoders.interpolation import interpolate_frames
from voiceloop.vocoders.source_filter import (
    HOP_MS,
    RESPONSE_STEP_COUNT,
    FilterBases,
    SourceFilter,
    get_analysis_window,
    get_noise_spectra,
    render_waveform,
)
from voiceloop.voicefile.config import FeatureConfig
from voiceloop.voicefile.world_columns import CEPSTRUM, LOG_F0

SEGMENT_FRAME_COUNT = 48
_SEGMENT_STEP_COUNT = 2 * SEGMENT_FRAME_COUNT  # the filters change twice per frame


class VocoderClip(NamedTuple):
    """A recording and its frames [time, columns], in their natural units."""

    samples: np.ndarray  # int16
    recorded: np.ndarray  # the frames that analysis gives
    generated: np.ndarray  # those that the voice gives, with the recording's timing and pitch


class VocoderBatch(NamedTuple):
    """Segments of clips."""

    samples: Tensor  # [batch, time], int16
    conditioning: Tensor  # [batch, frames, width]: the network's input
    cepstra: Tensor  # [batch, steps, coefficients]
    pulse_trains: Tensor  # [batch, time], from one step before the first frame
    noise_indices: Tensor  # [batch, steps], into the loop of noise spectra


def write_clips(directory: Path, clips: Iterable[VocoderClip]) -> None:
    """Store `clips`, of `SEGMENT_FRAME_COUNT` frames or more at `HOP_MS`, in `directory`."""
    with (
        write_array_store(directory / "samples") as samples,
        write_array_store(directory / "recorded") as recorded,
        write_array_store(directory / "generated") as generated,
    ):
        for clip in clips:
            for store, array in zip((samples, recorded, generated), clip, strict=True):
                store.append(array)


class SegmentSampler:
    """Draws segments from stored clips, in proportion to their lengths.

    Args:
        clip_directory: What `write_clips` wrote.
        features: The configuration of the clips' frames.
        generated_fraction: The probability that a segment has generated frames.
    """

    def __init__(
        self, clip_directory: Path, features: FeatureConfig, generated_fraction: float
    ) -> None:
        self._samples, self._recorded, self._generated = (
            ShardedArrayStore(clip_directory / name, keep_mapped=True)
            for name in VocoderClip._fields
        )
        self._probabilities = self._recorded.lengths / self._recorded.lengths.sum()
        self._source_filter, self._generated_fraction = SourceFilter(features), generated_fraction
        self._hop_samples = HOP_MS * features.sample_rate // 1000

    def sample_batch(self, batch_size: int, random: np.random.Generator) -> VocoderBatch:
        """Draw `batch_size` segments, on the host."""
        segments = [self._sample_segment(random) for _ in range(batch_size)]
        fields = zip(*segments, strict=True)
        return VocoderBatch(*(torch.from_numpy(np.stack(arrays)) for arrays in fields))

    def _sample_segment(self, random: np.random.Generator) -> tuple[np.ndarray, ...]:
        row = random.choice(len(self._recorded), p=self._probabilities)
        start = random.integers(self._recorded.lengths[row] - SEGMENT_FRAME_COUNT + 1)
        stop, hop, source_filter = (
            start + SEGMENT_FRAME_COUNT,
            self._hop_samples,
            self._source_filter,
        )
        store = self._generated if random.random() < self._generated_fraction else self._recorded
        frames = store.read_slice(row, slice(start, stop))
        steps = np.arange(_SEGMENT_STEP_COUNT)
        noise_length = len(get_noise_spectra(source_filter.step_samples))
        return (
            self._samples.read_slice(row, slice(start * hop, stop * hop)),
            source_filter.compute_conditioning(frames, random),
            interpolate_frames(frames[:, CEPSTRUM], steps / 2),
            source_filter.generate_pulse_train(frames[:, LOG_F0]),
            (random.integers(noise_length) + steps) % noise_length,
        )


class BatchRenderer:
    """Builds the sources of a batch on `device`, and filters them as synthesis does."""

    def __init__(self, features: FeatureConfig, device: torch.device) -> None:
        source_filter = SourceFilter(features)
        step_samples = self._step_samples = source_filter.step_samples
        self._bases = FilterBases(
            *(torch.tensor(basis).to(device) for basis in source_filter.bases)
        )
        self._window = torch.tensor(get_analysis_window(step_samples)).to(device)
        self._noise_spectra = torch.tensor(get_noise_spectra(step_samples)).to(device)

    def render_batch(self, batch: VocoderBatch, log_gains: Tensor) -> Tensor:
        """Return the waveforms [batch, time] of `batch` under the network's `log_gains`."""
        step_samples = self._step_samples
        windows = batch.pulse_trains.unfold(1, 2 * step_samples, step_samples) * self._window
        padded = functional.pad(windows, (step_samples, (RESPONSE_STEP_COUNT - 3) * step_samples))
        spectra = torch.fft.rfft(padded, norm="forward")
        pulses = torch.stack([spectra.real, spectra.imag], 2)
        noise = self._noise_spectra[batch.noise_indices]
        return render_waveform(torch, self._bases, log_gains, batch.cepstra, pulses, noise)
