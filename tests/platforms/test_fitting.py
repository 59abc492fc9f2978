"""A short fit in two processes. The new speaker is the bundled bdl, seven semitones higher."""

import re
import tempfile
from functools import partial

import pytest
import soundfile

from voiceloop.commands.app import run_command_line
from voiceloop.fitting import api, verdict

SHORT_FIT = {"vector_steps": 12, "network_steps": 6, "network_rate": 0.001, "vocoder_steps": 2}


@pytest.mark.slow
def test_fit_approaches_recordings_and_voice_speaks(
    run_command, working_directory, voice, sentences, monkeypatch, capsys
):
    clips, temporary_directory = working_directory / "clips", working_directory.parent / "temporary"
    for directory in clips, temporary_directory:
        directory.mkdir()
    for index, text in enumerate(sentences[300:310]):
        voice.speak(text, "bdl", pitch=7).save(clips / f"語{index}.wav")
        (clips / f"語{index}.txt").write_bytes(f"{text}\r\n".encode())
    monkeypatch.setenv("VOICELOOP_WORKERS", "2")
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    monkeypatch.setattr(api, "fit_speaker", partial(api.fit_speaker, settings=SHORT_FIT))
    monkeypatch.setattr(verdict, "_MIN_COMPARISON_SAMPLE_COUNT", 1)  # ten clips are enough then
    run_command_line(["fit", "clips", "--name", "Даша", "-o", "語.vloop"])
    assert not list(temporary_directory.glob("voiceloop-*"))
    before_db, after_db = map(float, re.findall(r"([\d.]+) dB", capsys.readouterr().out))
    assert after_db < before_db
    synth = "synth", "--voice", "語.vloop"
    assert run_command(*synth, "--list-speakers").stdout.split()[0].decode() == "Даша"
    assert run_command(*synth, "--text", "Hello.", "-o", "a.wav").returncode == 0
    assert soundfile.read("a.wav")[0].std() > 0.01
