from pathlib import Path
from types import SimpleNamespace

import pytest

from voiceloop.server.catalogue import Voice, VoiceCatalogue
from voiceloop.server.limits import RequestError


def make_stub_voice(language, default, *speakers):
    return SimpleNamespace(
        languages=[language],
        speaker_languages=dict.fromkeys(speakers, language),
        default_speaker=default,
        speakers=list(speakers),
    )


CATALOGUE = VoiceCatalogue(
    {
        "base": make_stub_voice("en-us", "kim", "zoe", "kim", "nova"),
        "fitted": make_stub_voice("en-gb-scotland", "anna", "zoe", "anna"),
        "german": make_stub_voice("de", "uwe", "uwe"),
    }
)


def test_speakers_keep_their_order_after_the_default():
    assert list(CATALOGUE.speakers) == ["kim", "zoe", "nova", "anna", "fitted/zoe", "uwe"]
    assert CATALOGUE.speakers["anna"].language == "en-GB-scotland"
    for name, choice in CATALOGUE.speakers.items():
        assert CATALOGUE.select_speaker(name, CATALOGUE.resolve_models("tts-1")) == choice


@pytest.mark.parametrize(
    ("model", "name", "expected"),
    [
        (None, None, ("base", "kim")),
        ("tts-1", "alloy", ("base", "kim")),
        ("tts-1", "nova", ("base", "nova")),
        ("fitted", "nova", ("fitted", "anna")),
        ("fitted", "zoe", ("fitted", "zoe")),
        ("tts-1", "german", ("german", "uwe")),
        ("tts-1", "zoe=1,anna=2", ("fitted", "zoe=1,anna=2")),
    ],
)
def test_names_select_model_and_speaker(model, name, expected):
    choice = CATALOGUE.select_speaker(name, CATALOGUE.resolve_models(model))
    assert (choice.model, choice.speaker) == expected


def test_speaker_of_another_model_is_rejected():
    with pytest.raises(RequestError, match="choose from uwe"):
        CATALOGUE.select_speaker("kim", ["german"])


@pytest.mark.parametrize(
    ("language", "speaker"),
    [("de_AT", "uwe"), ("en-GB-scotland", "anna"), ("en", "kim"), ("en-AU", "kim"), ("fr", "kim")],
)
def test_language_selects_speaker(language, speaker):
    assert CATALOGUE.select_language_speaker(language).speaker == speaker


def test_equal_file_names_get_distinct_models(monkeypatch):
    monkeypatch.setattr(Voice, "load", lambda path: make_stub_voice("de", "uwe", "uwe"))
    paths = ["a/models/voice.vloop", "b/models", "anna.vloop"]
    assert list(VoiceCatalogue.from_paths(list(map(Path, paths))).voices) == [
        "models",
        "models-2",
        "anna",
    ]
