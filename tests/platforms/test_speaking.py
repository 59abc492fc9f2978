"""A plain install is enough for these."""

import json

import numpy as np
import pytest
import soundfile

from voiceloop.audio.decoder import UnusableAudioError, open_audio

TEXT = "The café opens at 7:15."


def test_phones_match_those_of_training(voice):
    assert ["".join(word.phones) for word in voice.speak("Good morning").words] == [
        "ɡˈʊd",
        "mˈɔːɹnɪŋ",
    ]


@pytest.mark.slow
def test_notepad_file_is_spoken_and_replaces_output(run_command, working_directory, voice):
    (working_directory / "語.txt").write_bytes(f"{TEXT}\r\n".encode("utf-8-sig"))
    (working_directory / "語.wav").write_bytes(b"older")
    result = run_command("synth", "--file", "語.txt", "-o", "語.wav", "--timings", "語.json")
    assert result.returncode == 0, result.stderr
    np.testing.assert_allclose(soundfile.read("語.wav")[0], voice.speak(TEXT).samples, atol=0.01)
    assert "café" in str(json.loads((working_directory / "語.json").read_bytes()))
    assert len(list(working_directory.iterdir())) == 3


@pytest.mark.slow
def test_pipes_carry_text_in_and_binary_audio_out(run_command, voice):
    result = run_command("synth", "--format", "pcm", input=f"{TEXT}\r\n".encode())
    assert result.returncode == 0, result.stderr
    received = np.frombuffer(result.stdout, "<i2") / 32767
    np.testing.assert_allclose(received, voice.speak(TEXT).samples, atol=0.01)


@pytest.mark.slow
def test_redirected_input_is_not_overwritten(run_command, working_directory):
    (input_path := working_directory / "notes.wav").write_bytes(b"Precious")
    with input_path.open("rb") as file:
        assert b"would overwrite" in run_command("synth", "-o", input_path, stdin=file).stderr
    assert input_path.read_bytes() == b"Precious"


@pytest.mark.parametrize("format", ["flac", "mp3", "ogg", "opus", "m4a"])
def test_codec_is_available(format, working_directory, voice):
    (speech := voice.speak(TEXT)).save(path := working_directory / f"語.{format}")
    with open_audio(path) as decoder:
        seconds = sum(block.shape[-1] / sample_rate for block, sample_rate in decoder.iter_blocks())
    assert seconds == pytest.approx(speech.seconds, abs=0.15)


def test_truncated_recording_is_detected_under_non_ascii_name(working_directory, voice):
    (path := working_directory / "語.wav").write_bytes(voice.speak(TEXT).to_bytes()[:20_000])
    with pytest.raises(UnusableAudioError, match="truncated"), open_audio(path) as decoder:
        list(decoder.iter_blocks())
