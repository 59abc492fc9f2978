"""Saving and loading training checkpoints and trained networks."""

import io
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from voiceloop.model.base import AcousticModel
from voiceloop.model.registry import create_acoustic_model
from voiceloop.runtime.files import write_atomically
from voiceloop.voicefile.config import DataDimensions
from voiceloop.voicefile.model_config import ModelConfig


def save_checkpoint(path: Path, contents: dict[str, Any]) -> None:
    """Write `contents`, which are tensors and plain values, to `path` atomically."""
    # Given a path, torch.save would store the temporary name, and hide a full disk's OSError.
    torch.save(contents, buffer := io.BytesIO())
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(buffer.getbuffer())


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Read what `save_checkpoint` wrote to `path`, onto the CPU."""
    return torch.load(path, map_location="cpu", weights_only=True)


def save_network(path: Path, network: AcousticModel) -> None:
    """Write the configuration and the weights of `network` to `path`."""
    contents = {
        "model_config": asdict(network.model_config),
        "dimensions": asdict(network.dimensions),
        "weights": {name: value.cpu().clone() for name, value in network.state_dict().items()},
    }
    save_checkpoint(path, contents)


def load_network(path: Path) -> AcousticModel:
    """Read the network that `save_network` wrote to `path`."""
    contents = load_checkpoint(path)
    network = create_acoustic_model(
        ModelConfig(**contents["model_config"]), DataDimensions(**contents["dimensions"])
    )
    network.load_state_dict(contents["weights"])
    return network
