import numpy as np
import pandas as pd
import pytest
import soundfile

from voiceloop.corpora.text_splits import assign_splits
from voiceloop.data.records import TRAINING_ONLY_PREFIX
from voiceloop.pipeline.config import parse_config
from voiceloop.pipeline.stages.download import run_download
from voiceloop.pipeline.stages.phonemize import run_phonemize
from voiceloop.pipeline.workspace import Workspace
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.words import deserialize_words

TEXTS = {
    "anna": "Ich möchte heute nicht in die Küche gehen, weil es dort so schlecht riecht. " * 3,
    "ben": "I think that the weather will be rather better there tomorrow than it was today. " * 3,
}


def run_first_stages(directory, languages):
    tone = np.sin(np.arange(16_000) / 10) * np.hanning(16_000)
    for speaker, text in TEXTS.items():
        (speaker_directory := directory / "source" / speaker).mkdir(parents=True)
        soundfile.write(speaker_directory / "1.wav", tone, 16_000)
        (speaker_directory / "1.txt").write_text(text, encoding="utf-8")
    corpora = {"folder": {"languages": languages}}
    params = {"corpus": "folder", "source": str(directory / "source"), "corpora": corpora}
    config, workspace = parse_config(params), Workspace(directory)
    run_download(config, workspace)
    run_phonemize(config, workspace)
    return pd.read_parquet(workspace.phones_path).words


@pytest.mark.slow
def test_each_speaker_is_phonemized_in_their_language(tmp_path):
    phones = {
        key: {phone for word in deserialize_words(words) for phone in word.unstressed_phones}
        for key, words in run_first_stages(tmp_path, {"Anna": "de"}).items()
    }
    assert "ç" in phones["anna/1"] - phones["ben/1"]
    assert "ð" in phones["ben/1"] - phones["anna/1"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("languages", "message"),
    [({"ana": "de"}, "ana"), ({"anna": "de", "ben": "fr"}, "transcripts are in")],
)
def test_unknown_speaker_and_wrong_language_are_refused(tmp_path, languages, message):
    with pytest.raises(VoiceLoopError, match=message):
        run_first_stages(tmp_path, languages)


def test_training_only_speakers_are_never_held_out():
    speakers = ["anna"] * 200 + [f"{TRAINING_ONLY_PREFIX}{index // 4}" for index in range(4000)]
    sentences = [str(index) for index in (*range(200), *range(150, 4150))]
    splits = assign_splits(sentences, speakers)
    assert set(splits[150:]) == {"train"}
    assert (splits.count("test"), splits.count("validation")) == (10, 6)
