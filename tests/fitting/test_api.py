from dataclasses import replace
from pathlib import Path

import pytest

from voiceloop import VoiceLoopError
from voiceloop.fitting.api import check_speaker_name, fit_voice
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("paths", None),
        ("paths", b"memo.m4a"),
        ("paths", ["memo.m4a", 3]),
        ("name", Path("anna")),
        ("voice", 3),
        ("speaker", 19),
        ("language", 7),
        ("vector_only", "no"),
        ("progress", True),
        ("settings", 3),
    ],
)
def test_wrong_type_names_parameter(parameter, value):
    with pytest.raises(TypeError, match=rf"\b{parameter}\b"):
        fit_voice(**{"paths": "memo.m4a", "name": "anna", parameter: value})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"paths": []}, "paths is empty"),
        ({"paths": ""}, "paths is empty"),
        ({"name": " "}, "name ' ' is empty"),
        ({"language": "German"}, "unknown language 'German': for German, use de"),
        ({"settings": {"vector_step": 1}}, "did you mean 'fit.vector_steps'"),
    ],
)
def test_wrong_value_names_parameter(arguments, message):
    with pytest.raises(VoiceLoopError, match=message):
        fit_voice(**{"paths": "memo.m4a", "name": "anna"} | arguments)


def test_speaker_name_is_normalized_and_must_be_new():
    assert check_speaker_name("zoe\N{COMBINING DIAERESIS}") == "zoë"
    with pytest.raises(VoiceLoopError, match="'michael' is taken"):
        check_speaker_name("michael")


def test_name_of_fitted_speaker_is_free(tmp_path):
    voice_file = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    origins = ["fitted" if name == "slt" else "trained" for name in voice_file.config.speakers]
    inference = replace(voice_file.inference, origins=origins)
    replace(voice_file, inference=inference).write(path := tmp_path / "a.vloop")
    assert check_speaker_name("slt", path) == "slt"
    with pytest.raises(VoiceLoopError, match="'bdl' is taken"):
        check_speaker_name("bdl", path)
