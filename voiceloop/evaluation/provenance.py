"""The params and code that produced a run's results."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/]*@|\?.*")  # a password, or a token in the query
_FEATURE_SECTIONS = {"world", "mel", "linear"}
_SHARPENING_PARAMS = {"vocode.postfilter", "vocode.detail"}
_GRIFFIN_LIM_PARAMS = {"vocode.power", "vocode.iterations"}


@dataclass(frozen=True, kw_only=True)
class RunProvenance:
    """What scores.json records about a run.

    It has no experiment name. DVC gives cached results to any later experiment with the same
    inputs, so a name stored in them could be an earlier experiment's.

    Attributes:
        settings: The params that had an effect, defaults included, by their dotted names.
        code: The hash or version of each module, library and external input.
    """

    settings: dict[str, Any]
    code: dict[str, str]

    @classmethod
    def from_params(cls, params: Mapping[str, Any], fingerprints_directory: Path) -> RunProvenance:
        """Record the resolved `params`, and the stages' hashes in `fingerprints_directory`."""
        code: dict[str, str] = {}
        for path in sorted(fingerprints_directory.glob("*.json")):
            code |= json.loads(path.read_bytes())
        code.pop("settings", None)  # the hash of a stage's params, which are recorded by value
        return cls(settings=get_effective_settings(params), code=code)


def flatten_params(params: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Key the nested `params` by the dotted names that `dvc exp run -S` takes, after `prefix`.

    URLs lose their credentials, because pages that people share show these values.
    """
    flattened: dict[str, Any] = {}
    for key, value in params.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):
            flattened |= flatten_params(value, f"{name}.")
        elif name.endswith(".url") and isinstance(value, str):
            flattened[name] = _URL_CREDENTIALS.sub("", value)
        else:
            flattened[name] = value
    return flattened


def get_effective_settings(params: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten the resolved `params`, without those that have no effect on the voice."""
    unused_prefixes = tuple(f"{name}." for name in _find_unused_params(params))
    return {
        name: value
        for name, value in flatten_params(params).items()
        if not f"{name}.".startswith(unused_prefixes)
    }


def format_setting(value: object) -> str:
    """Format `value` as params.yaml would have it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _find_unused_params(params: Mapping[str, Any]) -> set[str]:
    unused = {
        f"{section}.{name}"
        for section, selector in (("corpora", "corpus"), ("recipes", "recipe"))
        for name in params[section]
        if name != params[selector]
    }
    if params["base"]:
        unused |= {"recipe", "recipes", "aligner", "mfa", "ctc", "features", "sample_rate"}
        return unused | _FEATURE_SECTIONS | _SHARPENING_PARAMS | _GRIFFIN_LIM_PARAMS
    features, vocoder, recipe = params["features"], params["vocoder"], params["recipe"]
    unused |= {"fit"} | _FEATURE_SECTIONS - {features}
    unused |= {"mfa"} if params["aligner"] == "ctc" else {"ctc", "dataset.ctc_margin"}
    if features == "world":
        unused |= _GRIFFIN_LIM_PARAMS
    else:
        unused |= {"vocoder", "vocode.variance"} | _SHARPENING_PARAMS
    is_original = params["recipes"][recipe]["original"]
    if features != "world" or vocoder == "world" or (vocoder == "auto" and is_original):
        unused.add(f"recipes.{recipe}.vocoder")
    return unused
