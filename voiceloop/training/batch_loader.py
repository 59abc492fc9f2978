"""Planning the acoustic model's batches, and loading one rank's part of each."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from voiceloop.dataset.examples import ExampleStore, TrainingExample
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.training.batches import BatchShape, collate_examples, round_up, split_into_chunks
from voiceloop.training.buckets import bucket_by_length
from voiceloop.training.config import PhaseConfig, TrainingConfig
from voiceloop.training.distributed import ProcessGroup
from voiceloop.training.prefetch import pin_tensors, prefetch_results
from voiceloop.voicefile.config import VoiceConfig
from voiceloop.voicefile.model_config import ModelConfig

# For each chunk of a batch: the number of frames that all ranks have in it, whether it is the
# first, and the fields of its `TrainingBatch`.
type LoadedBatch = list[tuple[Tensor, ...]]

_TOKEN_MULTIPLE = 32
_CHUNK_LENGTH_COUNT = 10


class BatchLoader:
    """Turns rows of a dataset into chunks of tensors on the host.

    Args:
        voice_config: The dataset's configuration.
        model_config: The configuration of the model in training.
        training_config: Gives the batch size, the repeats, and whether to crop windows.
        phase_config: Gives the length of a chunk.
        group: The ranks that share each batch.
        use_fixed_shapes: Pad chunks to a few shapes, because each needs its own CUDA graph.
    """

    def __init__(
        self,
        *,
        voice_config: VoiceConfig,
        model_config: ModelConfig,
        training_config: TrainingConfig,
        phase_config: PhaseConfig,
        group: ProcessGroup,
        use_fixed_shapes: bool,
    ) -> None:
        if training_config.windows and not model_config.aligned:
            raise VoiceLoopError("training.windows needs model.aligned: set both, or neither")
        self._voice_config, self._group = voice_config, group
        self._batch_size, self._use_fixed_shapes = training_config.batch, use_fixed_shapes
        self._is_aligned, self._frames_per_step = model_config.aligned, model_config.frames_per_step
        step_ms = voice_config.hop_ms * self._frames_per_step
        self.max_chunk_steps = max(phase_config.chunk_ms // step_ms, 1)
        repeats = training_config.repeats
        self._repeat_counts = np.array(
            [
                repeats.get(speaker, repeats.get(voice_config.get_speaker_language(speaker), 1))
                for speaker in voice_config.speakers
            ]
        )
        self._window_frames = None
        if training_config.windows:
            self._window_frames = self.max_chunk_steps * self._frames_per_step

    def plan_epoch(
        self, examples: ExampleStore, random: np.random.Generator, *, is_training: bool = False
    ) -> list[np.ndarray]:
        """Return the rows of each batch.

        An utterance occurs once for each window that it holds. If `is_training`, that count is
        multiplied by the `repeats` of its speaker.
        """
        rows = np.arange(len(examples))
        if is_training:
            rows = rows.repeat(self._repeat_counts[examples.speaker_indices])
        if self._window_frames:
            window_counts = np.rint(examples.frame_counts[rows] / self._window_frames)
            rows = rows.repeat(np.maximum(window_counts, 1).astype(int))
        frame_counts = self.get_frame_counts(examples, rows)
        return [rows[batch] for batch in bucket_by_length(frame_counts, self._batch_size, random)]

    def get_frame_counts(self, examples: ExampleStore, rows: np.ndarray) -> np.ndarray:
        """Return how many frames a batch takes from each of `rows`."""
        return examples.frame_counts[rows].clip(max=self._window_frames)

    def plan_chunks(self, examples: ExampleStore, rows: np.ndarray) -> list[slice]:
        """Return the steps of each update on the batch of `rows`."""
        step_count = -(-int(self.get_frame_counts(examples, rows).max()) // self._frames_per_step)
        multiple = -(-self.max_chunk_steps // _CHUNK_LENGTH_COUNT)
        return split_into_chunks(
            step_count, self.max_chunk_steps, multiple if self._use_fixed_shapes else None
        )

    def load_batch(
        self, examples: ExampleStore, rows: np.ndarray, generator: torch.Generator | None = None
    ) -> LoadedBatch:
        """Load this rank's part of `rows`, and draw any windows from `generator`.

        A rank without any row gets padding, so that it still takes part in every update.
        """
        group, chunk_slices = self._group, self.plan_chunks(examples, rows)
        local_examples = [
            self._crop_window(examples[row], generator) for row in rows[group.rank :: group.size]
        ]
        batch_size = max(len(local_examples), 1)
        token_count = max((len(example.tokens) for example in local_examples), default=1)
        token_multiple = 1
        if self._use_fixed_shapes:
            batch_size = max(-(-self._batch_size // group.size), batch_size)
            token_multiple = _TOKEN_MULTIPLE
        shape = BatchShape(
            batch_size=batch_size,
            token_count=round_up(token_count, token_multiple),
            mark_count=(local_examples[0] if local_examples else examples[0]).tokens.shape[1] - 1,
            step_count=chunk_slices[-1].stop,
            frames_per_step=self._frames_per_step,
        )
        batch = collate_examples(local_examples, shape, self._voice_config)
        frame_counts, chunks = self.get_frame_counts(examples, rows), []
        for steps in chunk_slices:
            start, stop = steps.start * self._frames_per_step, steps.stop * self._frames_per_step
            frame_count = float((frame_counts.clip(start, stop) - start).sum())
            chunk = batch.slice_steps(steps)
            if self._is_aligned:
                chunk = chunk.crop_distant_tokens(token_multiple)
            tensors = torch.tensor(frame_count), torch.tensor(start == 0), *chunk
            chunks.append(pin_tensors(tensors, group.device))
        return chunks

    def prefetch_batches(
        self, examples: ExampleStore, seeded_batches: Iterable[tuple[np.ndarray, int]]
    ) -> Iterator[LoadedBatch]:
        """Yield the batch of each pair of rows and seed, loaded in the background.

        Before each, PyTorch's generators are set as if it had just been loaded under its seed.
        """

        def load_seeded(key: tuple[np.ndarray, int]) -> tuple[LoadedBatch, torch.Generator]:
            rows, seed = key
            generator = torch.Generator().manual_seed(seed)
            return self.load_batch(examples, rows, generator), generator

        for batch, generator in prefetch_results(load_seeded, seeded_batches, self._group.device):
            torch.set_rng_state(generator.get_state())
            if self._group.device.type == "cuda":
                torch.cuda.manual_seed(generator.initial_seed())
            yield batch

    def _crop_window(
        self, example: TrainingExample, generator: torch.Generator | None
    ) -> TrainingExample:
        """Draw a window that may overhang an end and clamp it, so that ends are seen enough."""
        length = self._window_frames
        if not length or (max_start := len(example.frames) - length) <= 0:
            return example
        start = int(torch.randint(-length // 2, max_start + length // 2, (), generator=generator))
        return example.crop_window(min(max(start, 0), max_start), length, self._voice_config.hop_ms)
