"""The stage that packages the voice, and synthesizes the held-out sentences with it."""

from dataclasses import replace

import numpy as np

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.evaluation.sample_synthesis import synthesize_split
from voiceloop.evaluation.samples import write_samples
from voiceloop.export.config import VocodeConfig
from voiceloop.export.packaging import package_voice
from voiceloop.pipeline.base_voice import load_base_voice
from voiceloop.pipeline.config import PipelineConfig
from voiceloop.pipeline.workspace import Workspace, start_stage
from voiceloop.runtime.settings import parse_settings
from voiceloop.voicefile.archive import VOICE_FILE_NAME, VoiceFile

# For these, the kind of features and the trained weights decide which vocoder the voice gets.
_IMPLIED_VOCODERS = "auto", "learned", "world", "griffinlim"


def resolve_vocode_settings(config: PipelineConfig) -> tuple[VocodeConfig, str | None]:
    """Validate and return the section `vocode` of `config`, and any plugin's vocoder."""
    base = load_base_voice(config)
    name = base.inference.vocoder if base and config.vocoder == "auto" else config.vocoder
    plugin_vocoder = None if name in _IMPLIED_VOCODERS else name
    return parse_settings(VocodeConfig, config.vocode, "vocode"), plugin_vocoder


def run_vocode(config: PipelineConfig, workspace: Workspace) -> VoiceFile:
    """Write the voice and its samples in `workspace`, by `config`, and return the voice."""
    with start_stage("vocode", "Packaging the voice"):
        vocode_config, plugin_vocoder = resolve_vocode_settings(config)
        corpus, dataset_directory = (
            StoredCorpus(workspace.corpus_directory),
            workspace.dataset_directory,
        )
        with np.load(workspace.vocoder_path) as arrays:
            vocoder_weights = dict(arrays)
        voice = package_voice(
            workspace.get_network_path(2),
            {} if plugin_vocoder else vocoder_weights,
            dataset_directory,
            corpus,
            vocode_config,
            load_base_voice(config),
            continue_base=config.continue_base,
        )
        if plugin_vocoder:
            inference = replace(voice.inference, vocoder=plugin_vocoder)
            voice = replace(voice, inference=inference, weights=voice.weights | vocoder_weights)
        samples = synthesize_split(voice, dataset_directory, vocode_config.split, corpus)
        write_samples(workspace.samples_directory, samples)
        # Written last, so that a failure leaves the previous voice.
        voice.write(workspace.models_directory / VOICE_FILE_NAME)
        return voice
