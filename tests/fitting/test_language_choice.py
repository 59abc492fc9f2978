import logging
from pathlib import Path

import numpy as np
import pytest
import soundfile

from voiceloop.audio.recording import read_recording
from voiceloop.corpora.folder.reader import read_corpus_directory
from voiceloop.corpora.source_recordings import DirectoryScan, SourceRecording
from voiceloop.data.records import CorpusManifest, Utterance
from voiceloop.fitting.accent import detect_english_accent
from voiceloop.fitting.language_choice import choose_language
from voiceloop.pipeline.config import parse_config

GERMAN = "Wir sind am ersten Mai mit dem Zug zu unserer Schwester gefahren."
POLISH = "Wczoraj wieczorem poszliśmy z przyjaciółmi do kina na nowy film."


def choose_code(manifest, requested=None, base_language="en-us"):
    config = parse_config({"corpus": "folder", "base": "bundled", "language": base_language})
    return choose_language(config, manifest, requested).language


def build_manifest(text):
    return CorpusManifest([Utterance("a", "anna", text, Path("a.wav"))] * 6, [])


@pytest.mark.parametrize(
    ("text", "requested", "base_language", "expected"),
    [
        (GERMAN, None, "en-us", "de"),
        (POLISH, None, "en-us", "pl"),
        ("Hello.", None, "en-gb", "en-gb"),
        ("We took the train to see our sister in May.", None, "de", "en-us"),
        ("Hello.", "pt_BR", "en-us", "pt-br"),
        ("Hello.", "en", "en-gb", "en-gb"),
    ],
)
def test_language_is_requested_or_that_of_transcripts(text, requested, base_language, expected):
    assert choose_code(build_manifest(text), requested, base_language) == expected


def test_detected_language_is_reported(caplog):
    with caplog.at_level(logging.INFO, "voiceloop"):
        choose_code(build_manifest(GERMAN))
    assert "German (de), detected from the transcripts" in caplog.text


@pytest.mark.slow
def test_untranscribed_speech_gives_language(voice, sentences, tmp_path):
    voice.speak(" ".join(sentences[:4])).save(tmp_path / "speech.wav")
    soundfile.write(tmp_path / "silence.wav", np.zeros(16_000), 16_000)
    for name, expected in ("speech.wav", "en-us"), ("silence.wav", "de"):
        scan = DirectoryScan([], [], [SourceRecording("a", "anna", tmp_path / name)])
        assert choose_code(scan, base_language="de") == expected


@pytest.mark.slow
@pytest.mark.parametrize(("name", "expected"), [("p239", "en-gb"), ("ljspeech", "en-us")])
def test_accent_of_real_speaker_is_detected(shared_directory, name, expected):
    utterances = read_corpus_directory(shared_directory / "corpora" / name).utterances[:20]
    clips = ((read_recording(item.audio, 16_000).samples, item.text) for item in utterances)
    assert detect_english_accent(clips) == expected


@pytest.mark.slow
def test_accent_needs_audible_rhotic_words(voice):
    def speak_clip(text):
        return (voice.speak(text, sample_rate=16_000).samples * 32767).astype(np.int16), text

    text = "Her father parked the car near the river, and the first bird heard three words."
    noise = np.random.default_rng(0).normal(0, 2000, 80_000).astype(np.int16)
    assert detect_english_accent([speak_clip(text)]) == "en-us"
    assert detect_english_accent([speak_clip("It is a nice day.")]) is None
    assert detect_english_accent([(noise, text)]) is None
