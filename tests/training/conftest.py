from dataclasses import replace

import numpy as np
import pytest
import torch

from voiceloop.dataset.examples import ExampleStore, TrainingExample, write_examples
from voiceloop.model.registry import create_acoustic_model
from voiceloop.training.config import PhaseConfig, TrainingConfig
from voiceloop.training.devices import CPU
from voiceloop.training.distributed import ProcessGroup
from voiceloop.training.phase import PhaseOutputs, TrainingJob, train_phase
from voiceloop.training.trainer import AcousticTrainer
from voiceloop.voicefile.config import FeatureConfig, VoiceConfig
from voiceloop.voicefile.model_config import ModelConfig


@pytest.fixture(scope="session")
def voice_config():
    return VoiceConfig(
        language="en-us",
        features=FeatureConfig.from_sample_rate("world", 16_000, 10),
        phones=list("_abcd"),
        marks=4,
        speakers=["x", "y"],
        mean=[0.0] * 63,
        deviation=[1.0] * 63,
    )


@pytest.fixture(scope="session")
def write_dataset(voice_config):
    """Return a function that writes utterances in which each phone has its own constant frame."""

    def write_splits(directory, seed=0, scale=1):
        random = np.random.default_rng(seed)
        phone_frames = scale * random.normal(size=(5, 63)).astype(np.float32)
        for split, utterance_count in ("train", 33), ("validation", 1):
            sequences = [
                random.integers(0, 5, random.integers(3, 7)) for _ in range(utterance_count)
            ]
            examples = [
                TrainingExample(
                    speaker_index=index % 2,
                    tokens=np.c_[phone_ids, phone_ids % 4],
                    token_end_seconds=np.arange(1, len(phone_ids) + 1) * 0.04,
                    frames=np.repeat(phone_frames[phone_ids], 4, 0),
                )
                for index, phone_ids in enumerate(sequences)
            ]
            write_examples(directory / split, examples)
        voice_config.write(directory)
        return directory

    return write_splits


@pytest.fixture(scope="session")
def job(tmp_path_factory, write_dataset):
    model_config = ModelConfig(
        embedding=16,
        slots=2,
        gaussians=2,
        attention_hidden=8,
        update_hidden=32,
        output_hidden=32,
        output_width=16,
        limit_norms=False,
        frames_per_step=2,
        aligned=True,
        marks=True,
        context=(1,),
        dropout=0.1,
    )
    return TrainingJob(
        phase_number=1,
        dataset_directory=write_dataset(tmp_path_factory.mktemp("dataset")),
        initial_model=model_config,
        training=TrainingConfig(batch=16, optimizer="muon", clarity=1),
        phase=PhaseConfig(noise_factor=1, chunk_ms=140, rate=0.02, epochs=99, steps=40, decay=0.5),
        noise=1,
        seed=1,
    )


@pytest.fixture(scope="session")
def examples(job):
    return ExampleStore(job.dataset_directory / "train")


@pytest.fixture
def outputs(tmp_path):
    return PhaseOutputs(
        network_path=tmp_path / "network.pt",
        report_directory=tmp_path / "report",
        checkpoint_directory=tmp_path / "checkpoints",
    )


@pytest.fixture
def run_job(outputs):
    """Return a function that trains a job, with changes to its phase, and gives the bytes."""

    def train_job(job, **phase_changes):
        train_phase(replace(job, phase=replace(job.phase, **phase_changes)), outputs)
        return outputs.network_path.read_bytes()

    return train_job


@pytest.fixture
def read_curve(outputs):
    """Return a function that gives rows of the step, the training loss and the validation loss."""
    return lambda: np.loadtxt(outputs.report_directory / "loss.csv", delimiter=",", skiprows=1)


@pytest.fixture
def create_trainer(voice_config):
    """Return a function that makes a job's trainer, with changes to its phase."""

    def create_job_trainer(job, *, device=CPU, capture=None, **phase_changes):
        torch.manual_seed(0)
        return AcousticTrainer(
            create_acoustic_model(job.initial_model, voice_config.dimensions),
            voice_config=voice_config,
            training_config=job.training,
            phase_config=replace(job.phase, **phase_changes),
            noise=job.noise,
            group=ProcessGroup(device=device),
            custom=job.custom,
            capture=capture,
        )

    return create_job_trainer


@pytest.fixture
def train_rows(examples):
    """Return a function that trains on a batch of rows, and gives the totals of the metrics."""
    return lambda trainer, rows: trainer.train_batch(
        trainer.loader.load_batch(examples, np.array(rows)), 1000
    )


@pytest.fixture
def fake_capture():
    """Return a capture for a CPU. Like a graph, it writes each replay into the same tensors."""

    def capture_function(function, /, *, is_stateful=False):
        if is_stateful:
            return function
        results = function()
        return lambda: tuple(old.copy_(new) for old, new in zip(results, function(), strict=True))

    return capture_function
