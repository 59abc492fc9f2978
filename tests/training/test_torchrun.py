"""Two ranks on gloo, started by the real torchrun."""

import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from voiceloop.model.checkpoint import load_checkpoint
from voiceloop.training.config import TrainingConfig
from voiceloop.training.distributed import ProcessGroup

# Each rank has its own output directory, as it would on another machine. Every job is interrupted
# once and then resumed. One launch runs them all, because starting PyTorch is most of the cost.
SCRIPT = """
import logging, os, pickle, torch
from contextlib import suppress
from pathlib import Path
from voiceloop.training.distributed import ProcessGroup
from voiceloop.training.phase import PhaseOutputs, train_phase
from voiceloop.training.trainer import AcousticTrainer

def train_or_interrupt(trainer, *arguments):
    if trainer.step_count >= last_step:
        raise KeyboardInterrupt
    return train_batch(trainer, *arguments)

def rendezvous_anew(url):
    store, rank, size = next(rendezvous(url))
    yield torch.distributed.PrefixStore(f"{index}/{last_step}", store), rank, size

logging.basicConfig(level=logging.INFO)
ProcessGroup.dtype = torch.float32
train_batch, AcousticTrainer.train_batch = AcousticTrainer.train_batch, train_or_interrupt
rendezvous, torch.distributed.rendezvous = torch.distributed.rendezvous, rendezvous_anew
directory = Path(os.environ["RANK"])
for index, job in enumerate(pickle.loads(Path("jobs").read_bytes())):
    outputs = PhaseOutputs(
        network_path=directory / f"{index}.pt",
        report_directory=directory,
        checkpoint_directory=directory / "checkpoints",
    )
    for last_step in 20, 1000:
        with suppress(KeyboardInterrupt):
            train_phase(job, outputs)
"""


@pytest.mark.slow
def test_two_ranks_give_same_weights_as_one_after_resuming(
    job, run_job, outputs, tmp_path, monkeypatch
):
    """Ranks hold utterances of different numbers of chunks, and with a batch of 2 at times none."""
    job = replace(
        job,
        phase=replace(job.phase, steps=60, rate=0.001, chunk_ms=60),
        initial_model=replace(job.initial_model, dropout=0),
        noise=0,
    )
    jobs = [replace(job, training=TrainingConfig(batch=batch_size)) for batch_size in (2, 16)]
    (tmp_path / "jobs").write_bytes(pickle.dumps(jobs))
    (tmp_path / "train.py").write_text(SCRIPT)
    options = ["--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", "2"]
    command = [sys.executable, "-m", "torch.distributed.run", *options, "train.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0 and result.stderr.count("Resuming phase 1") == 2, result.stderr
    assert not (tmp_path / "1").exists()
    monkeypatch.setattr(ProcessGroup, "dtype", torch.float32)
    for index, job in enumerate(jobs):
        run_job(job)
        paths = tmp_path / f"0/{index}.pt", outputs.network_path
        weights = [load_checkpoint(path)["weights"] for path in paths]
        torch.testing.assert_close(*weights, atol=2e-4, rtol=0)
