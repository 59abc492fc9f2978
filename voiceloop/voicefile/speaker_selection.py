"""Reducing a voice to some of its speakers."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.voicefile.adaptations import apply_adaptations
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.errors import MalformedVoiceError, make_corrupt_voice_error
from voiceloop.voicefile.graph_validation import SPEAKER_EMBEDDINGS_NAME, inspect_graph
from voiceloop.voicefile.quantization import round_layer
from voiceloop.voicefile.validation import ADAPTATION_PREFIX, VARIANCE_WEIGHT_NAME

PER_SPEAKER_WEIGHT_NAMES = SPEAKER_EMBEDDINGS_NAME, VARIANCE_WEIGHT_NAME  # a row for each speaker
# Speaking reads no weight or graph of these modules.
TRAINING_MODULE_NAMES = "critics", "speaker_encoder"


def select_speakers(
    voice_file: VoiceFile, speakers: Sequence[str], *, keep_training_weights: bool = True
) -> VoiceFile:
    """Return `voice_file` with `speakers` alone, in that order. Each speaks as before.

    Args:
        voice_file: Its default speaker stays the default if it is kept, or else the first is.
        speakers: At least one name.
        keep_training_weights: If false, the modules that only training and cloning need are
            dropped, and the matrices that speaking rounds to 8 bits are stored rounded.
    """
    config, inference = voice_file.config, voice_file.inference
    speakers = list(dict.fromkeys(speakers))
    if not speakers:
        raise VoiceLoopError("speakers is empty: name at least one speaker to keep")
    for speaker in speakers:
        if speaker not in config.speakers:
            raise VoiceLoopError(
                f"{voice_file.source} has no speaker {speaker!r}: choose from "
                f"{', '.join(config.speakers)}"
            )
    indices = [config.speakers.index(speaker) for speaker in speakers]
    per_speaker_settings = {
        setting.name: [values[index] for index in indices]
        for setting in fields(inference)
        if isinstance(values := getattr(inference, setting.name), list) and values
    }
    default_speaker = inference.speaker if inference.speaker in speakers else speakers[0]
    inference = replace(inference, speaker=default_speaker, **per_speaker_settings)  # type: ignore[arg-type]
    languages = [config.get_speaker_language(speaker) for speaker in speakers]
    config = replace(
        config,
        speakers=speakers,
        language=config.get_speaker_language(default_speaker),
        speaker_languages=languages if config.speaker_languages else [],
    )
    kept_prefixes = tuple(f"{ADAPTATION_PREFIX}{number}." for number in inference.adaptations)
    weights = {
        name: array[indices] if _get_base_name(name) in PER_SPEAKER_WEIGHT_NAMES else array
        for name, array in voice_file.weights.items()
        if not name.startswith(ADAPTATION_PREFIX) or name.startswith(kept_prefixes)
    }
    selected = replace(voice_file, config=config, inference=inference, weights=weights)
    return selected if keep_training_weights else _drop_training_weights(selected)


def _get_base_name(weight_name: str) -> str:
    """Return `weight_name` without any adaptation's prefix."""
    is_delta = weight_name.startswith(ADAPTATION_PREFIX)
    return weight_name.split(".", 2)[-1] if is_delta else weight_name


def _is_for_speaking(name: str) -> bool:
    return _get_base_name(name).partition(".")[0] not in TRAINING_MODULE_NAMES


def _drop_training_weights(voice_file: VoiceFile) -> VoiceFile:
    numbers = set(voice_file.inference.adaptations)
    if len(numbers) == 1:  # all speakers share the adaptation, so it is merged into the weights
        number, origins = numbers.pop(), voice_file.inference.origins
        if number and not origins:  # in format 3, only the adaptation marks a fitted speaker
            origins = ["fitted"] * len(voice_file.config.speakers)
        merged = apply_adaptations(voice_file, ((number, 1.0),)).weights
        voice_file = replace(
            voice_file,
            inference=replace(voice_file.inference, adaptations=[], origins=origins),
            weights={name: array for name, array in merged.items() if name == _get_base_name(name)},
        )
    weights: dict[str, np.ndarray] = {
        name: array for name, array in voice_file.weights.items() if _is_for_speaking(name)
    }
    graphs = {name: graph for name, graph in voice_file.graphs.items() if _is_for_speaking(name)}
    try:
        used_names = {
            name for graph in graphs.values() for name in inspect_graph(graph).weight_shapes
        }
        # A delta is added before rounding, so its matrix keeps full precision.
        exact_names = used_names | {
            _get_base_name(name) for name in weights if name.startswith(ADAPTATION_PREFIX)
        }
        for name in sorted(used_names):
            layer, _, suffix = name.rpartition(".")
            if suffix in ("codes", "row_codes") and f"{layer}.weight" not in exact_names:
                weights |= round_layer(weights, name)
    except (MalformedVoiceError, KeyError, ValueError) as error:
        raise make_corrupt_voice_error(voice_file.source, error) from error
    return replace(voice_file, weights=weights, graphs=graphs)
