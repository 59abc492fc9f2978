"""Converting the original release's `bestmodel.pth` to a voice."""

import pickle
import zipfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

from voiceloop.corpora.loop_arrays import (
    HOP_MS,
    NORM_PATH,
    SAMPLE_RATE,
    read_normalization_statistics,
)
from voiceloop.export.onnx_export import export_network
from voiceloop.export.original.legacy_serialization import read_legacy_torch_file
from voiceloop.model.network import VoiceLoopModel
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.festival_phones import get_festival_phone
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.config import DataDimensions, FeatureConfig, InferenceConfig, VoiceConfig
from voiceloop.voicefile.model_config import ModelConfig
from voiceloop.voicefile.world_columns import WORLD_COLUMN_COUNT

_LAYER_NAMES = {
    "encoder.lut_p": "phones",
    "encoder.lut_s": "speakers",
    "decoder.attn.N_a.0": "n_a.first",
    "decoder.attn.N_a.2": "n_a.second",
    "decoder.N_u.0": "n_u.first",
    "decoder.N_u.2": "n_u.second",
    "decoder.N_o.0": "n_o.first",
    "decoder.N_o.2": "n_o.second",
    "decoder.F_u": "f_u",
    "decoder.F_o": "f_o",
    "decoder.output": "output",
}
_POSTFILTER = 1.4
_DESERIALIZATION_ERRORS = (
    *(pickle.UnpicklingError, AttributeError, EOFError, LookupError, MemoryError),
    *(OverflowError, RuntimeError, TypeError, ValueError),
)


def convert_checkpoint(path: Path, data_directory: Path | None = None) -> VoiceFile:
    """Convert the checkpoint at `path`.

    Its `norm.dat` is searched for beside it, then in `data_directory`, then in the directory that
    its `args.pth` names.
    """
    try:
        network = _build_network(convert_state_dict(_load_torch_file(path)))
    except _DESERIALIZATION_ERRORS:
        raise VoiceLoopError(
            f"{path} is damaged, or holds something besides a VoiceLoop model's weights: "
            "name the model directory's bestmodel.pth"
        ) from None
    data_directories = [data_directory] if data_directory else []
    with suppress(OSError, *_DESERIALIZATION_ERRORS):  # optional: the weights give the sizes
        data_directories.append(Path(_load_torch_file(path.with_name("args.pth"))[0].data))
    mean, deviation = read_normalization_statistics(
        path.with_name("norm.dat"), *(directory / NORM_PATH for directory in data_directories)
    ).tolist()
    speakers = list(map(str, range(network.dimensions.speaker_count)))
    config = VoiceConfig(
        language="en-us",
        features=FeatureConfig.from_sample_rate("world", SAMPLE_RATE, HOP_MS),
        phones=list(map(get_festival_phone, range(network.dimensions.phone_count))),
        marks=0,
        speakers=speakers,
        mean=mean,
        deviation=deviation,
        frontend="festival",
    )
    pitch_gains = [1.0] * len(speakers)
    inference = InferenceConfig(speaker="0", postfilter=_POSTFILTER, pitch_gains=pitch_gains)
    return export_network(network, config, inference)


def _load_torch_file(path: Path) -> Any:
    if not zipfile.is_zipfile(path):  # written before PyTorch 1.6
        return read_legacy_torch_file(path.read_bytes())
    with torch.serialization.safe_globals([(SimpleNamespace, "argparse.Namespace")]):
        return torch.load(path, "cpu", weights_only=True)


def convert_state_dict(original_weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Rename `original_weights`, and reorder their buffer from feature-major to slot-major."""
    slot_width = len(original_weights["decoder.N_u.2.bias"])
    weights = {}
    for name, tensor in original_weights.items():
        layer_name, _, parameter_name = name.rpartition(".")
        if name.endswith(".0.weight"):
            tensor = tensor.unflatten(1, (slot_width, -1)).transpose(1, 2).flatten(1)
        weights[f"{_LAYER_NAMES[layer_name]}.{parameter_name}"] = tensor
    return weights


def _build_network(weights: dict[str, Tensor]) -> VoiceLoopModel:
    phone_count, embedding_width = weights["phones.weight"].shape
    model_config = ModelConfig(
        embedding=embedding_width,
        slots=weights["n_u.first.weight"].shape[1] // (embedding_width + WORLD_COLUMN_COUNT),
        gaussians=len(weights["n_a.second.bias"]) // 3,
    )
    dimensions = DataDimensions(
        phone_count=phone_count,
        mark_count=0,
        speaker_count=len(weights["speakers.weight"]),
        column_count=WORLD_COLUMN_COUNT,
        hop_ms=HOP_MS,
    )
    network = VoiceLoopModel(model_config, dimensions)
    network.load_state_dict(weights)
    network.limit_norms()  # the original does this at each lookup
    return network
