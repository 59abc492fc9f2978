"""WORLD frames to audio, by a source-filter model whose gains a small network predicts."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from voiceloop.vocoders.enhancement import enhance_world_frames
from voiceloop.vocoders.fourier import Array
from voiceloop.vocoders.interpolation import resample_frames, smooth_frames
from voiceloop.vocoders.source_filter import HOP_MS, LEAD_MS, SourceFilter, render_waveform
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.graph_session import GraphSession
from voiceloop.voicefile.tracing.stored_graphs import StoredGraph
from voiceloop.voicefile.world_columns import LOG_F0

_BLOCK_STEPS = 80  # rendered at a time, so that they stay in the CPU cache
_FIRST_PART_FRAMES = 80  # a whole number of blocks
_CONTEXT_FRAMES = 16  # on each side of a part: more than the network's receptive field
# Of frames that determine the first part's samples, in a voice with `early_start`.
FIRST_PART_INPUT_MS = (_FIRST_PART_FRAMES + _CONTEXT_FRAMES + 2) * HOP_MS
_MIN_SPLIT_MS = 3000  # in any other voice
_F0_SMOOTHING_MS = 12  # faster movement of generated F0 is the model's error, and sounds rough


class LearnedVocoder:
    """Runs the `vocoder` graph of `voice_file`."""

    frame_format: ClassVar[str] = "world"
    needs_training: ClassVar[bool] = True

    def __init__(self, voice_file: VoiceFile) -> None:
        self._config, self._inference = voice_file.config.features, voice_file.inference
        self._source_filter = SourceFilter(self._config)
        self._lead_samples = LEAD_MS * self._config.sample_rate // 1000
        self._voice_file = voice_file
        self._graph = GraphSession(voice_file, "vocoder")

    def enhance_frames(self, frames: np.ndarray) -> np.ndarray:
        frames = enhance_world_frames(frames, self._config, self._inference)
        frames[:, LOG_F0] = smooth_frames(frames[:, LOG_F0], _F0_SMOOTHING_MS / self._config.hop_ms)
        return frames

    def vocode_frames(self, frames: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.stream_samples(frames)))

    def stream_samples(self, frames: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the samples of `vocode_frames`: those of long `frames` in two parts."""
        rng, step_samples = np.random.default_rng(0), self._source_filter.step_samples
        sample_count, frames, conditioning = self._prepare_frames(frames, rng)
        min_split_ms = _MIN_SPLIT_MS
        if self._inference.early_start:  # the state of `rng` depends on the length of `frames`
            rng, min_split_ms = np.random.default_rng(1), FIRST_PART_INPUT_MS
        sources = self._source_filter.iter_source_blocks(frames, rng, _BLOCK_STEPS)
        samples = np.zeros((2 * len(frames) + _BLOCK_STEPS) * step_samples, np.float32)
        edges = [0, *[_FIRST_PART_FRAMES] * (len(frames) * HOP_MS >= min_split_ms), len(frames)]
        yielded_count = 0
        for start, stop in pairwise(edges):
            context_start = max(start - _CONTEXT_FRAMES, 0)
            inputs = conditioning[None, context_start : stop + _CONTEXT_FRAMES]
            (gains,) = self._graph.run(None, {"conditions": inputs})
            for step in range(2 * start, 2 * stop, _BLOCK_STEPS):
                block_gains = gains[:, step - 2 * context_start :][:, :_BLOCK_STEPS]
                block = self._render_block(block_gains, next(sources))
                samples[step * step_samples :][: len(block)] += block
            is_last = stop == len(frames)
            finished_count = (
                sample_count if is_last else 2 * stop * step_samples - self._lead_samples
            )
            yield samples[self._lead_samples :][yielded_count:finished_count]
            yielded_count = finished_count

    def trace_samples(self, frames: Array, rng: Any) -> Array:
        """Record `vocode_frames` of symbolic `frames`, with the noise of `rng`."""
        sample_count, frames, conditioning = self._prepare_frames(frames, rng)
        graph = StoredGraph(self._voice_file, "vocoder")
        (gains,) = graph.trace_call({"conditions": conditioning[None]}).values()
        (sources,) = self._source_filter.iter_source_blocks(frames, rng, _BLOCK_STEPS)
        return self._render_block(gains, sources)[self._lead_samples :][:sample_count]

    def _prepare_frames(self, frames: Array, rng: Any) -> tuple[Any, Array, Array]:
        """Return the count of samples, `frames` at the network's hop, and the network's input."""
        resampled = resample_frames(frames.astype(np.float32), self._config.hop_ms, HOP_MS)
        conditioning = self._source_filter.compute_conditioning(resampled, rng)
        return frames.shape[0] * self._config.hop_samples, resampled, conditioning

    def _render_block(self, gains: Array, sources: list[Array]) -> Array:
        batches = (array[None] for array in sources)
        return render_waveform(np, self._source_filter.bases, gains, *batches)[0]
