import warnings
from dataclasses import replace

import numpy as np
import pytest

from voiceloop import Document, LanguageWarning, TextBlock, Voice, VoiceLoopError, read_document
from voiceloop.commands.app import run_command_line
from voiceloop.synthesis.speaker_listing import sort_speakers
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile

pytestmark = pytest.mark.filterwarnings("ignore::voiceloop.LanguageWarning")

GERMAN = "Das alte Haus stand am Ende einer langen und schmalen Straße."
ENGLISH = "The old house stood at the end of a long and narrow street."
SPEAKER_LANGUAGES = {"slt": "en-gb", "bdl": "de"}  # the other speakers are American


@pytest.fixture(scope="module")
def mixed_voice():
    voice_file = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    languages = [SPEAKER_LANGUAGES.get(name, "en-us") for name in voice_file.config.speakers]
    return Voice(
        replace(voice_file, config=replace(voice_file.config, speaker_languages=languages))
    )


def plan_languages(voice, text, speaker=None, **options):
    return [item.language for item in voice.plan_utterances(text, speaker, **options) if item.words]


def plan_words(voice, text, speaker=None, **options):
    utterances = voice.plan_utterances(text, speaker, **options)
    return [word for utterance in utterances for word in utterance.words]


def record_warnings(voice, text, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        plan_languages(voice, text, **options)
    return [str(item.message) for item in caught if item.category is LanguageWarning]


@pytest.mark.parametrize(
    ("speaker", "language", "expected"),
    [
        (None, None, "en-us"),
        ("slt", None, "en-gb"),
        ("bdl", None, "de"),
        ("slt=0.3,bdl=0.7", None, "de"),
        ("slt", "en", "en-gb"),
        ("slt", "en_US", "en-us"),
        ("michael", "EN-AU", "en-gb"),
        ("bdl", "en", "en-us"),
        ("michael", "fr", "fr-fr"),
    ],
)
def test_language_is_requested_or_speakers_own(mixed_voice, speaker, language, expected):
    assert plan_languages(mixed_voice, "Taxi 2.", speaker, language=language) == [expected]
    assert mixed_voice.choose_language("Taxi 2.", speaker, language) == expected


def test_language_changes_words_and_phones(mixed_voice):
    (american,), (british,) = (plan_words(mixed_voice, "car", name) for name in ("heart", "slt"))
    assert american.phones[-1] == "ɹ" and british.phones[-1] == "ˈɑː"
    assert plan_words(mixed_voice, "2", "bdl")[0].phones[-2:] == ("v", "ˈaɪ")


@pytest.mark.parametrize("language", ["klingonese", "", 3])
def test_invalid_language_is_refused_at_once(voice, language):
    with pytest.raises(VoiceLoopError, match="language"):
        voice.stream("Hello.", language=language)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Guten Morgen. {GERMAN} Ja.", ["de"] * 3),
        (iter([f"{GERMAN[:9]}", f"{GERMAN[9:]} ", "Ja."]), ["de"] * 2),
        (f"{ENGLISH} {ENGLISH} {GERMAN} Yes.", ["en-us", "en-us", "de", "en-us"]),
        ("Hans Müller met Pierre Dupont.", ["en-us"]),
    ],
    ids=["whole", "streamed", "quotation", "names"],
)
def test_text_in_another_language_is_read_in_it(mixed_voice, text, expected):
    assert plan_languages(mixed_voice, text) == expected


def test_user_is_told_once_of_each_language(mixed_voice):
    (found,) = record_warnings(mixed_voice, f"{GERMAN} {GERMAN}")
    assert "found text in German" in found
    (untrained,) = record_warnings(mixed_voice, "Hej. Hej.", language="sv")
    assert "no speaker of Swedish" in untrained
    assert not record_warnings(mixed_voice, GERMAN, speaker="bdl")
    assert not record_warnings(mixed_voice, GERMAN, language="de")


def test_requested_language_is_kept_with_warning(mixed_voice):
    assert plan_languages(mixed_voice, GERMAN, language="en") == ["en-us"]
    (message,) = record_warnings(mixed_voice, GERMAN, language="en")
    assert "but read it as en-us" in message


def test_detected_language_never_makes_text_an_error(voice):
    text = f"{ENGLISH} 今日はとても良い天気ですね、散歩に行きましょう。 {ENGLISH}"
    with pytest.warns(UserWarning, match="left out"):
        assert plan_languages(voice, text) == ["en-us"] * 2


@pytest.mark.parametrize(
    ("declared", "text", "speaker", "expected"),
    [
        ("de", "Taxi 2.", "michael", "de"),
        ("de", ENGLISH, "michael", "en-us"),
        ("de", "Save as.", "michael", "en-us"),
        ("sv", "I dag.", "michael", "sv"),
        ("en", GERMAN, "michael", "de"),
        ("en-US", "Guten Tag.", "bdl", "de"),
        ("en", ENGLISH, "bdl", "en-us"),
        ("en-US", ENGLISH, "slt", "en-gb"),
        ("en-GB", ENGLISH, "michael", "en-us"),
        ("x-none", "Taxi 2.", "slt", "en-gb"),
    ],
)
def test_declared_language_is_checked_and_keeps_accent(
    mixed_voice, declared, text, speaker, expected
):
    document = Document([TextBlock(text)], language=declared)
    assert plan_languages(mixed_voice, document, speaker) == [expected]
    assert plan_languages(mixed_voice, text, speaker, language_hint=declared) == [expected]
    assert plan_languages(mixed_voice, document, speaker, language="it") == ["it"]


@pytest.mark.parametrize(
    ("attribute", "body", "speaker", "expected"),
    [
        ('xml:lang="en-GB"', "Car.", "michael", ["en-gb"]),
        ('xml:lang="en-US"', "Car.", "slt", ["en-gb"]),
        ('xml:lang="de-DE"', "Taxi 2.", "michael", ["de"]),
        ('xml:lang="en-GB"', GERMAN, "bdl", ["de"]),
        ('xml:lang="zz-ZZ"', "Car.", "slt", ["en-gb"]),
        ("", '<s xml:lang="en-US">Car.</s><s xml:lang="en">Car.</s>', "slt", ["en-us", "en-gb"]),
        ('xml:lang="en-US"', 'A <voice name="bdl">2</voice>', "slt", ["en-gb", "de"]),
        ("", '<voice name="bdl" xml:lang="fr">2</voice>', "slt", ["fr-fr"]),
        ("", '<voice name="slt">Car.</voice>', "michael", ["en-gb"]),
    ],
)
def test_ssml_gives_language(mixed_voice, attribute, body, speaker, expected):
    document = f"<speak {attribute}>{body}</speak>"
    assert plan_languages(mixed_voice, document, speaker, ssml=True) == expected


def test_ssml_changes_language_within_utterance(voice):
    document = '<speak>Say <lang xml:lang="de-AT">ich</lang> now.</speak>'
    (utterance,) = voice.plan_utterances(document, ssml=True)
    assert [word.punctuation for word in utterance.words] == ["", "", "."]
    assert utterance.words[1].unstressed_phones == ["ɪ", "ç"]
    with pytest.raises(VoiceLoopError, match="unknown language 'zz'"):
        plan_words(voice, document.replace("de-AT", "zz"), ssml=True)


def test_say_as_follows_language(voice):
    document = '<speak xml:lang="de"><say-as interpret-as="digits">21</say-as></speak>'
    assert [word.text for word in plan_words(voice, document, ssml=True)] == ["zwei", "eins"]
    with pytest.warns(UserWarning, match="<say-as>"):
        assert plan_languages(voice, document.replace('"de"', '"fi"'), ssml=True) == ["fi"]


def test_voice_tag_switches_language_and_dialogue_only_accent(mixed_voice, tmp_path):
    (path := tmp_path / "a.md").write_text('He said <voice name="bdl">*für* 2,</voice> and 2 left.')
    words = plan_words(mixed_voice, read_document(path))
    assert [word.text for word in words][2::3] == ["für", "two"] and "v" in words[3].phones
    assert plan_languages(mixed_voice, read_document(path)) == ["en-us", "de", "en-us"]
    for name, expected in ("slt", "en-gb"), ("bdl", "en-us"):
        languages = plan_languages(mixed_voice, 'He said, "Go."', dialogue_speaker=name)
        assert languages == ["en-us", expected]


def test_cache_is_keyed_by_language(voice, tmp_path, monkeypatch):
    monkeypatch.setenv("VOICELOOP_SPEECH_CACHE_MB", "10")
    monkeypatch.setenv("VOICELOOP_CACHE", str(tmp_path))
    for language in "en-us", "de":
        cached, fresh = (
            voice.speak("Taxi?", language=language, cache=flag) for flag in (True, False)
        )
        assert np.array_equal(cached.samples, fresh.samples)


def test_named_speakers_are_listed_first():
    speakers = ["p226", "k-a", "k-b", "k-c", "mary-jane", "anna 2", "k-d"]
    assert sort_speakers(speakers, "k-d") == ["k-d", "mary-jane", "anna 2", *speakers[:4]]


def test_command_lists_languages_and_takes_one(mixed_voice, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(Voice, "load", lambda _: mixed_voice)
    run_command_line(["synth", "--list-languages"])
    assert "de\tGerman\tbdl" in capsys.readouterr().out.splitlines()
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    run_command_line(["synth", "--list-speakers"])
    assert ["slt", "en-gb"] in map(str.split, capsys.readouterr().out.splitlines()[:8])
    options = ["-o", f"{tmp_path}/a.wav", "--timings", f"{tmp_path}/a.json"]
    run_command_line(["synth", "--text", "21", "--language", "de", *options])
    assert "twenty" not in (tmp_path / "a.json").read_text()
