"""Checks that features fit a vocoder and a voice.

These are apart from the registry, so that a change to a vocoder does not redo feature extraction.
"""

from voiceloop.features.registry import FEATURES, create_feature_extractor
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.settings import SettingsError
from voiceloop.vocoders.registry import VOCODERS, get_vocoder_type
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.errors import MalformedVoiceError, make_corrupt_voice_error, require_valid
from voiceloop.voicefile.validation import VARIANCE_WEIGHT_NAME

SHAPES_RESULTS = False


def is_vocoder_compatible(vocoder_name: str, feature_kind: str) -> bool:
    """Return whether the vocoder `vocoder_name` can read frames of `feature_kind`."""
    return VOCODERS[vocoder_name].frame_format == FEATURES[feature_kind].frame_format


def validate_voice_features(voice_file: VoiceFile) -> None:
    """Check the settings, columns and vocoder of `voice_file` against its kind of features."""
    config, kind = voice_file.config, voice_file.config.features.kind
    if kind not in FEATURES:
        raise VoiceLoopError(
            f"{voice_file.source} has the features {kind[:40]!r}: upgrade voiceloop, or import the "
            "module that registers them"
        )
    try:
        extractor = create_feature_extractor(config.features)
        for key, values in ("mean", config.mean), ("deviation", config.deviation):
            require_valid(
                len(values) == extractor.column_count,
                f"config.{key} has {len(values)} numbers, not {extractor.column_count}",
            )
        require_valid(
            extractor.is_parametric or VARIANCE_WEIGHT_NAME not in voice_file.weights,
            f"it has the weight {VARIANCE_WEIGHT_NAME}, but {kind} features have no cepstra",
        )
        require_valid(
            get_vocoder_type(voice_file).frame_format == extractor.frame_format,
            f"the vocoder {voice_file.inference.vocoder} cannot read {kind} features",
        )
    except (MalformedVoiceError, SettingsError) as error:
        raise make_corrupt_voice_error(voice_file.source, error) from error
