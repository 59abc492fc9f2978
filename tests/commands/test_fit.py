"""The new speaker is the bundled bdl, seven semitones higher."""

import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import soundfile

from benchmarks.clip_metrics import compute_median_semitones
from benchmarks.questions import measure_question_rise_rate
from benchmarks.workspace import REPOSITORY_ROOT
from voiceloop import Voice
from voiceloop.commands.app import run_command_line
from voiceloop.evaluation.speech_recognition import transcribe_audio
from voiceloop.fitting import api
from voiceloop.runtime.git import run_git
from voiceloop.voicefile.archive import VoiceFile

TEXT = "we were away all morning"
CLIP_COUNT = 22  # enough to hold out three
TINY_SETTINGS = {"vector_steps": 2, "network_steps": 2, "vocoder_steps": 1}


@pytest.fixture(scope="module")
def recordings(tmp_path_factory, voice, sentences):
    directory = tmp_path_factory.mktemp("Zoë 1")
    for index, text in enumerate(sentences[300 : 300 + CLIP_COUNT]):
        voice.speak(text, "bdl", pitch=7).save(directory / f"{index}.wav")
        (directory / f"{index}.txt").write_text(text)
    return directory


@pytest.fixture
def few_recordings(recordings, tmp_path):
    ignore = shutil.ignore_patterns("??.*", "[6-9].*")
    return shutil.copytree(recordings, tmp_path / "few", ignore=ignore)


@pytest.fixture
def run_fit(tmp_path, monkeypatch):
    """Return a function that runs the command in `tmp_path`, and gives the path of the voice."""
    monkeypatch.chdir(tmp_path)
    fit_speaker = api.fit_speaker

    def run(*arguments, settings=TINY_SETTINGS):
        monkeypatch.setattr(api, "fit_speaker", partial(fit_speaker, settings=settings))
        run_command_line(["fit", "--name", "anna", "-o", "anna.vloop", *map(str, arguments)])
        return tmp_path / "anna.vloop"

    return run


def list_adapted_modules(path):
    names = VoiceFile.read(path).get_module_weights("adaptation.1")
    return {name.removeprefix("network.").partition(".")[0] for name in names}


def measure_semitones(speech):
    return compute_median_semitones([speech.samples], speech.sample_rate)


@pytest.mark.slow
def test_new_speaker_has_her_pitch_and_old_speakers_are_unchanged(
    run_fit, recordings, voice, tmp_path, capsys
):
    (tmp_path / "anna.html").write_text("precious")
    input_files = sorted(recordings.iterdir())
    settings = {"vector_steps": 30, "network_steps": 50, "network_rate": 0.001, "vocoder_steps": 4}
    path = run_fit(recordings, settings=settings)
    fitted, output = Voice.load(path), capsys.readouterr().out
    assert input_files == sorted(recordings.iterdir())
    assert (fitted.speakers, fitted.default_speaker) == ([*voice.speakers, "anna"], "anna")
    before_db, after_db = map(float, re.findall(r"([\d.]+) dB", output))
    assert after_db < before_db
    assert transcribe_audio(fitted.speak(TEXT).samples, fitted.sample_rate) == TEXT
    expected_semitones = measure_semitones(voice.speak(TEXT, "bdl", pitch=7))
    assert measure_semitones(fitted.speak(TEXT)) == pytest.approx(expected_semitones, abs=1)
    assert fitted.speak(TEXT, "bdl").to_bytes() == voice.speak(TEXT, "bdl").to_bytes()
    assert list_adapted_modules(path) == {"postnet", "vocoder"}
    blend_semitones = measure_semitones(fitted.speak(TEXT, {"anna": 1, "bdl": 1}))
    assert expected_semitones - 6 < blend_semitones < expected_semitones - 1
    assert measure_question_rise_rate(fitted, "anna") >= 0.8
    assert "anna-2.html" in output and (tmp_path / "anna.html").read_text() == "precious"
    assert (tmp_path / "anna-2.html").read_text().count("data:audio/flac") >= 6


@pytest.mark.slow
def test_noisy_archive_leaves_vocoder_unchanged_and_no_private_file_exposed(
    run_fit, few_recordings, tmp_path, tmp_path_factory, monkeypatch, capsys
):
    for path in few_recordings.glob("*.wav"):
        speech, sample_rate = soundfile.read(path)
        noise = np.random.default_rng(0).normal(0, speech.std() / 6, len(speech))
        soundfile.write(path, (speech + noise) / 2, sample_rate)
    shutil.make_archive(tmp_path / "anna", "zip", few_recordings)
    shutil.rmtree(few_recordings)
    run_git(tmp_path, "init")
    (tmp_path / "notes.txt").touch()
    system_directory = tmp_path_factory.mktemp("system")
    monkeypatch.setenv("VOICELOOP_CACHE", str(system_directory))
    monkeypatch.setattr(tempfile, "tempdir", str(system_directory))
    assert list_adapted_modules(run_fit("anna.zip")) == {"postnet"}
    assert " dB" not in capsys.readouterr().out  # two held-out clips support no comparison
    assert run_git(tmp_path, "status", "--porcelain") == "?? notes.txt"
    assert not [*system_directory.rglob("*.wav"), *system_directory.glob("voiceloop-*")]


@pytest.mark.slow
def test_vector_only_moves_pitch_stores_no_adaptation_and_reports_progress(
    recordings, voice, tmp_path
):
    events = []
    fitted = api.fit_voice(
        str(recordings),
        name="anna",
        vector_only=True,
        progress=events.append,
        settings={"vector_steps": 30},
    )
    assert tuple(stage for stage, _ in groupby(event.stage for event in events)) == api.FIT_STAGES
    fitted.save(tmp_path / "anna.vloop")
    assert not any(VoiceFile.read(tmp_path / "anna.vloop").inference.adaptations)
    assert measure_semitones(fitted.speak(TEXT)) > measure_semitones(voice.speak(TEXT, "bdl")) + 3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["world", "mel", "fitted", "alone"])
def test_format_1_voice_can_be_fitted_and_keeps_its_speakers(name, run_fit, few_recordings):
    base_path = Path(__file__).parents[1] / f"voicefile/format1/{name}.vloop"
    base = Voice.load(base_path)
    fitted = Voice.load(run_fit(few_recordings, "--voice", base_path, "--name", "zoë"))
    assert fitted.speakers == [*base.speakers, "zoë"] and fitted.speak(TEXT).seconds > 0.5
    assert fitted.speak(TEXT, "slt").to_bytes() == base.speak(TEXT, "slt").to_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text_indices", "cause"),
    [
        (np.roll(range(CLIP_COUNT), -1), "text of the next one"),
        (range(CLIP_COUNT, 2 * CLIP_COUNT), "its own recording"),
    ],
)
def test_transcripts_that_are_all_wrong_are_refused(
    text_indices, cause, run_fit, recordings, sentences, tmp_path
):
    directory = shutil.copytree(recordings, tmp_path / "wrong")
    for index, text_index in enumerate(text_indices):
        (directory / f"{index}.txt").write_text(sentences[300 + text_index])
    with pytest.raises(SystemExit, match=f"do not match the recordings: .*{cause}"):
        run_fit(directory)
    assert list(tmp_path.iterdir()) == [directory]


@pytest.mark.slow
def test_german_transcripts_are_refused_as_english(run_fit, few_recordings):
    for index, path in enumerate(few_recordings.glob("*.txt")):
        path.write_text(f"Wir sind am {index + 1}. Mai mit dem Zug zu unserer Schwester gefahren.")
    with pytest.raises(SystemExit, match="language de, but the voice speaks en-us"):
        run_fit(few_recordings, "--language", "en-us")


@pytest.mark.slow
def test_too_many_rejects_error_names_files_and_no_param(run_fit, few_recordings):
    for index in range(7):
        (few_recordings / f"broken{index}.wav").write_bytes(b"not audio")
        (few_recordings / f"broken{index}.txt").write_text("Some words.")
    with pytest.raises(SystemExit, match=r"7 of 13 .*broken0") as error:
        run_fit(few_recordings)
    assert "max_rejected" not in str(error.value)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "old.vloop"], "old.vloop exists already"),
        (["-o", "none/a.vloop"], "there is no directory none"),
        (["--name", "slt"], "taken in this voice"),
        ([], "holds the speakers bdl, slt: choose one with --speaker"),
        (["--speaker", "ben"], "unknown speaker 'ben'"),
    ],
)
def test_mistake_is_named_and_changes_no_file(options, message, run_fit, tiny_corpus, tmp_path):
    (tmp_path / "old.vloop").write_text("precious")
    with pytest.raises(SystemExit, match=message):
        run_fit(tiny_corpus, *options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize("output", ["models", "models/voice.vloop", "reports/samples/a.vloop"])
def test_output_that_pipeline_would_replace_is_refused(output, exists, run_fit, tmp_path):
    shutil.copy(REPOSITORY_ROOT / "dvc.yaml", tmp_path)
    if exists:
        (tmp_path / "models").mkdir()
    with pytest.raises(SystemExit, match="the pipeline's next run replaces"):
        run_fit("recordings", "-o", output)


@pytest.mark.slow
def test_plain_install_is_told_which_extra_it_needs(tmp_path):
    code = (
        "import sys; sys.modules.update(torch=None, scipy=None);"
        "from voiceloop.commands.app import run_command_line; run_command_line()"
    )
    command = [sys.executable, "-c", code]
    command += ["fit", tmp_path, "--name", "anna", "-o", tmp_path / "a"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode and result.stderr.count("\n") == 1 and "[fit]" in result.stderr
