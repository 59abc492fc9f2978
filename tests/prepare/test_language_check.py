from pathlib import Path

import pytest

from voiceloop.corpora.source_recordings import DirectoryScan, SourceRecording
from voiceloop.data.records import CorpusManifest, Utterance
from voiceloop.prepare.language_check import check_transcript_language
from voiceloop.runtime.errors import VoiceLoopError

GERMAN = [
    "Das alte Haus stand am Ende einer langen und schmalen Straße.",
    "Seit vielen Jahren hatte dort niemand mehr gewohnt.",
    "Eines Morgens sahen wir Rauch über den Bäumen.",
]


def build_manifest(texts):
    return CorpusManifest([Utterance("a", "anna", text, Path("a.wav")) for text in texts], [])


@pytest.mark.parametrize("texts", [GERMAN, [text.upper() for text in GERMAN] * 200])
def test_german_transcripts_need_german_voice(texts):
    check_transcript_language(build_manifest(texts), "de")
    with pytest.raises(VoiceLoopError, match="language de, but the voice speaks en-us"):
        check_transcript_language(build_manifest(texts), "en-us")


def test_german_script_is_refused(tmp_path):
    (script_path := tmp_path / "a.txt").write_text("\n".join(GERMAN), "utf-8")
    recording = SourceRecording("a", "anna", Path("a.wav"), scripts=(script_path,))
    with pytest.raises(VoiceLoopError, match="language de"):
        check_transcript_language(DirectoryScan([], [], [recording]), "en-gb")


@pytest.mark.parametrize(
    "texts",
    [[], ["1 2 3 42"] * 50, ["Hello."] * 50, ["Hans Müller", "Pierre Dupont", "Maria Garcia"] * 9],
)
def test_unidentifiable_text_is_accepted(texts):
    check_transcript_language(build_manifest(texts), "en-us")


def test_english_with_german_quotation_is_accepted(sentences):
    check_transcript_language(build_manifest([*GERMAN, *sentences[:30]]), "en-us")
