"""Each trainer on synthetic data, for `benchmarks.training` to check and to time."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count, repeat
from pathlib import Path

import numpy as np
import torch
import yaml
from torch import Tensor

from benchmarks import plain
from voiceloop.align.config import AlignerConfig
from voiceloop.align.ctc import MEL_BAND_COUNT
from voiceloop.align.ctc_training import fit_aligner
from voiceloop.dataset.examples import ExampleStore, TrainingExample, write_examples
from voiceloop.model.network import VoiceLoopModel
from voiceloop.text.words import PronouncedWord
from voiceloop.training.config import PhaseConfig, TrainingConfig, VocoderTrainingConfig
from voiceloop.training.devices import CPU
from voiceloop.training.distributed import ProcessGroup
from voiceloop.training.trainer import AcousticTrainer
from voiceloop.training.vocoder import VocoderJob, VocoderTrainer
from voiceloop.training.vocoder_batches import VocoderClip, write_clips
from voiceloop.voicefile.config import FeatureConfig, VoiceConfig
from voiceloop.voicefile.model_config import ModelConfig
from voiceloop.voicefile.world_columns import LOG_F0, VOICING

type StepFunction = Callable[[], object]
type Results = dict[str, Tensor]  # values to compare between two implementations

PAPER_VOICE_CONFIG = VoiceConfig(
    language="en-us",
    features=FeatureConfig.from_sample_rate("world", 16_000, 5),
    phones=["a"] * 44,
    marks=44,
    speakers=["x"] * 22,
    mean=[0.0] * 63,
    deviation=[1.0] * 63,
)
_PARAMS_PATH = Path(__file__).parents[1] / "params.yaml"
_TOKEN_COUNT, _TOKEN_WIDTH = 32, 8
_NOISE = 4
_CHECKED_BATCH_COUNT = 3  # the first is captured, and the others replay its graphs


def _flatten_tensors(tensors: Iterable[Tensor | None]) -> Tensor:
    return torch.cat([tensor.detach().flatten().cpu() for tensor in tensors if tensor is not None])


def _get_gradient_direction(module: torch.nn.Module) -> Tensor:
    gradient = _flatten_tensors(parameter.grad for parameter in module.parameters())
    return gradient / gradient.norm()


class AcousticCase:
    """Phase 1 of a recipe in params.yaml, on one batch of random utterances.

    Args:
        recipe_name: The recipe.
        directory: Where to write the data.
        model_config: Replaces the recipe's model.
        batch_size: Replaces the recipe's batch size.
    """

    def __init__(
        self,
        recipe_name: str,
        directory: Path,
        model_config: ModelConfig | None = None,
        batch_size: int | None = None,
    ) -> None:
        recipe = yaml.safe_load(_PARAMS_PATH.read_bytes())["recipes"][recipe_name]
        self._model_config = model_config or ModelConfig(**recipe["model"])
        training = TrainingConfig(**recipe["training"])
        self._training = replace(training, batch=batch_size or training.batch)
        self._phase = replace(PhaseConfig(**recipe["phase1"]), warmup=0)
        features = replace(PAPER_VOICE_CONFIG.features, hop_ms=recipe["hop_ms"])
        self._voice_config = replace(PAPER_VOICE_CONFIG, features=features)
        self._directory, self._rows = directory, np.arange(self._training.batch)
        self._chunk_frames = self._phase.chunk_ms // features.hop_ms
        self.batch_size = self._training.batch
        self.frames_per_update = self.batch_size * self._chunk_frames
        for chunk_count in 1, 2:
            self._write_examples(chunk_count)

    def _write_examples(self, chunk_count: int) -> None:
        random = np.random.default_rng(0)
        phone_frames = random.normal(size=(44, 63))
        frame_count = chunk_count * self._chunk_frames
        token_indices = np.arange(frame_count) * _TOKEN_COUNT // frame_count
        seconds = chunk_count * self._phase.chunk_ms / 1000
        examples = []
        for row in self._rows:
            tokens = random.integers(44, size=(_TOKEN_COUNT, _TOKEN_WIDTH))
            frames = phone_frames[tokens[token_indices, 0]] + random.normal(size=(frame_count, 63))
            example = TrainingExample(
                speaker_index=int(row) % 22,
                tokens=tokens,
                token_end_seconds=np.linspace(0, seconds, _TOKEN_COUNT + 1)[1:],
                frames=(frames / 2**0.5).astype(np.float32),
            )
            examples.append(example)
        write_examples(self._directory / str(chunk_count), examples)

    def _open_examples(self, chunk_count: int) -> ExampleStore:
        return ExampleStore(self._directory / str(chunk_count), keep_mapped=True)

    def _create_network(self, model_config: ModelConfig) -> VoiceLoopModel:
        torch.manual_seed(0)
        return VoiceLoopModel(model_config, self._voice_config.dimensions)

    def _create_trainer(
        self, group: ProcessGroup, should_compile: bool, *, is_deterministic: bool
    ) -> AcousticTrainer:
        model_config, training = self._model_config, self._training
        if is_deterministic:  # each device has its own random numbers
            model_config, training = replace(model_config, dropout=0), replace(training, jitter=0)
        network = self._create_network(model_config)
        network.should_compile = should_compile
        return AcousticTrainer(
            network,
            voice_config=self._voice_config,
            training_config=training,
            phase_config=self._phase,
            noise=0 if is_deterministic else _NOISE,
            group=group,
        )

    def make_step_function(self, group: ProcessGroup, should_compile: bool = False) -> StepFunction:
        """Return a function that loads a batch and makes one update, as training does."""
        trainer = self._create_trainer(group, should_compile, is_deterministic=False)
        seeded_batches = zip(repeat(self._rows), count())
        batches = trainer.loader.prefetch_batches(self._open_examples(1), seeded_batches)
        return lambda: trainer.train_batch(next(batches), 10**6)

    def compute_results(self, group: ProcessGroup, should_compile: bool = False) -> Results:
        """Make one update, and then train on utterances of two chunks."""
        trainer = self._create_trainer(group, should_compile, is_deterministic=True)
        network, loader = trainer.network, trainer.loader
        initial_weights = _flatten_tensors(network.parameters())
        totals = trainer.train_batch(loader.load_batch(self._open_examples(1), self._rows), 10**6)
        loss = totals[1 + trainer.metric_names.index("train/loss")]
        results = {"loss": loss.cpu(), "gradient": _get_gradient_direction(network)}
        examples = self._open_examples(2)
        seeded_batches = [(self._rows, seed) for seed in range(_CHECKED_BATCH_COUNT)]
        for batch in loader.prefetch_batches(examples, seeded_batches):
            trainer.train_batch(batch, 10**6)
        return results | {
            "weight change": _flatten_tensors(network.parameters()) - initial_weights,
            "validation loss": torch.tensor(trainer.compute_validation_loss(examples)),
        }

    def _load_plain_inputs(self, device: torch.device) -> list[Tensor]:
        store = self._open_examples(1)
        examples = [store[row] for row in range(len(store))]
        phone_ids = torch.tensor(np.array([example.tokens[:, 0] for example in examples]))
        frames = torch.tensor(np.array([example.frames for example in examples]))
        inputs = phone_ids, torch.ones(phone_ids.shape), torch.tensor(store.speaker_indices), frames
        return [tensor.to(device) for tensor in inputs]

    def make_plain_step_function(self, device: torch.device) -> StepFunction:
        """Return a function that makes one update by `benchmarks.plain`, on a loaded batch."""
        network = self._create_network(self._model_config).to(device)
        optimizer = torch.optim.Adam(network.parameters(), self._phase.rate)
        inputs = self._load_plain_inputs(device)
        return lambda: plain.update_weights(
            network, optimizer, plain.compute_loss(network, *inputs, noise=_NOISE)
        )

    def compute_plain_results(self) -> Results:
        """Compute the first update's loss and gradient by `benchmarks.plain`, on the CPU."""
        network = self._create_network(self._model_config)
        loss = plain.compute_loss(network, *self._load_plain_inputs(CPU), noise=0)
        loss.backward()
        return {"loss": loss.detach(), "gradient": _get_gradient_direction(network)}


class VocoderCase:
    """A new vocoder with its discriminators at 24 kHz, on random clips written to `directory`."""

    def __init__(self, directory: Path) -> None:
        random = np.random.default_rng(0)
        frames = random.normal(0, 0.1, (8, 300, 63)).astype(np.float32)
        frames[..., [0, LOG_F0, VOICING, -1]] += np.array([5, 5, 1, -5], np.float32)
        samples = random.normal(0, 1000, (8, 300 * 240)).astype(np.int16)
        write_clips(
            directory,
            (VocoderClip(*arrays) for arrays in zip(samples, frames, frames, strict=True)),
        )
        self._job = VocoderJob(
            clip_directory=directory,
            features=FeatureConfig.from_sample_rate("world", 24_000, 10),
            initial_weights={},
            config=VocoderTrainingConfig(steps=10**6, rate=0.001),
            seed=0,
        )

    def make_step_function(self, group: ProcessGroup) -> StepFunction:
        """Return a function that loads a batch and makes one update, as training does."""
        trainer = VocoderTrainer(self._job, group)
        batches = trainer.prefetch_batches(count())
        return lambda: trainer.train_step(next(batches))

    def compute_results(self, group: ProcessGroup) -> Results:
        """Make a few updates."""
        trainer = VocoderTrainer(self._job, group)
        modules = torch.nn.ModuleList([trainer.network, trainer.discriminators])
        initial_weights = _flatten_tensors(modules.parameters())
        for batch in trainer.prefetch_batches(range(_CHECKED_BATCH_COUNT)):
            distance = trainer.train_step(batch)
        return {
            "loss": distance.cpu(),
            "gradient": _get_gradient_direction(modules),
            "weight change": _flatten_tensors(modules.parameters()) - initial_weights,
        }


def train_ctc_aligner(group: ProcessGroup, step_count: int) -> Results:
    """Train a CTC aligner without dropout for `step_count` batches of random 3-second clips."""
    random = np.random.default_rng(0)
    clips = [
        (
            random.normal(size=(300 + index, MEL_BAND_COUNT)).astype(np.float32),
            [PronouncedWord(text="a", phones=tuple(random.choice(list("aeioustn"), 30).tolist()))],
        )
        for index in range(48)
    ]
    aligner = fit_aligner(clips, AlignerConfig(dropout=0, steps=step_count), group)
    return {"gradient": _get_gradient_direction(aligner)}
