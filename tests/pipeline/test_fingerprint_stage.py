import shutil
from pathlib import Path

import pytest
import yaml

from benchmarks.workspace import REPOSITORY_ROOT, DvcProject
from voiceloop import VoiceLoopError
from voiceloop.pipeline.script import read_config
from voiceloop.pipeline.stages.fingerprint import run_fingerprint
from voiceloop.pipeline.template import read_default_params
from voiceloop.pipeline.workspace import Workspace

pytestmark = pytest.mark.slow


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copy(REPOSITORY_ROOT / "dvc.yaml", tmp_path)
    (tmp_path / "params.yaml").write_text("{corpus: folder, source: 19}")
    (tmp_path / "19").mkdir()
    (tmp_path / "19/a.wav").write_bytes(b"Listing decodes no audio.")
    (tmp_path / "19/a.txt").write_text("Some words.")
    monkeypatch.chdir(tmp_path)
    return DvcProject(tmp_path)


def compute_fingerprints():
    run_fingerprint(read_config(Path()), Workspace(Path()))
    return {path.stem: path.read_text() for path in Path("data/fingerprints").iterdir()}


def list_changed_stages(before):
    return {stage for stage, text in compute_fingerprints().items() if text != before[stage]}


def test_transcript_changes_only_fingerprint_of_download(project):
    project.set_params({"vocode.speaker": 19})
    before = compute_fingerprints()
    (project.directory / "19/a.txt").write_text("Other words.")
    assert list_changed_stages(before) == {"download"}
    assert not any(str(project.directory) in text or "a.wav" in text for text in before.values())


@pytest.mark.parametrize(
    ("initial_params", "change", "stages"),
    [
        ({}, {"noise": 4.0, "recipes.paper.hop_ms": 10, "fit.network_steps": 1}, ""),
        ({}, yaml.safe_load(read_default_params()) | {"corpus": "folder", "source": 19}, ""),
        ({}, {"noise": 2}, "train_phase1 train_phase2 evaluate"),
        ({}, {"seed": 2}, "train_phase1 train_phase2 train_vocoder evaluate"),
        ({}, {"language": "en-gb"}, "download phonemize align dataset evaluate"),
        ({}, {"corpora.folder.speakers": [19]}, "download evaluate"),
        ({}, {"mfa.pretrained_below_minutes": 1}, "align evaluate"),
        ({}, {"features": "mel"}, "features train_vocoder evaluate"),
        ({}, {"sample_rate": 24000}, "features evaluate"),
        ({}, {"dataset.mismatch_limit": 3}, "dataset evaluate"),
        ({}, {"recipes.compact.model.slots": 4}, "train_phase1 evaluate"),
        ({}, {"recipes.compact.phase2.steps": 4}, "train_phase2 evaluate"),
        ({}, {"vocoder": "world"}, "train_vocoder evaluate"),
        ({}, {"vocode.variance": 1}, "vocode evaluate"),
        ({}, {"custom.size": 1}, "evaluate"),
        ({"base": "bundled"}, {"fit.whole_network": True}, "train_phase2 evaluate"),
        ({"base": "bundled"}, {"recipes.compact.phase1.steps": 4, "features": "mel"}, ""),
    ],
)
def test_param_changes_fingerprints_of_its_stages(project, initial_params, change, stages):
    project.set_params(initial_params)
    before = compute_fingerprints()
    project.set_params(change)
    assert list_changed_stages(before) == set(stages.split())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corpus": "artic"}, "did you mean 'arctic'"),
        ({"corpora.folder.speaker": []}, "did you mean 'corpora.folder.speakers'"),
        ({"source": "none"}, "none does not exist"),
        ({"language": "klingonese"}, "unknown language"),
        ({"ctc.network.width": 3}, "width.* even"),
        ({"features": "mell"}, "unknown features 'mell': did you mean 'mel'"),
        ({"world.f0": "yin"}, "param world.f0 is 'yin'"),
        ({"recipes.compact.hop_ms": 7}, "hop_ms is 7"),
        ({"dataset.max_rejected": 2}, "max_rejected"),
        ({"noise": "loud"}, "param noise is 'loud'"),
        ({"recipes.compact.model.slot": 3}, "did you mean 'recipes.compact.model.slots'"),
        ({"recipes.compact.model.slots": 0}, "slots is 0"),
        ({"recipes.compact.model.name": "lop"}, "'lop': did you mean 'loop'"),
        ({"recipes.compact.training.losses.absent": 1}, "unknown loss.* 'absent'"),
        ({"recipes.compact.phase2.rate": 0}, "rate is 0"),
        ({"recipe": "mine", "recipes.mine.phase1.rate": 1}, "phase1.noise_factor is missing"),
        ({"vocoder": "wrld"}, "unknown vocoder 'wrld': did you mean 'world'"),
        ({"vocoder": "griffinlim"}, "cannot read world features"),
        ({"vocode.postfilter": 9}, "postfilter is 9"),
        ({"vocode.speaker": "typo"}, "unknown vocode.speaker 'typo': choose from 19"),
        ({"base": "models"}, "this run would replace base models"),
        ({"continue_base": True}, "continue_base needs a voice"),
    ],
)
def test_invalid_param_of_any_stage_stops_first_stage(project, change, message):
    project.set_params(change)
    with pytest.raises(VoiceLoopError, match=message):
        compute_fingerprints()
