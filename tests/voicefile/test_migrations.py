"""`format1/` holds tiny voices that commit b7bfe87 made, and their audio at that commit.

All but `original` were trained on speech of its bundled voice, which was trained on CMU ARCTIC.
`alone` is `world` with one speaker, for the tests of fitting.
`format2/` holds an untrained voice with a post-net that commit 1aa8b63 made, and its audio.
`format3/` holds an untrained voice with an 8-bit post-net, to which commit 97048a1 fitted `anna`
on ten sentences of the bundled voice, and its audio at that commit.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from voiceloop import Voice
from voiceloop.text.festival_phones import get_festival_phone
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.migrations import migrate_header

FORMAT_1_DIRECTORY = Path(__file__).with_name("format1")
SPEAKERS = {
    "world": ["bdl", "slt"],
    "mel": ["bdl", "slt"],
    "fitted": ["bdl", "slt", "anna"],
    "original": ["0", "1", "2"],
}


@pytest.mark.parametrize("name", SPEAKERS)
@pytest.mark.slow
def test_format_1_audio_is_unchanged_also_after_saving(name, tmp_path):
    VoiceFile.read(FORMAT_1_DIRECTORY / f"{name}.vloop").write(tmp_path / "saved.vloop")
    expected = np.load(FORMAT_1_DIRECTORY / "speech.npz")[name] / 32767
    # Ids 21 and 25, which that commit's table of the original's phones took for l and oʊ.
    phones = ["h", "ə", "k", "ŋ"] if name == "original" else ["h", "ə", "l", "oʊ"]
    for path in FORMAT_1_DIRECTORY / f"{name}.vloop", tmp_path / "saved.vloop":
        voice = Voice.load(path)
        assert (voice.speakers, voice.sample_rate) == (SPEAKERS[name], 16000)
        samples = voice.synthesize_phones(phones).samples
        assert np.linalg.norm(samples - expected) < 0.02 * np.linalg.norm(expected)


def test_format_2_audio_is_unchanged():
    directory = FORMAT_1_DIRECTORY.with_name("format2")
    samples = Voice.load(directory).synthesize_phones(["h", "ə", "l", "oʊ"]).samples
    expected = np.load(directory / "speech.npy")
    assert np.linalg.norm(samples - expected) < 0.001 * np.linalg.norm(expected)


@pytest.mark.parametrize("speaker", ["slt", "anna", "anna=1,slt=1"])
def test_format_3_audio_is_unchanged_also_after_saving(speaker, tmp_path):
    directory = FORMAT_1_DIRECTORY.with_name("format3")
    Voice.load(directory).save(tmp_path / "voice.vloop")
    expected = np.load(directory / "speech.npz")[speaker]
    for path in directory, tmp_path:
        assert VoiceFile.read(path).inference.adaptations == [0, 0, 1]
        samples = Voice.load(path).synthesize_phones(["h", "ə", "l", "oʊ"], speaker).samples
        # An 8-bit product may round differently on another CPU.
        assert np.linalg.norm(samples - expected) < 0.005 * np.linalg.norm(expected)


def test_converted_checkpoint_gets_original_phone_table():
    phones = VoiceFile.read(FORMAT_1_DIRECTORY / "original.vloop").config.phones
    assert len(phones) > 28 and phones == [
        get_festival_phone(phone_id) for phone_id in range(len(phones))
    ]


@pytest.mark.parametrize(
    ("frontend", "stored_phones", "expected_phones"),
    [
        ("festival", "_ h iː l ʒ", "_ h iː l ʒ"),  # by the table that `export loop` wrote
        ("festival", "_ #42 i l z", "_ ʒ #17 l z"),  # by the release's table, which ends at 41
        ("festival", "_ #42 h l ɹ ʒ", "p ʒ h k _ z"),  # the files had no table
        ("espeak", "_ i l ʒ", "_ i l ʒ"),
    ],
)
def test_trained_voice_phones_are_renamed_only_if_wrong(frontend, stored_phones, expected_phones):
    with zipfile.ZipFile(FORMAT_1_DIRECTORY / "world.vloop") as archive:
        header = json.loads(archive.read("voice.json"))
    header["description"] |= {"frontend": frontend, "phones": stored_phones.split()}
    assert migrate_header(header)["config"]["phones"] == expected_phones.split()


@pytest.mark.parametrize(
    ("language", "expected_phones"), [("de", "_ ʁ ɐ pf"), ("en-us", "_ ɾ ɜ pf"), ("sv", "_ ɾ ɜ pf")]
)
def test_format_3_phones_get_names_that_languages_share(language, expected_phones):
    with zipfile.ZipFile(FORMAT_1_DIRECTORY.with_name("format3") / "voice.vloop") as archive:
        header = json.loads(archive.read("voice.json"))
    header["config"] |= {"language": language, "phones": ["_", "ɾ", "ɜ", "pf"]}
    assert migrate_header(header)["config"]["phones"] == expected_phones.split()
