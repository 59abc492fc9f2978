"""Checks that a voice's settings agree with each other and with its weights.

Each setting's type and range are in its annotation. `voiceloop.features.compatibility` checks
what depends on the kind of features, and ONNX Runtime the other weights against the graphs.
"""

import numpy as np

from voiceloop.voicefile.config import SPEAKER_DEFAULTS, InferenceConfig, VoiceConfig
from voiceloop.voicefile.errors import require_valid
from voiceloop.voicefile.model_config import ModelConfig
from voiceloop.voicefile.world_columns import CEPSTRUM

ADAPTATION_PREFIX = "adaptation."  # then its number, a dot and the name of the adapted weight
VARIANCE_WEIGHT_NAME = "variance"  # holds each speaker's gains and offsets for cepstra


def validate_voice(
    config: VoiceConfig,
    model: ModelConfig,
    inference: InferenceConfig,
    weights: dict[str, np.ndarray],
) -> None:
    """Raise `MalformedVoiceError` if `config`, `model`, `inference` and `weights` disagree."""
    for key, names in ("phones", config.phones), ("speakers", config.speakers):
        are_distinct = names and all(names) and len(set(names)) == len(names)
        require_valid(are_distinct, f"config.{key} is empty, or has an empty or repeated name")
        table_name, shape = f"network.{key}.weight", (len(names), model.embedding)
        require_valid(
            np.shape(weights.get(table_name, ())) == shape, f"{table_name} lacks the shape {shape}"
        )
    speaker_count = len(config.speakers)
    require_valid(inference.speaker in config.speakers, "inference.speaker is none of the speakers")
    for key in SPEAKER_DEFAULTS:
        value_count, is_optional = len(getattr(inference, key)), key != "pitch_gains"
        require_valid(
            value_count == speaker_count or (is_optional and not value_count),
            f"inference.{key} is not one for each speaker",
        )
    if VARIANCE_WEIGHT_NAME in weights:
        require_valid(
            weights[VARIANCE_WEIGHT_NAME].shape == (speaker_count, 2, CEPSTRUM.stop),
            f"{VARIANCE_WEIGHT_NAME} is not gains and offsets for each speaker's cepstra",
        )
    for name, delta in weights.items():
        if name.startswith(ADAPTATION_PREFIX):
            base_weight = weights.get(name.split(".", 2)[-1], ())
            require_valid(np.shape(base_weight) == delta.shape, f"{name} fits no weight")
