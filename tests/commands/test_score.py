import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from voiceloop.commands.app import run_command_line
from voiceloop.evaluation import mos, speech_recognition, voice_scoring
from voiceloop.synthesis.loop_generator import LoopGenerator
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile

FORMAT1_DIRECTORY = Path(__file__).parents[1] / "voicefile/format1"


@pytest.fixture
def run_score(tmp_path, monkeypatch, capsys):
    """Return a function that gives the exit status, stdout and stderr for options and a text."""
    monkeypatch.chdir(tmp_path)

    def run_command(options, text="Dr. Young paid $24 at the hotel."):
        arguments = ["score", *options.split()]
        if text is not None:
            Path("lines.txt").write_text(text, encoding="utf-8")
            arguments += ["--sentences", "lines.txt"]
        status = 0
        try:
            run_command_line(arguments)
        except SystemExit as system_exit:
            status = system_exit.code
        return status, *capsys.readouterr()

    return run_command


@pytest.fixture(scope="module")
def german_voice_path(tmp_path_factory):
    voice_file = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    path = tmp_path_factory.mktemp("german") / "voice.vloop"
    replace(voice_file, config=replace(voice_file.config, language="de")).write(path)
    return path


@pytest.mark.slow
def test_transcript_is_compared_with_normalized_text(run_score):
    status, stdout, _ = run_score("--max wer=20% unfinished=0 --min mos=3.5 --max mos=5 --json")
    result = json.loads(stdout)
    assert result["sentences"][0]["said"] == "doctor young paid twenty four dollars at the hotel"
    assert status == 0 and result["passed"] and len(result["limits"]) == 4
    assert result["intervals"] == {}


@pytest.mark.slow
def test_wer_has_shared_definition(run_score, monkeypatch):
    transcript = "ten per cent of the cafe is opened"
    monkeypatch.setattr(speech_recognition, "transcribe_audio", lambda *_: transcript)
    _, stdout, _ = run_score("--json", "10% of the café is open.")
    assert json.loads(stdout)["metrics"]["wer"] == pytest.approx(1 / 7)


@pytest.mark.slow
def test_other_speaker_violates_similarity_limit(run_score, voice):
    for speaker in "slt", "bdl":
        Path("people", speaker).mkdir(parents=True)
        speech = voice.speak("This is how I sound when I read a sentence aloud.", speaker)
        speech.save(f"people/{speaker}/a.wav")
    assert run_score("--speaker slt --recordings people --min similarity=0.75")[0] == 0
    status, stdout, stderr = run_score(
        "--speaker slt --recordings people/bdl --min similarity=0.75"
    )
    assert status == 1 and "FAILED" in stdout and "must be at least 0.75" in stderr


@pytest.mark.slow
def test_unfinished_sentence_is_counted(run_score, monkeypatch):
    generate_frames = LoopGenerator.generate_frames

    def generate_unfinished(*arguments):
        return replace(generate_frames(*arguments), is_finished=False)

    monkeypatch.setattr(LoopGenerator, "generate_frames", generate_unfinished)
    status, _, stderr = run_score("--max unfinished=0", "Yes.")
    assert status == 1 and "unfinished is 1" in stderr


@pytest.mark.slow
def test_unintelligible_format1_mel_voice_fails(run_score, tmp_path):
    shutil.copy(FORMAT1_DIRECTORY / "mel.vloop", tmp_path)
    status, stdout, stderr = run_score(
        "--voice mel.vloop --max wer=0.5", "Hello there.\nGood night."
    )
    assert status == 1 and "wer is" in stderr and "should be  hello there" in stdout


@pytest.mark.slow
def test_language_without_recognizer_has_no_wer(run_score):
    status, stdout, _ = run_score("--language jbo --json", "coi ro do")
    assert status == 0 and set(json.loads(stdout)["metrics"]) == {"mos", "unfinished"}


@pytest.mark.slow
def test_german_voice_is_scored_by_whisper(run_score, german_voice_path):
    options = f"--voice {german_voice_path} --whisper base --max cer=60% --json"
    status, stdout, _ = run_score(options, "Guten Morgen, ich habe 2 Kinder und eine Katze.")
    result = json.loads(stdout)
    assert (status, result["language"]) == (0, "de")
    assert "zwei" in result["sentences"][0]["said"] and "wer" in result["metrics"]


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [
        ("--max were=0.1", "Hi.", "did you mean 'wer'"),
        ("--max mcd_db=5", "Hi.", "unknown metric 'mcd_db'"),
        ("--max", "Hi.", "--max"),
        ("--min mos=nan", "Hi.", "not a usable limit"),
        ("--min similarity=0.8", "Hi.", "add --recordings"),
        ("--recordings none", "Hi.", "found no sound in none"),
        ("--recordings lines.txt", "Hi.", "cannot use the recording"),
        ("--speaker slr", "Hi.", "did you mean 'slt'"),
        ("--voice none", "Hi.", "no voice at none"),
        ("", "\n", "no sentences"),
        ("", "Hi.\nHello 你好.", "line 2 of lines.txt"),
        ("--language cmn --max wer=0.1", "你好", "use cer"),
        ("--language jbo --max cer=0.1", "coi", "Whisper lacks it"),
        ("--language zz", "Hi.", "unknown language"),
        ("--language fi", None, "give --sentences"),
    ],
)
def test_bad_input_gets_one_line_before_models_load(options, text, message, run_score, monkeypatch):
    monkeypatch.setattr(mos, "_load_model", None)
    monkeypatch.setattr(speech_recognition, "_load_model", None)
    status, stdout, stderr = run_score(options, text)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1) and message in stderr


def test_crash_has_error_status(run_score, monkeypatch):
    monkeypatch.setattr(voice_scoring, "transcribe_clips", None)
    status, _, stderr = run_score("", "Hi.")
    assert status == 2 and "Traceback" in stderr
