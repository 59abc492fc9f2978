"""The files of a Piper voice: the model, its JSON, and the token list of sherpa-onnx."""

import json

from voiceloop.export.piper.graph import PiperGraph
from voiceloop.text import espeak
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.speaker_selection import select_speakers

PIPER_SUFFIXES = ".onnx", ".onnx.json", ".tokens.txt"


def build_piper_files(voice_file: VoiceFile, speaker: str | None, stem: str) -> dict[str, bytes]:
    """Return the contents of `stem`.onnx, `stem`.onnx.json and `stem`.tokens.txt, by name.

    `speaker` is one of `voice_file`'s names, or None for its default speaker.
    """
    speaker = voice_file.inference.speaker if speaker is None else speaker
    selected = select_speakers(voice_file, [speaker], keep_training_weights=False)
    graph, language = PiperGraph(selected), selected.config.language
    symbols, sample_rate = graph.parser.symbols, selected.config.features.sample_rate
    # Hosts select espeak's voice by its file's name, which for `fr-fr` is `fr`.
    espeak_voice = espeak.load_backend(language).voice
    voice_name = espeak_voice.identifier.replace("\\", "/").rpartition("/")[2].lower()
    family, region = (*language.split("-"), "")[:2]
    region = region.upper() if len(region) == 2 else ""
    metadata = {  # sherpa-onnx reads these, and `comment` selects Piper's inputs
        "model_type": "vits",
        "comment": "piper",
        "language": espeak_voice.name,
        "voice": voice_name,
        "has_espeak": "1",
        "n_speakers": "1",
        "sample_rate": str(sample_rate),
        "notice": selected.notice,
    }
    config = {
        "dataset": stem,
        "audio": {"sample_rate": sample_rate, "quality": "medium"},
        "espeak": {"voice": voice_name},
        "language": {
            "code": f"{family}_{region}" if region else family,
            "family": family,
            "region": region,
            "name_native": espeak_voice.name,
            "name_english": espeak_voice.name,
            "country_english": region,
        },
        "inference": {"noise_scale": 0.667, "length_scale": 1.0, "noise_w": 0.8},
        "phoneme_type": "espeak",
        "phoneme_map": {},
        "phoneme_id_map": {symbol: [index] for index, symbol in enumerate(symbols)},
        "num_symbols": len(symbols),
        "num_speakers": 1,
        "speaker_id_map": {},
        "piper_version": "1.0.0",
        "notice": selected.notice,
    }
    tokens = "".join(f"{symbol} {index}\n" for index, symbol in enumerate(symbols))
    contents = (
        graph.serialize_model(metadata),
        json.dumps(config, indent=1).encode(),
        tokens.encode(),
    )
    return {stem + suffix: data for suffix, data in zip(PIPER_SUFFIXES, contents, strict=True)}
