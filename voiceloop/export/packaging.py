"""Assembling trained networks into a finished voice."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.records import TRAINING_ONLY_PREFIX
from voiceloop.dataset.utterances import read_utterances
from voiceloop.export.calibration import calibrate_speakers
from voiceloop.export.config import VocodeConfig
from voiceloop.export.notices import join_notices, split_notice
from voiceloop.export.onnx_export import attach_vocoder, export_network
from voiceloop.model.checkpoint import load_network
from voiceloop.speaker_encoder.encoder import load_speaker_encoder
from voiceloop.text.inventory import PhoneInventory
from voiceloop.voicefile.adaptations import encode_adaptation
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.config import VoiceConfig
from voiceloop.voicefile.graph_validation import PHONE_EMBEDDINGS_NAME, SPEAKER_EMBEDDINGS_NAME
from voiceloop.voicefile.model_config import ModelConfig
from voiceloop.voicefile.speaker_selection import select_speakers

# The fraction of each network's adaptation that is discarded for the noisiest recordings. Denoising
# leaves artifacts that both would learn, and the vocoder learns little else from such recordings.
_NOISE_ADAPTATION_DISCOUNT = {"network": 0.4, "vocoder": 1.0}


def package_voice(
    network_path: Path,
    vocoder_weights: dict[str, np.ndarray],
    dataset_directory: Path,
    corpus: StoredCorpus,
    settings: VocodeConfig,
    base: VoiceFile | None,
    *,
    continue_base: bool = False,
) -> VoiceFile:
    """Export and calibrate a voice, with the licence notices of the weights that it inherits.

    Args:
        network_path: The trained acoustic model.
        vocoder_weights: The result of `train_vocoder_for_network`, or empty for a fixed vocoder.
        dataset_directory: The dataset that the model was trained on.
        corpus: The dataset's recordings.
        settings: The `vocode` section of params.
        base: The voice that training started from, if any.
        continue_base: Whether training changed all of `base`. Its speakers that the dataset lacks
            are then left out, because the network no longer fits their embeddings.
    """
    config, fitted_base = VoiceConfig.read(dataset_directory), None if continue_base else base
    trained_names = set(read_utterances(dataset_directory).speaker)
    offered = [name for name in config.speakers if not name.startswith(TRAINING_ONLY_PREFIX)]
    trained_speakers = [name for name in offered if name in trained_names]
    if settings.speaker is None:
        keeps_default = continue_base and base and base.inference.speaker in trained_speakers
        default = base.inference.speaker if base and keeps_default else trained_speakers[0]
        settings = replace(settings, speaker=default)
    if fitted_base:
        settings = _inherit_settings(settings, fitted_base)
    inference = settings.build_inference_config(config)
    voice = export_network(load_network(network_path), config, inference, base)
    if vocoder_weights:
        weights, vocoder_notice = split_notice(vocoder_weights)
        voice = attach_vocoder(voice, weights)
        # Only the built-in post-net has a known reach. A fit keeps the setting of its base.
        early_start = voice.model.aligned and voice.model.name == ModelConfig().name
        inference = replace(voice.inference, early_start=early_start)
        voice = replace(
            voice, inference=inference, notice=join_notices(voice.notice, vocoder_notice)
        )
    if fitted_base:
        voice = _extend_base_voice(fitted_base, voice, corpus.noisiness)
    voice = replace(voice, notice=join_notices(voice.notice, corpus.notice))
    voice = calibrate_speakers(voice, dataset_directory, settings)
    speakers = offered if fitted_base else trained_speakers
    if speakers != voice.config.speakers:
        voice = select_speakers(voice, speakers)
    if voice.model.described_speakers and not fitted_base:
        return _attach_encoder(voice, base or VoiceFile.read(BUNDLED_VOICE_DIRECTORY))
    return voice


def _attach_encoder(voice: VoiceFile, source: VoiceFile) -> VoiceFile:
    """Give `voice` the speaker encoder of `source`, which described its speakers."""
    weights = voice.weights | load_speaker_encoder(source).get_weights()
    return replace(voice, weights=weights, notice=join_notices(voice.notice, source.notice))


def _inherit_settings(settings: VocodeConfig, base: VoiceFile) -> VocodeConfig:
    """Keep the settings that all speakers of `base` share."""
    return replace(
        settings,
        variance=settings.variance / base.inference.postfilter,
        postfilter=base.inference.postfilter,
        detail=base.inference.detail,
        power=base.inference.power,
        iterations=base.inference.iterations,
    )


def _extend_base_voice(base: VoiceFile, trained: VoiceFile, noisiness: float) -> VoiceFile:
    """Add the new speakers to `base`. Only they use the changes that training made."""
    base_count, inventory = len(base.config.speakers), PhoneInventory(base.config.phones)
    new_embeddings = trained.weights[SPEAKER_EMBEDDINGS_NAME][base_count:]
    embeddings = np.concatenate([base.weights[SPEAKER_EMBEDDINGS_NAME], new_embeddings])
    # For the other speakers, a new phone stays the nearest one that the base has.
    nearest_ids = [inventory.get_phone_id(phone) for phone in trained.config.phones]
    shared_weights = base.weights | {
        SPEAKER_EMBEDDINGS_NAME: embeddings,
        PHONE_EMBEDDINGS_NAME: base.weights[PHONE_EMBEDDINGS_NAME][nearest_ids],
    }
    for name, delta in base.weights.items():
        if name.endswith(f".{PHONE_EMBEDDINGS_NAME}"):  # an earlier fit's
            shared_weights[name] = delta[nearest_ids]
    deltas = {
        name: (array - shared_weights[name]) * (1 - discount * noisiness)
        for module, discount in _NOISE_ADAPTATION_DISCOUNT.items()
        for name, array in trained.weights.items()
        if name.startswith(f"{module}.")
        and name in base.weights
        and name != SPEAKER_EMBEDDINGS_NAME
    }
    adaptation_id = max(base.inference.adaptations, default=0) + 1
    adaptation = encode_adaptation(adaptation_id, deltas)
    inference = replace(
        base.inference, speaker=trained.inference.speaker, vocoder=trained.inference.vocoder
    ).append_speakers(
        len(new_embeddings),
        {"adaptations": adaptation_id if adaptation else 0, "origins": "fitted"},
    )
    weights = trained.weights | shared_weights | adaptation
    return replace(trained, inference=inference, weights=weights)
