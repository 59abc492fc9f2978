"""The acoustic models that a recipe can name in `model.name`."""

from voiceloop.model.base import AcousticModel
from voiceloop.runtime.registry import Registry
from voiceloop.voicefile.config import DataDimensions
from voiceloop.voicefile.model_config import ModelConfig

ACOUSTIC_MODELS = Registry[type[AcousticModel]](
    "acoustic model", {"loop": "voiceloop.model.network:VoiceLoopModel"}
)


def create_acoustic_model(model_config: ModelConfig, dimensions: DataDimensions) -> AcousticModel:
    """Create the model that `model_config` names, with random weights, for data of `dimensions`."""
    return ACOUSTIC_MODELS[model_config.name](model_config, dimensions)
