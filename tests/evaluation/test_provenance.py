import json

import pytest

from voiceloop.evaluation.provenance import RunProvenance, flatten_params, get_effective_settings
from voiceloop.pipeline.config import resolve_params


@pytest.mark.parametrize(
    ("overrides", "used_names", "unused_names"),
    [
        (
            {},
            "noise seed world.f0 recipes.compact.phase1.steps recipes.compact.vocoder.steps",
            "recipes.paper.hop_ms corpora.arctic.url mel.bands ctc.search fit.network_steps "
            "vocode.power",
        ),
        ({"aligner": "ctc"}, "ctc.search dataset.ctc_margin", "mfa.pretrained_below_minutes"),
        ({"features": "mel"}, "mel.bands vocode.power", "world.f0 vocoder vocode.variance"),
        ({"vocoder": "world"}, "vocoder", "recipes.compact.vocoder.steps"),
        (
            {"recipe": "paper"},
            "recipes.paper.hop_ms",
            "recipes.paper-blizzard.hop_ms recipes.paper.vocoder.steps",
        ),
        (
            {"base": "bundled"},
            "fit.network_steps noise vocoder vocode.variance",
            "recipe recipes.compact.hop_ms aligner features world.f0 vocode.postfilter",
        ),
        ({"custom": {"size": 3}}, "custom.size", ""),
    ],
)
def test_only_effective_params_are_kept(overrides, used_names, unused_names):
    names = set(get_effective_settings(resolve_params(overrides)))
    assert set(used_names.split()) <= names and not set(unused_names.split()) & names


def test_flattened_values_keep_types():
    params = {"noise": 4, "base": None, "custom": {"rate": 0.5, "on": True, "sizes": [1, 2]}}
    assert repr(flatten_params(params)) == repr(
        {"noise": 4, "base": None, "custom.rate": 0.5, "custom.on": True, "custom.sizes": [1, 2]}
    )


def test_url_loses_password_and_token():
    url = "https://me:p@ss@example.org/a.zip?key=1"
    params = resolve_params({"corpus": "arctic", "corpora": {"arctic": {"url": url}}})
    assert get_effective_settings(params)["corpora.arctic.url"] == "https://example.org/a.zip"


def test_provenance_records_defaults_and_code_of_every_stage(tmp_path):
    for stage in "align", "vocode":
        (tmp_path / f"{stage}.json").write_text(json.dumps({f"{stage}.py": "1", "settings": "2"}))
    provenance = RunProvenance.from_params(resolve_params({"seed": 7}), tmp_path)
    assert (provenance.settings["seed"], provenance.settings["noise"]) == (7, 4)
    assert provenance.code == {"align.py": "1", "vocode.py": "1"}
