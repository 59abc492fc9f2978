import json
import subprocess
import sys
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

from voiceloop import Voice, VoiceLoopError
from voiceloop.voicefile.archive import VoiceFile

NAN = float("nan")


def read_members(voice_file, path):
    voice_file.write(path)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_with_header_value(members, path, keys, value):
    header = json.loads(members["voice.json"])
    reduce(getitem, keys[:-1], header)[keys[-1]] = value
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"voice.json": json.dumps(header)}).items():
            archive.writestr(name, data)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("format", "2", "not a whole number"),
        ("format", 0, ""),
        ("config.features.hop_ms", 0, "hop_ms is 0: expected `int` >= 5"),
        ("config.features.hop_ms", 10.0, "hop_ms is 10.0: expected `int`"),
        ("config.features.sample_rate", 1, "sample_rate is 1, not one of"),
        ("config.features.kind", "mel", "mean has 63 numbers, not 513"),
        ("config.frontend", "x\n" * 999, "frontend is"),
        ("config.mean", [NAN] * 63, "mean is [nan"),
        ("config.mean", [0.0] * 62, "62 numbers, not 63"),
        ("config.deviation", [-1] * 63, "deviation is [-1"),
        ("config.phones", ["_", "a"], "phones.weight lacks the shape"),
        ("config.speakers", ["bdl", "bdl"], "repeated name"),
        ("config.speakers", ["bdl", "slt", "x"], "speakers.weight lacks the shape"),
        ("model.slots", 10**12, "slots is 1000000000000"),
        ("model.aligned", "no", "aligned is 'no': expected `bool`"),
        ("inference.speaker", "nobody", "none of the speakers"),
        ("inference.pitch_gains", [1.0], "one for each speaker"),
        ("inference.iterations", 10**5, "iterations is 100000"),
        ("inference.vocoder", "griffinlim", "cannot read world"),
        ("graphs.step", "graphs/start.onnx", "listed twice"),
        ("model.context", [1.5], "context is [1.5]"),
        ("model.postnet", [0], "postnet is [0]"),
        ("model.dropout", 1, "dropout is 1"),
        ("model.output_width", 0, "output_width is 0"),
        ("inference.postfilter", True, "postfilter is True"),
        ("inference.power", NAN, "power is nan"),
        ("inference.paces", [1.0, 3.0], "paces is [1.0, 3.0]"),
        ("inference.adaptations", [0], "adaptations is not one for each speaker"),
        ("notice", "NOTICE", "NOTICE is missing"),
        ("graphs", {}, "graph start: it is missing"),
        ("model.frames_per_step", 3, "cannot be reshaped"),
    ],
)
def test_invalid_value_is_named(key, value, cause, tiny_voice, path, expect_corrupt):
    write_with_header_value(read_members(tiny_voice, path), path, key.split("."), value)
    with expect_corrupt(cause):
        Voice.load(path).synthesize_phones(["h", "aɪ"])


def iter_key_paths(value, keys=()):
    """Yield the keys of each value in a header, with one item of each list and of `weights`."""
    if isinstance(value, dict | list):
        child_keys = list(value if isinstance(value, dict) else range(len(value)))
        is_homogeneous = isinstance(value, list) or keys == ("weights",)
        for key in child_keys[:1] if is_homogeneous else child_keys:
            yield (*keys, key)
            yield from iter_key_paths(value[key], (*keys, key))


@pytest.mark.parametrize("name", ["world", "mel"])
@pytest.mark.slow
def test_arbitrary_value_is_rejected_or_harmless(name, path):
    members = read_members(VoiceFile.read(Path(__file__).parent / f"format1/{name}.vloop"), path)
    key_paths = iter_key_paths(json.loads(members["voice.json"]))
    selected_paths = [keys for keys in key_paths if name == "world" or "features" in keys]
    invalid_values = None, True, "", "x", 0, -1, 0.5, 10**400, NAN, [], [[]], {}
    error_count = 0
    for keys in selected_paths:
        for value in invalid_values:
            write_with_header_value(members, path, keys, value)
            try:
                samples = Voice.load(path).synthesize_phones(["h"]).samples
            except VoiceLoopError as error:
                assert str(error).isprintable()
                error_count += 1
            else:
                assert np.isfinite(samples).all(), (keys, value)
    assert error_count > 0.7 * len(selected_paths) * len(invalid_values)


def test_unknown_language_is_named(tiny_voice, path):
    write_with_header_value(read_members(tiny_voice, path), path, ["config", "language"], "xx-none")
    with pytest.raises(VoiceLoopError, match="xx-none"):
        Voice.load(path).speak("Hello.")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("settings.bands", 161, "settings.bands is 161"),
        ("settings.window_ms", 65, "settings.window_ms is 65"),
        ("settings.preemphasis", 1, "settings.preemphasis is 1"),
        ("settings.reference_db", NAN, "settings.reference_db is nan"),
        ("settings.floor_db", 0, "settings.floor_db is 0"),
        ("fft_size", 256, "shorter than the window"),
    ],
)
def test_invalid_spectral_setting_is_named(key, value, cause, path, expect_corrupt):
    members = read_members(VoiceFile.read(Path(__file__).parent / "format1/mel.vloop"), path)
    write_with_header_value(members, path, ["config", "features", *key.split(".")], value)
    with expect_corrupt(cause):
        Voice.load(path)


@pytest.mark.slow
def test_voice_loads_without_pipeline_libraries(tiny_voice, path):
    tiny_voice.write(path)
    code = (
        "import sys; sys.modules.update(dict.fromkeys(sys.argv[2:]));"
        "from voiceloop import Voice; print(*Voice.load(sys.argv[1]).speakers)"
    )
    hidden_modules = "onnx", "torch", "pydantic", "librosa", "scipy", "pandas", "pyworld"
    assert (
        subprocess.check_output([sys.executable, "-c", code, path, *hidden_modules]) == b"bdl slt\n"
    )


@pytest.mark.slow
def test_training_reads_dataset_config_without_msgspec(tiny_voice, tmp_path):
    tiny_voice.config.write(tmp_path)
    code = (
        "import pathlib, sys; sys.modules['msgspec'] = None;"
        "from voiceloop.features.registry import create_feature_extractor;"
        "from voiceloop.voicefile import config, model_config;"
        "features = config.VoiceConfig.read(pathlib.Path(sys.argv[1])).features;"
        "print(create_feature_extractor(features).column_count)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path]) == b"63\n"
