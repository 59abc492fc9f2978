"""The public function that clones a voice. It needs no extra."""

import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from voiceloop.cloning.adaptation import SpeakerAdaptation, fit_speaker_adaptation
from voiceloop.cloning.arguments import (
    StrPath,
    parse_input_paths,
    parse_voice_path,
    validate_speaker_name,
)
from voiceloop.cloning.embedding import predict_speaker_embedding
from voiceloop.cloning.probe import OUTPUT_LAYER_NAME, generate_probe_speech
from voiceloop.cloning.speech_selection import read_clean_speech
from voiceloop.features.compatibility import validate_voice_features
from voiceloop.features.registry import create_feature_extractor
from voiceloop.runtime.arguments import check_argument_type
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.speaker_encoder.encoder import load_speaker_encoder
from voiceloop.synthesis.voice import Voice
from voiceloop.text.language_codes import resolve_language
from voiceloop.vocoders.variance import IDENTITY_VARIANCE_TRANSFORM
from voiceloop.voicefile.adaptations import encode_adaptation
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.graph_validation import SPEAKER_EMBEDDINGS_NAME
from voiceloop.voicefile.speaker_selection import select_speakers
from voiceloop.voicefile.validation import VARIANCE_WEIGHT_NAME

logger = logging.getLogger(__name__)

CONSENT_REMINDER = (
    "Clone only your own voice, or that of someone who has given their consent, and tell "
    "listeners that the speech is synthetic."
)

_MODULATION_STRENGTH, _RHYTHM_EXPONENT = 1.0, 1.25  # typical of fitted speakers


def clone_voice(
    paths: StrPath | Iterable[StrPath],
    *,
    name: str,
    voice: StrPath | None = None,
    language: str | None = None,
) -> Voice:
    """Add a speaker to a voice, from 5 seconds or more of their speech, with no transcript.

    Clone only your own voice, or that of someone who has given their consent.

    Args:
        paths: One path or several: recordings, directories or archives.
        name: The name of the new speaker, who becomes the default one. A speaker of that name who
            was fitted or cloned is replaced.
        voice: The path of the voice to start from. The default is the bundled voice.
        language: The speaker's language, such as `de`. None is that of the voice's default speaker.

    Returns:
        The new voice, which keeps every other speaker unchanged.

    Raises:
        TypeError: An argument has the wrong type.
        VoiceLoopError: The name is taken, the voice cannot clone, or there is too little speech.
    """
    input_paths = parse_input_paths(paths)
    check_argument_type("language", language, str | None, "a code such as 'de', or None")
    base = VoiceFile.read(parse_voice_path(voice))
    name = validate_speaker_name(name, base)
    _validate_base(base)
    default_language = base.config.get_speaker_language(base.inference.speaker)
    language = resolve_language(
        default_language if language is None else language,
        [default_language, *base.config.languages],
    )
    features = base.config.features
    speech = read_clean_speech(input_paths, load_speaker_encoder(base), features.sample_rate)
    # Whatever tracker the voice was trained with, the default one needs no extra.
    frames = create_feature_extractor(replace(features, settings={})).extract_frames(speech)
    clone = _append_speaker(base, name, language, predict_speaker_embedding(base, speech, frames))
    speaker_weights = np.eye(len(clone.config.speakers), dtype=np.float32)[-1]
    adaptation = fit_speaker_adaptation(
        clone, generate_probe_speech(clone, speaker_weights), frames
    )
    logger.info("Cloned %s from %.1f s of speech.", name, len(speech) / features.sample_rate)
    logger.info(CONSENT_REMINDER)
    return Voice(_adapt_last_speaker(clone, adaptation))


def _validate_base(base: VoiceFile) -> None:
    validate_voice_features(base)
    has_postnet = f"{OUTPUT_LAYER_NAME}.weight" in base.weights
    if not has_postnet or base.config.features.kind != "world" or base.config.frontend != "espeak":
        raise VoiceLoopError(
            f"{base.source} cannot clone, which needs a post-net, WORLD features and espeak's "
            "phones: start from the bundled voice, or use `voiceloop fit`"
        )


def _append_speaker(base: VoiceFile, name: str, language: str, embedding: np.ndarray) -> VoiceFile:
    """Return `base` with `name` as its last and default speaker, in place of any of that name."""
    config, speakers = base.config, base.config.speakers
    transforms = base.weights.get(
        VARIANCE_WEIGHT_NAME, [IDENTITY_VARIANCE_TRANSFORM] * len(speakers)
    )
    weights = {
        SPEAKER_EMBEDDINGS_NAME: np.vstack([base.weights[SPEAKER_EMBEDDINGS_NAME], embedding]),
        VARIANCE_WEIGHT_NAME: np.array([*transforms, IDENTITY_VARIANCE_TRANSFORM]),
    }
    settings = {
        "origins": "cloned",
        "modulations": _MODULATION_STRENGTH,
        "rhythms": _RHYTHM_EXPONENT,
    }
    # The empty name, which no speaker has, marks the one to be replaced.
    names = ["" if speaker == name else speaker for speaker in speakers] + [name]
    languages = [*map(config.get_speaker_language, speakers), language]
    extended = replace(
        base,
        config=replace(config, speakers=names, speaker_languages=languages),
        inference=replace(base.inference.append_speakers(1, settings), speaker=name),
        weights=base.weights | weights,
    )
    return select_speakers(extended, list(filter(None, names)))


def _adapt_last_speaker(voice_file: VoiceFile, adaptation: SpeakerAdaptation) -> VoiceFile:
    inference = voice_file.inference
    number = max(inference.adaptations) + 1
    transforms = voice_file.weights[VARIANCE_WEIGHT_NAME].copy()
    transforms[-1] = adaptation.variance_transform
    return replace(
        voice_file,
        inference=replace(
            inference,
            adaptations=[*inference.adaptations[:-1], number],
            pitch_gains=[*inference.pitch_gains[:-1], adaptation.pitch_gain],
            pitch_centres=[*inference.pitch_centres[:-1], adaptation.pitch_centre],
        ),
        weights=voice_file.weights
        | {VARIANCE_WEIGHT_NAME: transforms}
        | encode_adaptation(number, adaptation.weight_deltas),
    )
