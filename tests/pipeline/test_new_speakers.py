from dataclasses import replace

import pytest

from voiceloop.pipeline.new_speakers import compare_languages
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.speaker_selection import select_speakers


@pytest.mark.parametrize(
    ("origin", "language", "expected"),
    [
        ("trained", "en-us", "known"),
        ("trained", "de", "known"),
        ("trained", "en-gb", "new accent"),
        ("trained", "nl", "new language"),
        ("fitted", "de", "new language"),
    ],
)
def test_only_trained_speakers_make_a_language_known(origin, language, expected):
    base = select_speakers(VoiceFile.read(BUNDLED_VOICE_DIRECTORY), ["michael", "slt"])
    base = replace(
        base,
        config=replace(base.config, speaker_languages=["en-us", "de"]),
        inference=replace(base.inference, origins=["trained", origin]),
    )
    extended = replace(
        base.config,
        speakers=["michael", "slt", "anna"],
        speaker_languages=["en-us", "de", language],
    )
    assert compare_languages(base, extended) == expected
