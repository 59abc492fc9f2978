from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from voiceloop import Voice, VoiceLoopError
from voiceloop.commands.app import run_command_line
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.speaker_selection import select_speakers

DIRECTORY = Path(__file__).parent
PHONES = ["h", "ə", "l", "oʊ"]


@pytest.mark.slow
def test_bundled_speaker_is_small_and_speaks_as_before(voice, path):
    run_command_line(["export", "speakers", "--speaker", "slt", "bdl", "-o", str(path)])
    small = Voice.load(path)
    assert path.stat().st_size < 12e6
    assert (small.speakers, small.notice) == (["slt", "bdl"], voice.notice)
    assert np.array_equal(small.speak("Hello.").samples, voice.speak("Hello.", "slt").samples)


@pytest.mark.parametrize("keep_training_weights", [True, False])
@pytest.mark.parametrize("speakers", [["anna"], ["slt"], ["anna", "bdl"]])
@pytest.mark.parametrize("name", ["format1/fitted.vloop", "format3"])
def test_selected_speakers_speak_as_before(name, speakers, keep_training_weights, path):
    original = VoiceFile.read(DIRECTORY / name)
    select_speakers(original, speakers, keep_training_weights=keep_training_weights).write(path)
    selected = VoiceFile.read(path)
    for speaker in speakers:
        actual, expected = (
            Voice(voice_file).synthesize_phones(PHONES, speaker).samples
            for voice_file in (selected, original)
        )
        assert np.array_equal(actual, expected)
    if "anna" not in speakers:
        assert not any(key.startswith("adaptation.") for key in selected.weights)


def test_languages_follow_their_speakers(tiny_voice):
    config = replace(tiny_voice.config, speaker_languages=["en-us", "de"])
    assert select_speakers(replace(tiny_voice, config=config), ["slt"]).config.languages == ["de"]


def test_changed_matrix_overrides_its_stored_codes(path):
    small = select_speakers(
        VoiceFile.read(DIRECTORY / "format3"), ["anna"], keep_training_weights=False
    )
    codes_name = next(name for name in small.weights if name.endswith(".row_codes"))
    matrix_name = codes_name.replace("row_codes", "weight")
    changed = replace(small, weights=small.weights | {matrix_name: small.weights[matrix_name] + 1})
    changed.write(path)
    assert np.array_equal(VoiceFile.read(path).weights[matrix_name], changed.weights[matrix_name])
    before, after = (Voice(each).synthesize_phones(PHONES).frames for each in (small, changed))
    assert not np.array_equal(before, after)
    assert not any("codes" in name for name in small.get_module_weights("network"))


def test_tables_may_grow_without_new_graphs():
    original = VoiceFile.read(DIRECTORY / "format2")
    alone = select_speakers(original, original.config.speakers[:1])
    table = alone.weights["network.phones.weight"]
    grown = replace(
        alone,
        config=replace(alone.config, phones=[*alone.config.phones, "ʀ"]),
        weights=alone.weights | {"network.phones.weight": np.vstack([table, table[3]])},
    )
    expected = Voice(alone).synthesize_phones([alone.config.phones[3]]).samples
    assert np.array_equal(Voice(grown).synthesize_phones(["ʀ"]).samples, expected)


@pytest.mark.parametrize(("speakers", "cause"), [([], "is empty"), (["x"], "no speaker 'x'")])
def test_invalid_selection_is_refused(tiny_voice, speakers, cause):
    with pytest.raises(VoiceLoopError, match=cause):
        select_speakers(tiny_voice, speakers)
