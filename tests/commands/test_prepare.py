import shutil
import subprocess
import zipfile
from pathlib import Path

import jiwer
import numpy as np
import pytest
import soundfile

from voiceloop.audio.writers import open_audio_writer
from voiceloop.commands.app import run_command_line
from voiceloop.corpora.folder.reader import read_corpus_directory
from voiceloop.corpora.folder.scan import open_recordings
from voiceloop.corpora.transcripts import normalize_for_comparison
from voiceloop.prepare.preparation import prepare_pending_recordings
from voiceloop.runtime.errors import VoiceLoopError

SCRIPTS = Path(__file__).parents[1] / "prepare/scripts"
LINES = [
    "The old house stood at the end of a long and narrow road.",
    "Nobody had lived there for many years, or so we were told.",
    "This line is in the script, but it is never read aloud.",
    "One morning in the spring we saw smoke above the trees.",
]
SPOKEN_LINES = [LINES[0], LINES[1], LINES[1], LINES[3]]
QUESTION = "And what did you think when you first saw the place?"
SAMPLE_RATE = 16_000
LOAD_WHISPER = "voiceloop.prepare.transcription.load_whisper"


def run_prepare(output_directory, *arguments):
    run_command_line(["prepare", *map(str, arguments), "-o", str(output_directory)])


def read_texts(directory):
    manifest = read_corpus_directory(directory)
    assert not manifest.rejects
    return [clip.text for clip in manifest.utterances]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, voice):
    """Prepare a memo with a tune, an interviewer and a repeated sentence."""
    root = tmp_path_factory.mktemp("prepare")
    (root / "in").mkdir()
    time = np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE
    tune = np.sin(2 * np.pi * 220 * 2 ** (time * 4 // 1 / 12) * time) / 8
    with open_audio_writer(root / "in/memo.m4a", SAMPLE_RATE) as write:
        write(tune.astype(np.float32))
        for text, speaker in [(QUESTION, "bdl"), *((text, "slt") for text in SPOKEN_LINES)]:
            write(np.zeros(SAMPLE_RATE * 5 // 4, np.float32))
            write(voice.speak(text, speaker, sample_rate=SAMPLE_RATE).samples)
    run_prepare(root / "out", root / "in/memo.m4a", "--language", "en-us")
    return root


@pytest.fixture
def rerun_prepare(first_run, tmp_path, monkeypatch):
    """Return a function that reruns on a copy of the first run, with Whisper unavailable."""
    shutil.copytree(first_run, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(LOAD_WHISPER, None)
    return lambda *scripts, name="memo.m4a": run_prepare(
        tmp_path / "out", tmp_path / "in" / name, *scripts, "--language", "en-us"
    )


@pytest.fixture
def labelled_recording(tmp_path):
    (directory := tmp_path / "in").mkdir()
    tone = np.sin(np.arange(5 * SAMPLE_RATE) / 12) / 2
    soundfile.write(directory / "memo.wav", tone, SAMPLE_RATE)
    (directory / "memo.txt").write_text("0.5\t1.5\tOne.\n2.0\t4.0\tTwo.\n")
    return directory / "memo.wav"


@pytest.mark.slow
def test_only_main_speaker_is_transcribed(first_run):
    texts = read_texts(first_run / "out")
    assert len(texts) == 4 and jiwer.cer(SPOKEN_LINES, texts) < 0.08
    assert "another voice" in (first_run / "out/left-out.log").read_text()
    assert [path.name for path in (first_run / "in").iterdir()] == ["memo.m4a"]
    assert soundfile.info(next((first_run / "out").glob("*.wav"))).samplerate == SAMPLE_RATE


@pytest.mark.slow
def test_script_supplies_text(rerun_prepare, tmp_path):
    (tmp_path / "book.md").write_text("# A house\n\n" + " ".join(LINES))
    rerun_prepare(tmp_path / "book.md")
    assert read_texts(tmp_path / "out") == SPOKEN_LINES


@pytest.mark.slow
@pytest.mark.parametrize("change", ["none", "script", "rename"])
def test_corrections_and_deletions_persist(rerun_prepare, tmp_path, change):
    first, second, *_ = sorted((tmp_path / "out").glob("*.txt"))
    first.write_text("Corrected.")
    second.unlink()
    second.with_suffix(".wav").unlink()
    if change == "script":
        (tmp_path / "in/memo.txt").write_text("\n".join(LINES))
    name = "story.m4a" if change == "rename" else "memo.m4a"
    (tmp_path / "in/memo.m4a").rename(tmp_path / "in" / name)
    rerun_prepare(name=name)
    texts = read_texts(tmp_path / "out")
    assert len(texts) == 3 and texts[0] == "Corrected."


@pytest.mark.slow
def test_interrupted_first_run_resumes(rerun_prepare, tmp_path, monkeypatch):
    for path in [*(tmp_path / "out").glob("memo*"), *(tmp_path / "out").glob(".prepare/*.json")]:
        path.unlink()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(soundfile, "write", lambda *_, **__: exit(1))
        rerun_prepare()
    rerun_prepare()
    assert len(read_texts(tmp_path / "out")) == 4


@pytest.mark.slow
def test_fit_verifies_language_of_memo(first_run, tmp_path):
    for path in first_run.glob("out/.prepare/*.npy"):
        (tmp_path / ".prepare").mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / ".prepare")
    with open_recordings([first_run / "in/memo.m4a"]) as scan:
        with pytest.raises(VoiceLoopError, match="language en-us, but the voice speaks de"):
            prepare_pending_recordings(scan, "de", tmp_path)
        clips = prepare_pending_recordings(scan, "en-us", tmp_path).utterances
    assert [clip.text for clip in clips] == read_texts(first_run / "out")


@pytest.mark.slow
def test_captions_keep_every_clip_of_real_memo(shared_directory, tmp_path):
    sentences = (SCRIPTS / "control-script.txt").read_text().splitlines()
    for script_path in sorted(SCRIPTS.iterdir()):
        run_prepare(
            tmp_path, shared_directory / "cases/memo.m4a", script_path, "--language", "en-us"
        )
        actual = list(map(normalize_for_comparison, read_texts(tmp_path)))
        assert actual == list(map(normalize_for_comparison, sentences)), script_path.name


def test_error_names_audio_tracks(shared_directory, tmp_path):
    with pytest.raises(SystemExit, match=r"1 \(Desktop\) and 2 \(Mic\).*\.track2\.mkv"):
        run_prepare(tmp_path, shared_directory / "cases/tracks-first-other-voice.mkv")


def test_warning_names_audio_tracks_among_usable_files(
    shared_directory, labelled_recording, tmp_path, capsys
):
    run_prepare(
        tmp_path / "out",
        labelled_recording,
        shared_directory / "cases/tracks-first-other-voice.mkv",
    )
    assert "1 (Desktop) and 2 (Mic)" in capsys.readouterr().err


@pytest.mark.parametrize("output_name", ["in", "in/clips", "."])
def test_output_overlapping_input_is_refused(tmp_path, output_name):
    (tmp_path / "in").mkdir()
    with pytest.raises(SystemExit, match="overlaps the input"):
        run_prepare(tmp_path / output_name, tmp_path / "in")


def test_labels_are_cut_as_marked_without_transcription(labelled_recording, tmp_path):
    run_prepare(tmp_path / "out", labelled_recording)
    clips = read_corpus_directory(tmp_path / "out").utterances
    durations = [(clip.text, soundfile.info(clip.audio).duration) for clip in clips]
    assert durations == [("One.", 1), ("Two.", 2)]


def test_archive_is_accepted_repeatedly(labelled_recording, tmp_path):
    with zipfile.ZipFile(tmp_path / "anna.zip", "w") as archive:
        for path in labelled_recording.parent.iterdir():
            archive.write(path, path.name)
    for _ in range(2):
        run_prepare(tmp_path / "out", tmp_path / "anna.zip")
        assert read_texts(tmp_path / "out") == ["One.", "Two."]


@pytest.mark.parametrize("name", ["project", "project/clips"])
def test_output_is_excluded_from_git(labelled_recording, name, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "project"], check=True)
    run_prepare(tmp_path / name, labelled_recording)
    status = subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path / "project")
    assert read_texts(tmp_path / name) and not status
