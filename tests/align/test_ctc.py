"""The bundled voice reports when it says each word, which gives the aligner a reference."""

import shutil
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import pytest
import soundfile
from praatio import textgrid

from voiceloop.align import ctc_training
from voiceloop.align.config import AlignerConfig, CtcSettings
from voiceloop.align.corpus_alignment import align_corpus
from voiceloop.align.ctc import CtcAligner
from voiceloop.align.search import search_monotonic_path
from voiceloop.commands.app import run_command_line
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.data.cache import ResultCache
from voiceloop.data.paths import (
    ALIGNMENTS_DIRECTORY,
    CORPUS_DIRECTORY,
    CTC_MODEL_FILE_NAME,
    PHONES_PATH,
)
from voiceloop.text.frontend import phonemize_text

pytestmark = pytest.mark.slow

SETTINGS = CtcSettings(network=AlignerConfig(width=64, steps=200))
MODEL_PATH = ALIGNMENTS_DIRECTORY / CTC_MODEL_FILE_NAME


def align_project(project, settings):
    align_corpus(
        corpus=StoredCorpus(project / CORPUS_DIRECTORY),
        phones_path=project / PHONES_PATH,
        output_directory=project / ALIGNMENTS_DIRECTORY,
        language="en-us",
        settings=settings,
        cache=ResultCache(project / "cache"),
    )


def open_times(project):
    return ShardedArrayStore(project / ALIGNMENTS_DIRECTORY / "times")


@pytest.fixture(scope="module")
def project(tmp_path_factory, voice, sentences, prepare_corpus):
    """Align 80 clips, of which 007 has a wrong transcript, and one with too long a transcript."""
    source_directory, project = tmp_path_factory.mktemp("anna"), tmp_path_factory.mktemp("project")
    for index, text in enumerate(sentences[:80]):
        voice.speak(text).save(source_directory / f"{index:03}.wav")
        (source_directory / f"{index:03}.txt").write_text(sentences[99] if index == 7 else text)
    voice.speak("Hello there.").save(source_directory / "overlong.wav")
    (source_directory / "overlong.txt").write_text(" ".join(sentences[:9]))
    prepare_corpus(source_directory, project)
    align_project(project, SETTINGS)
    return project


def test_word_starts_of_unseen_speech_match_reference(project, voice, sentences):
    aligner = CtcAligner.from_bytes((project / MODEL_PATH).read_bytes())
    errors = []
    for text in sentences[200:210]:
        speech, words = voice.speak(text, sample_rate=16000), phonemize_text(text, "en-us")
        times = aligner.align_phones(speech.samples * 32767, words, search_monotonic_path).times
        starts = times[np.cumsum([0, *(len(word.phones) for word in words[:-1])]), 0]
        errors += list(starts - [word.start for word in speech.words])
    assert np.mean(np.abs(errors) <= 0.05) > 0.8


def test_wrong_transcript_has_highest_loss_and_overlong_one_fails(project):
    losses = pd.read_parquet(project / ALIGNMENTS_DIRECTORY / "scores.parquet").ctc_loss
    assert losses.idxmax().endswith("/007")
    assert np.flatnonzero(open_times(project).lengths == 0).tolist() == [80]
    assert (project / ALIGNMENTS_DIRECTORY / "paths.png").read_bytes().startswith(b"\x89PNG")


def test_dijkstra_search_reuses_model_and_mostly_agrees(project, tmp_path, monkeypatch):
    project_copy = shutil.copytree(project, tmp_path / "copy")
    monkeypatch.delattr(ctc_training, "train_aligner")
    align_project(project_copy, replace(SETTINGS, search="dijkstra"))
    differences = np.vstack(list(open_times(project))) - np.vstack(list(open_times(project_copy)))
    assert 0.8 < np.mean(np.abs(differences) < 0.015) < 1


def test_label_command_prints_phones(project, voice, sentences, tmp_path, capsys):
    missing_path, audio_path = str(tmp_path / "missing.wav"), str(tmp_path / "new.wav")
    voice.speak(sentences[200]).save(audio_path)
    with pytest.raises(SystemExit, match="1"):
        run_command_line(["label", missing_path, audio_path, f"--aligner={project / MODEL_PATH}"])
    stdout, stderr = capsys.readouterr()
    words = phonemize_text(sentences[200], "en-us")
    expected_phones = [phone for word in words for phone in word.unstressed_phones]
    assert SequenceMatcher(None, expected_phones, stdout.split("\t")[1].split()).ratio() > 0.5
    assert f"error: {missing_path} is left out: undecodable" in stderr
    with pytest.raises(SystemExit, match="no trained aligner"):
        run_command_line(["label", audio_path, "--aligner", audio_path])


def test_textgrids_match_audio_and_overwrite_nothing(project, sentences, tmp_path, monkeypatch):
    monkeypatch.chdir(project)
    arguments = ["export", "textgrids", "-o", str(tmp_path / "grids")]
    run_command_line(arguments)
    (path,) = tmp_path.glob("grids/*/003.TextGrid")
    grid = textgrid.openTextgrid(path, False)
    expected_words = [word.text for word in phonemize_text(sentences[3], "en-us")]
    assert [entry.label for entry in grid.getTier("words").entries] == expected_words
    phone_times = [entry[:2] for entry in grid.getTier("phones").entries]
    np.testing.assert_allclose(phone_times, open_times(project)[3])
    duration = soundfile.info(path.with_suffix(".wav")).duration
    assert grid.maxTimestamp == pytest.approx(duration, abs=0.011)
    with pytest.raises(SystemExit, match="exists already"):
        run_command_line(arguments)
