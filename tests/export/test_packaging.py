"""What fitting and continued training keep of their base, through the stage functions."""

from dataclasses import replace

import numpy as np
import pytest

from voiceloop import Voice, fit_voice
from voiceloop.data.records import TRAINING_ONLY_PREFIX
from voiceloop.evaluation.samples import read_samples
from voiceloop.pipeline.config import parse_config
from voiceloop.pipeline.new_speakers import describe_speakers
from voiceloop.pipeline.stages import align, dataset, download, features, phonemize, train, vocode
from voiceloop.pipeline.stages.train_vocoder import run_train_vocoder
from voiceloop.pipeline.workspace import Workspace
from voiceloop.speaker_encoder.encoder import load_speaker_encoder
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.speaker_selection import select_speakers

pytestmark = pytest.mark.slow

TINY_FIT = {"vector_steps": 2, "network_steps": 2, "vocoder_steps": 0}
TEXT = "Go home, the bird is not on that road."


@pytest.fixture(scope="module")
def bundled():
    return VoiceFile.read(BUNDLED_VOICE_DIRECTORY)


@pytest.fixture(scope="module")
def american_path(bundled, tmp_path_factory):
    """Return a voice that has no British speaker, and lacks the vowel of a British "not"."""
    base = select_speakers(bundled, ["bdl", "heart"])
    phones = ["ʘ" if phone == "ɒ" else phone for phone in base.config.phones]
    path = tmp_path_factory.mktemp("american") / "base.vloop"
    replace(base, config=replace(base.config, phones=phones)).write(path)
    return path


@pytest.fixture(scope="module")
def british_path(tiny_corpus, american_path):
    arguments = {"name": "anna", "voice": american_path, "language": "en-gb", "settings": TINY_FIT}
    fit_voice(tiny_corpus / "slt", **arguments).save(path := american_path.with_name("anna.vloop"))
    return path


def test_new_language_adds_phones_that_only_its_speaker_learns(british_path, american_path):
    base, fitted = map(VoiceFile.read, (american_path, british_path))
    old_count = len(base.config.phones)
    assert fitted.config.phones[:old_count] == base.config.phones
    assert "ɒ" in fitted.config.phones[old_count:]
    assert fitted.config.get_speaker_language("anna") == "en-gb"
    assert fitted.weights["adaptation.1.network.phones.weight"][old_count:].any(1).all()
    for language in "en-us", "en-gb":
        before, after = (
            Voice(item).speak(TEXT, "bdl", language=language).samples for item in (base, fitted)
        )
        assert np.array_equal(before, after)


def test_fit_calibrates_rhythm_and_modulation(british_path):
    inference = VoiceFile.read(british_path).inference
    assert (inference.modulations[-1], inference.origins[-1]) == (1, "fitted")
    assert 1 <= inference.rhythms[-1] <= 1.4


@pytest.mark.parametrize("others", [[], ["bdl"]])
def test_fit_under_same_name_replaces_speaker(british_path, tiny_corpus, tmp_path, others):
    base = select_speakers(VoiceFile.read(british_path), ["anna", *others])
    base.write(path := tmp_path / "a.vloop")
    arguments = {"name": "anna", "voice": path, "language": "en-us", "settings": TINY_FIT}
    fit_voice(tiny_corpus / "bdl", **arguments).save(tmp_path / "b.vloop")
    refitted = VoiceFile.read(tmp_path / "b.vloop")
    assert (refitted.config.speakers, refitted.inference.speaker) == ([*others, "anna"], "anna")
    assert refitted.config.get_speaker_language("anna") == "en-us"
    assert {name.split(".")[1] for name in refitted.weights if "adaptation" in name} == {"2"}
    assert VoiceFile.read(path).config.get_speaker_language("anna") == "en-gb"


def test_continued_base_has_only_its_corpus_speakers(bundled, tiny_corpus, tmp_path):
    source = tmp_path / "source"
    for name, pattern in ("slt", "slt/00?.*"), (f"{TRAINING_ONLY_PREFIX}1", "bdl/01?.*"):
        (source / name).mkdir(parents=True)
        for path in tiny_corpus.glob(pattern):
            path.copy_into(source / name)
    phase = {"steps": 2, "rate": 0.0001}
    recipe = {"training": {"batch": 4}, "phase1": phase, "phase2": phase, "vocoder": {"steps": 0}}
    params = {"corpus": "folder", "source": str(source), "base": "bundled", "recipe": "base"}
    config = parse_config(params | {"recipes": {"base": recipe}})
    config, workspace = replace(config, continue_base=True), Workspace(tmp_path, is_project=False)
    for run_stage in (
        *(download.run_download, phonemize.run_phonemize, align.run_align, features.run_features),
        *(dataset.run_dataset, train.run_train_phase1, train.run_train_phase2, run_train_vocoder),
    ):
        run_stage(config, workspace)
    continued = vocode.run_vocode(config, workspace)
    assert (continued.config.speakers, continued.notice) == (["slt"], bundled.notice)
    assert not continued.inference.is_added_speaker(0)
    for sample in read_samples(workspace.samples_directory):
        audio_ms = 1000 * len(sample.audio["voice"]) / sample.sample_rate
        assert len(sample.frames) * sample.hop_ms / sample.pace == pytest.approx(audio_ms, abs=35)
    descriptions = describe_speakers(workspace, load_speaker_encoder(continued), 192)
    assert continued.model.described_speakers
    assert np.array_equal(continued.weights["network.speakers.weight"], [descriptions["slt"]])
    name = "network.n_u.first.weight"
    change = np.linalg.norm(continued.weights[name] - bundled.weights[name])
    assert 0 < change < 0.05 * np.linalg.norm(bundled.weights[name])
