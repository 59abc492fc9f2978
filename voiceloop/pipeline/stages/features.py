"""The stage that converts audio to frames."""

from dataclasses import dataclass
from typing import Any

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.dataset.feature_extraction import extract_features, get_native_sample_rate
from voiceloop.features.registry import FEATURES
from voiceloop.pipeline.base_voice import load_base_voice
from voiceloop.pipeline.config import PipelineConfig
from voiceloop.pipeline.workspace import Workspace, start_stage
from voiceloop.runtime.settings import parse_settings
from voiceloop.voicefile.config import SAMPLE_RATES, FeatureConfig


@dataclass(frozen=True, kw_only=True)
class NewFeatureSettings:
    kind: str
    sample_rate: int | None  # None follows the recordings
    hop_ms: int
    options: dict[str, Any]


def resolve_features_settings(config: PipelineConfig) -> NewFeatureSettings | FeatureConfig:
    """Validate and return the stage's settings from `config`. A base voice imposes its own."""
    kind, recipe = config.features, config.selected_recipe
    sections = {"world": config.world, "mel": config.mel, "linear": config.linear}
    section = sections[kind] if kind in sections else config.custom.get(kind, {})
    if kind == "world" and section["f0"] == "auto":
        section = section | {"f0": "dio" if recipe.original else "praat"}
    section_name = kind if kind in sections else f"custom.{kind}"
    options: object = parse_settings(FEATURES[kind].settings_type, section, section_name)
    if base := load_base_voice(config):
        return base.config.features
    default_rate = SAMPLE_RATES[0] if recipe.original else None
    return NewFeatureSettings(
        kind=kind,
        sample_rate=default_rate if config.sample_rate == "auto" else config.sample_rate,
        hop_ms=recipe.hop_ms,
        options=vars(options),
    )


def run_features(config: PipelineConfig, workspace: Workspace) -> None:
    """Write the frames of the corpus in `workspace`, of the kind that `config` names."""
    with start_stage("features", "Extracting features"):
        settings = resolve_features_settings(config)
        corpus = StoredCorpus(workspace.corpus_directory)
        if isinstance(settings, NewFeatureSettings):
            sample_rate = settings.sample_rate or get_native_sample_rate(corpus)
            settings = FeatureConfig.from_sample_rate(
                settings.kind, sample_rate, settings.hop_ms, **settings.options
            )
        cache = ResultCache(workspace.cache_directory / "features")
        extract_features(corpus, workspace.features_directory, settings, cache)
