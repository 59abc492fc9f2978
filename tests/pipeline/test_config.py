import pytest
import yaml

from benchmarks.regression import FAULTS
from benchmarks.workspace import REPOSITORY_ROOT
from voiceloop import VoiceLoopError
from voiceloop.corpora.registry import CORPORA
from voiceloop.model.registry import create_acoustic_model
from voiceloop.pipeline.config import parse_config, resolve_params
from voiceloop.pipeline.recipes import BUILT_IN_RECIPES
from voiceloop.pipeline.script import read_config
from voiceloop.pipeline.stages.dataset import resolve_dataset_settings
from voiceloop.pipeline.stages.train import (
    resolve_train_phase1_settings,
    resolve_train_phase2_settings,
)
from voiceloop.pipeline.template import read_default_params
from voiceloop.voicefile.config import DataDimensions

UNALIGNED_RECIPES = "paper", "paper-small", "paper-blizzard"


def test_params_file_equals_defaults_in_code():
    corpora = {name: resolve_params({"corpus": name})["corpora"][name] for name in CORPORA}
    assert yaml.safe_load(read_default_params()) == resolve_params({}) | {"corpora": corpora}


@pytest.mark.parametrize("text", ["", "mel:\nrecipes:\n  compact:\n", "fit: {}\nbase: null"])
def test_missing_keys_and_empty_sections_take_defaults(text, tmp_path):
    (tmp_path / "params.yaml").write_text(text)
    assert read_config(tmp_path) == parse_config({})


def test_built_in_recipe_is_completed_key_by_key():
    config = parse_config({"recipes": {"compact": {"phase1": {"steps": 7}}}})
    assert config.selected_recipe.phase1 == BUILT_IN_RECIPES["compact"]["phase1"] | {"steps": 7}


def test_own_recipe_takes_only_whole_sections_from_default_recipe():
    config = parse_config({"recipe": "mine", "recipes": {"mine": {"model": {"slots": 5}}}})
    settings = resolve_train_phase1_settings(config)
    assert (settings.new_model.slots, settings.new_model.aligned) == (5, False)
    assert settings.training == resolve_train_phase1_settings(parse_config({})).training


def test_custom_section_is_unchecked():
    custom = yaml.safe_load("{a: [1, {b: null}], on: 1e-4, 2020-01-01: 2020-01-02}")
    assert parse_config({"custom": custom}).custom == custom
    assert resolve_params({"custom": custom})["custom"]["a"] == custom["a"]


@pytest.mark.parametrize("name", BUILT_IN_RECIPES)
def test_every_recipe_parses(name):
    config = parse_config({"recipe": name})
    phases = resolve_train_phase1_settings(config), resolve_train_phase2_settings(config)
    assert phases[0].new_model.aligned != (name in UNALIGNED_RECIPES)
    noise_factors = [settings.phase.noise_factor for settings in phases]
    assert noise_factors == ([0.25, 0.25] if name == "paper-blizzard" else [1, 0.5])


def test_paper_recipe_has_papers_parameter_count():
    model_config = resolve_train_phase1_settings(parse_config({"recipe": "paper"})).new_model
    dimensions = DataDimensions(
        phone_count=44, mark_count=30, speaker_count=22, column_count=63, hop_ms=5
    )
    network = create_acoustic_model(model_config, dimensions)
    assert sum(weights.numel() for weights in network.parameters()) == 12_764_500


def test_exponent_that_yaml_reads_as_string_is_number():
    config = parse_config(yaml.safe_load("{noise: 1e-1, fit: {network_rate: 1e-4}}"))
    assert (config.noise, config.fit.network_rate) == (0.1, 0.0001)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, 0.2),
        ({"base": "bundled"}, 0.5),
        ({"base": "bundled", "dataset": {"max_rejected": 0.1}}, 0.1),
    ],
)
def test_max_rejected_follows_base_unless_set(values, expected):
    assert resolve_dataset_settings(parse_config(values))[0].max_rejected == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nosie: 2", "unknown param 'nosie': did you mean 'noise'"),
        ("recipe: papr", "unknown recipe 'papr': did you mean 'paper'"),
        ("aligner: mfx", "param aligner is 'mfx': expected one of 'mfa', 'ctc'"),
        ("noise: -1", "param noise is -1, and must be 0 or more"),
        ("fit: {vector_steps: 0}", "param fit.vector_steps is 0"),
        ("mel: 3", "param mel is 3"),
        ("plugins: [absent_module]", "needs the module 'absent_module'"),
        ("noise: [", "is not valid YAML"),
        ("- noise", "has no keys"),
    ],
)
def test_invalid_params_are_named(text, message, tmp_path):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(VoiceLoopError, match=message):
        read_config(tmp_path)


@pytest.mark.parametrize("fault", FAULTS)
def test_regression_faults_match_source_code(fault):
    file, correct_code, _ = FAULTS[fault]
    assert (REPOSITORY_ROOT / file).read_text().count(correct_code) == 1
