"""A project's own stages, modules and plugins, with the real DVC."""

import json
import re

import numpy as np
import pytest
import yaml

from benchmarks.workspace import DvcProject
from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.pipeline.project import read_stages

pytestmark = pytest.mark.slow

OWN_STAGE = """
from pathlib import Path

from my_helper import FACTOR
from voiceloop.pipeline.script import run_stage_script
from voiceloop.runtime.errors import VoiceLoopError

def read_settings(params):
    if params.custom["size"] < 0:
        raise VoiceLoopError("size is negative")

def run_mine(config, workspace):
    Path("result.txt").write_text(str(FACTOR * config.custom["size"]))

if __name__ == "__main__":
    run_stage_script(run_mine)
"""
CORPUS_PLUGIN = """
from dataclasses import dataclass

from voiceloop.corpora.definition import CorpusDefinition
from voiceloop.corpora.registry import CORPORA
from voiceloop.data.records import CorpusManifest, Utterance

@dataclass(frozen=True)
class Options:
    count: int = 1

def list_utterances(local_copy, options):
    paths = sorted(local_copy.path.glob("*.wav"))[: options.count]
    return CorpusManifest([Utterance(p.stem, "anna", "Words.", p) for p in paths], [])

CORPORA.register("mine", CorpusDefinition(options_type=Options, list_utterances=list_utterances))
"""
FEATURES_PLUGIN = """
import numpy as np

from voiceloop.features.registry import FEATURES
from voiceloop.features.world import WorldFeatures

class ConstantFeatures(WorldFeatures):
    def extract_frames(self, samples, pitch_range=None):
        return np.full((2, 63), 1.0 if "constant" in FEATURES else 0.0, np.float32)

FEATURES.register("constant", ConstantFeatures)
"""


def create_project(directory, params, stage_names, own_stages=None):
    project = DvcProject.create(directory, {})
    (directory / "params.yaml").write_text(yaml.safe_dump(params))
    stages = {name: read_stages(directory)[name] for name in ("fingerprint", *stage_names)}
    (directory / "dvc.yaml").write_text(yaml.safe_dump({"stages": stages | (own_stages or {})}))
    return project


def reproduce(project):
    """Run `dvc repro`, and return the stages that ran after the first."""
    result = project.run_command("dvc", "repro", capture=True)
    assert result.returncode == 0, result.stderr
    return re.findall(r"Running stage '(?!fingerprint)(\w+)'", result.stdout)


def test_own_stage_reruns_after_edit_of_top_level_module_or_custom_section(tmp_path):
    definition = {
        "cmd": "python -m stages.mine",
        "deps": ["data/fingerprints/mine.json"],
        "outs": ["result.txt"],
    }
    project = create_project(tmp_path, {"custom": {"size": 3}}, [], {"mine": definition})
    (tmp_path / "stages/mine.py").write_text(OWN_STAGE)
    for source, size, expected in (
        ("FACTOR = 1", 3, "3"),
        ("FACTOR = 20", 3, "60"),
        ("FACTOR = 20", 4, "80"),
    ):
        (tmp_path / "my_helper.py").write_text(source)
        project.set_params({"custom.size": size})
        assert reproduce(project) == ["mine"]
        assert (tmp_path / "result.txt").read_text() == expected
    project.set_params({"custom.size": -1})
    result = project.run_command("python", "-m", "stages.fingerprint", capture=True)
    assert result.stderr == "error: size is negative\n"


def test_plugins_register_entries_and_rerun_only_their_stages(tmp_path, tiny_corpus, monkeypatch):
    monkeypatch.setenv("VOICELOOP_WORKERS", "2")
    params = {
        "plugins": ["my_corpus", "my_features"],
        "corpus": "mine",
        "corpora": {"mine": {"count": 3}},
        "source": str(tiny_corpus / "slt"),
        "features": "constant",
    }
    project = create_project(tmp_path, params, ["download", "features"])
    (tmp_path / "my_corpus.py").write_text(CORPUS_PLUGIN)
    for value, expected_stages in (1.0, ["download", "features"]), (25.0, ["features"]):
        (tmp_path / "my_features.py").write_text(FEATURES_PLUGIN.replace("1.0", str(value)))
        assert reproduce(project) == expected_stages
        store = ShardedArrayStore(tmp_path / "data/features")
        assert np.array([store[key] for key in store.keys]).tolist() == [[[value] * 63] * 2] * 3
    fingerprint = json.loads((tmp_path / "data/fingerprints/download.json").read_bytes())
    assert "my_corpus.py" in fingerprint


def test_script_run_directly_leaves_cache_intact(tmp_path):
    definition = {"cmd": "python -m stages.mine", "outs": ["result.txt"]}
    project = create_project(tmp_path, {"custom": {"size": 3}}, [], {"mine": definition})
    (tmp_path / "stages/mine.py").write_text(OWN_STAGE)
    (tmp_path / "my_helper.py").write_text("FACTOR = 1")
    project.run_command("dvc", "repro", "mine", check=True)
    assert (tmp_path / "result.txt").stat().st_nlink == 2
    project.set_params({"custom.size": 4})
    project.run_command("python", "-m", "stages.mine", check=True)
    assert (tmp_path / "result.txt").read_text() == "4"
    assert [path.read_text() for path in tmp_path.glob(".dvc/cache/files/md5/*/*")] == ["3"]
