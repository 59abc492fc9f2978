from dataclasses import replace

import pytest

from benchmarks.workspace import DvcProject
from voiceloop.corpora.errors import RejectedRecordingsError, TooManyRejectsError
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.corpora.text_splits import SPLIT_NAMES
from voiceloop.dataset.build import DatasetConfig, build_dataset
from voiceloop.dataset.examples import ExampleStore
from voiceloop.dataset.sources import DatasetSources
from voiceloop.dataset.utterances import read_utterances
from voiceloop.pipeline.base_voice import read_base_voice
from voiceloop.pipeline.workspace import Workspace
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.voicefile.config import VoiceConfig

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, voice, sentences):
    """Run the stages up to `dataset` with a base voice, on clips of which one is missing."""
    source = tmp_path_factory.mktemp("anna")
    for index, text in enumerate(sorted(sentences[:80], key=len)[::11]):
        voice.speak(text, "slt", sample_rate=16_000).save(source / f"{index}.wav")
        (source / f"{index}.txt").write_text(text)
    (source / "9.txt").write_text("Its audio is missing.")
    params = {"corpus": "folder", "source": str(source), "base": "bundled"}
    project = DvcProject.create(tmp_path_factory.mktemp("dataset") / "project", params)
    project.run_stages(last="dataset")
    return Workspace(project.directory)


def test_splits_are_disjoint_when_fitting_base_voice(workspace):
    table = read_utterances(workspace.dataset_directory)
    for split in SPLIT_NAMES:
        examples = ExampleStore(workspace.dataset_directory / split)
        keys = [examples[row].key for row in range(len(examples))]
        assert keys and keys == list(table.index[table.split == split])


@pytest.fixture
def sources(workspace):
    return DatasetSources(
        StoredCorpus(workspace.corpus_directory),
        workspace.phones_path,
        workspace.alignments_directory,
        workspace.features_directory,
        "en-us",
    )


def test_mismatched_transcripts_are_named(sources, tmp_path):
    sources.frames = {key: sources.frames[key][::-1] for key in sources.table.index}
    with pytest.raises(RejectedRecordingsError, match="transcripts do not match") as caught:
        build_dataset(sources, tmp_path, DatasetConfig())
    assert {reject.id for reject in caught.value.rejects} == set("012345679")


def test_too_few_sentences_error_names_rejects(sources, tmp_path):
    sources.table.loc[sources.table.index[2:], "words"] = ""
    with pytest.raises(RejectedRecordingsError) as caught:
        build_dataset(sources, tmp_path, DatasetConfig(max_rejected=1))
    assert set("2345679") <= {reject.id for reject in caught.value.rejects}


def test_too_many_rejects_are_named_without_advice_on_params(sources, tmp_path):
    with pytest.raises(TooManyRejectsError, match=r"of 9 recordings.* 9 \(no audio\)") as caught:
        build_dataset(sources, tmp_path, DatasetConfig(max_rejected=0))
    assert (caught.value.rejects[0].id, caught.value.rejects[0].reason) == ("9", "no audio")
    assert "max_rejected" not in str(caught.value)


@pytest.fixture
def base_config():
    return read_base_voice("bundled").config


def test_speaker_of_base_language_adds_no_phone(workspace, base_config):
    config = VoiceConfig.read(workspace.dataset_directory)
    assert config.phones == base_config.phones
    assert config.speakers[:-1] == base_config.speakers
    assert config.get_speaker_language(config.speakers[-1]) == "en-us"


@pytest.mark.parametrize(("language", "expected_phones"), [("en-us", []), ("sw", ["n", "ɪ"])])
def test_only_frequent_phones_of_new_language_are_appended(
    sources, base_config, tmp_path, language, expected_phones
):
    counts = sources.count_phones(sources.table.index)
    missing_phones = {"n", "ɪ", min(counts, key=counts.get)}
    known_phones = [phone for phone in base_config.phones if phone not in missing_phones]
    sources.table["language"] = language
    build_dataset(sources, tmp_path, DatasetConfig(), replace(base_config, phones=known_phones))
    config = VoiceConfig.read(tmp_path)
    assert config.phones == known_phones + expected_phones
    assert (config.language, config.mean) == (base_config.language, base_config.mean)
    assert config.get_speaker_language(config.speakers[-1]) == language
    assert config.get_speaker_language("slt") == "en-us"
    examples = ExampleStore(tmp_path / "train")
    used_ids = {phone_id for row in range(len(examples)) for phone_id in examples[row].tokens[:, 0]}
    assert used_ids >= set(range(len(known_phones), len(config.phones)))


def test_speaker_of_base_keeps_index_only_with_continue_base(sources, base_config, tmp_path):
    sources.table["speaker"] = "slt"
    with pytest.raises(VoiceLoopError, match="'slt' is taken"):
        build_dataset(sources, tmp_path, DatasetConfig(), base_config)
    build_dataset(sources, tmp_path, DatasetConfig(), base_config, continue_base=True)
    assert VoiceConfig.read(tmp_path) == base_config
    speaker_indices = ExampleStore(tmp_path / "train").speaker_indices
    assert set(speaker_indices) == {base_config.speakers.index("slt")}
