"""The stage that adapts the vocoder to the recordings and to the network's frames."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.export.vocoder import generate_network_clips, train_vocoder_for_network
from voiceloop.features.compatibility import is_vocoder_compatible
from voiceloop.pipeline.base_voice import load_base_voice
from voiceloop.pipeline.config import PipelineConfig
from voiceloop.pipeline.workspace import Workspace, start_stage
from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error
from voiceloop.runtime.settings import parse_settings
from voiceloop.training.config import VocoderTrainingConfig
from voiceloop.training.vocoder import NamedWeights
from voiceloop.vocoders.registry import VOCODERS
from voiceloop.voicefile.config import VoiceConfig

_FIT_GENERATED_SHARE = 0.8


@dataclass(frozen=True, kw_only=True)
class PluginVocoderTraining:
    """The name of a plugin's vocoder that needs training, and its section of `custom`."""

    name: str
    settings: dict[str, Any]


def resolve_train_vocoder_settings(
    config: PipelineConfig,
) -> tuple[VocoderTrainingConfig | PluginVocoderTraining, int] | None:
    """Validate and return the vocoder's training and seed, or None if it needs no training."""
    recipe, base = config.selected_recipe, load_base_voice(config)
    section = f"recipes.{config.recipe}.vocoder"
    training = parse_settings(VocoderTrainingConfig, recipe.vocoder, section)
    if config.vocoder != "auto" and config.vocoder not in VOCODERS:
        raise make_unknown_name_error("vocoder", config.vocoder, ["auto", *VOCODERS])
    default_name = base.inference.vocoder if base else "world" if recipe.original else "learned"
    name = default_name if config.vocoder == "auto" else config.vocoder
    kind = base.config.features.kind if base else config.features
    is_compatible = is_vocoder_compatible(name, kind)
    # The choice between `learned` and `world` applies only to features that they can read.
    if not is_compatible and name not in ("learned", "world"):
        raise VoiceLoopError(f"vocoder {name} cannot read {kind} features: set vocoder to auto")
    if not is_compatible or not VOCODERS[name].needs_training:
        return None
    if name != "learned":
        if base and base.get_module_weights(f"vocoders.{name}"):
            return None  # retraining would change the base's speakers
        return PluginVocoderTraining(name=name, settings=config.custom.get(name, {})), config.seed
    if config.is_fit:
        training = VocoderTrainingConfig(
            steps=config.fit.vocoder_steps,
            rate=config.fit.vocoder_rate,
            generated=_FIT_GENERATED_SHARE,
        )
    return training, config.seed


def run_train_vocoder(config: PipelineConfig, workspace: Workspace) -> None:
    """Write the vocoder's weights in `workspace`. There are none if it needs no training."""
    with start_stage("train_vocoder", "Starting to train the vocoder"):
        weights, metrics_directory = {}, workspace.create_metrics_directory("vocoder")
        match resolve_train_vocoder_settings(config):
            case PluginVocoderTraining() as plugin_training, seed:
                weights = _train_plugin_vocoder(plugin_training, seed, config, workspace)
            case VocoderTrainingConfig() as training, seed:
                weights = train_vocoder_for_network(
                    workspace.get_network_path(2),
                    workspace.dataset_directory,
                    StoredCorpus(workspace.corpus_directory),
                    training,
                    load_base_voice(config),
                    seed,
                    workspace.cache_directory / "training",
                    metrics_directory,
                )
        np.savez(workspace.vocoder_path, allow_pickle=False, **weights)


def _train_plugin_vocoder(
    training: PluginVocoderTraining, seed: int, config: PipelineConfig, workspace: Workspace
) -> NamedWeights:
    """Call the plugin's `train_weights`, and name its arrays `vocoders.NAME.*`."""
    name, corpus = training.name, StoredCorpus(workspace.corpus_directory)
    train_weights = getattr(VOCODERS[name], "train_weights", None)
    if train_weights is None:
        raise VoiceLoopError(f"vocoder {name} sets needs_training: give it a train_weights method")
    if corpus.has_precomputed_features:
        raise VoiceLoopError(f"vocoder {name} needs a corpus with audio: set vocoder to auto")
    clips = generate_network_clips(
        workspace.get_network_path(2), workspace.dataset_directory, corpus, load_base_voice(config)
    )
    features = VoiceConfig.read(workspace.dataset_directory).features
    weights = train_weights(clips, features, training.settings, seed)
    return {f"vocoders.{name}.{key}": np.asarray(array) for key, array in weights.items()}
