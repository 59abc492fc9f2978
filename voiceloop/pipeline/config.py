"""The pipeline's config: params.yaml, with a default in code for every key."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from voiceloop.pipeline.recipes import BUILT_IN_RECIPES, DEFAULT_RECIPE_NAME, Section
from voiceloop.runtime.errors import make_unknown_name_error
from voiceloop.runtime.settings import parse_settings

SHAPES_RESULTS = False  # the first stage hashes each stage's resolved settings

# Any other key of a section has its default in the dataclass that parses that section.
_SECTION_DEFAULTS: Section = {
    "world": {"f0": "auto"},
    "dataset": {"max_rejected": "auto"},
    "recipes": BUILT_IN_RECIPES,
}


@dataclass(frozen=True, kw_only=True)
class RecipeConfig:
    """How a new model is trained. docs/recipes.md explains each key."""

    hop_ms: Literal[5, 10, 15, 20]
    model: Section
    training: Section
    phase1: Section
    phase2: Section
    vocoder: Section
    original: bool  # whether `auto` means the paper's 16 kHz, DIO and WORLD


@dataclass(frozen=True, kw_only=True)
class FitConfig:
    """How a base voice is fitted. With 0 steps, the network or the vocoder stays as it is."""

    vector_steps: Annotated[int, Meta(ge=1)] = 30
    network_steps: Annotated[int, Meta(ge=0)] = 160
    network_rate: Annotated[float, Meta(gt=0)] = 0.0006
    vocoder_steps: Annotated[int, Meta(ge=0)] = 100
    vocoder_rate: Annotated[float, Meta(gt=0)] = 0.00015
    whole_network: bool = False


@dataclass(frozen=True, kw_only=True)
class PipelineConfig:
    """The params, as `parse_config` returns them.

    A `Section` is parsed by the stage that reads it, so that no stage imports another's code.
    """

    corpus: str = "demo"
    source: Path = Path("data/source")
    language: str = "en-us"
    aligner: Literal["mfa", "ctc"] = "mfa"
    features: str = "world"
    recipe: str = DEFAULT_RECIPE_NAME
    base: str | None = None
    continue_base: bool = False
    sample_rate: Literal["auto", 16_000, 24_000] = "auto"
    vocoder: str = "auto"
    noise: int | float = 4  # an integer stays one, so that reports show it as it was written
    seed: int = 1
    plugins: tuple[str, ...] = ()
    custom: dict[Any, Any] = field(default_factory=dict)
    corpora: dict[str, Section] = field(default_factory=dict)
    mfa: Section = field(default_factory=dict)
    ctc: Section = field(default_factory=dict)
    world: Section = field(default_factory=dict)
    mel: Section = field(default_factory=dict)
    linear: Section = field(default_factory=dict)
    dataset: Section = field(default_factory=dict)
    recipes: dict[str, Section] = field(default_factory=dict)
    fit: FitConfig = FitConfig()
    vocode: Section = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in "noise", "seed":
            if not getattr(self, name) >= 0:
                raise ValueError(f"param {name} is {getattr(self, name)}, and must be 0 or more")
        if self.continue_base and self.base is None:
            raise ValueError("param continue_base needs a voice to continue from: set base")
        if self.recipe not in self.recipes:
            raise make_unknown_name_error("recipe", self.recipe, self.recipes)

    @property
    def is_fit(self) -> bool:
        """Whether the run adds speakers to the base voice, and leaves its others as they are."""
        return self.base is not None and not self.continue_base

    @property
    def corpus_options(self) -> Section:
        return self.corpora.get(self.corpus, {})

    @property
    def selected_recipe(self) -> RecipeConfig:
        """The recipe that `recipe` names. It takes a missing section from the default recipe."""
        values = BUILT_IN_RECIPES[DEFAULT_RECIPE_NAME] | self.recipes[self.recipe]
        return parse_settings(RecipeConfig, values, f"recipes.{self.recipe}")


def parse_config(values: Mapping[str, Any]) -> PipelineConfig:
    """Build the config from `values`, which have the form of params.yaml and may lack any key."""
    # YAML reads a section whose keys were all deleted as null.
    present_values = {key: value for key, value in values.items() if value is not None}
    return parse_settings(PipelineConfig, _merge_defaults(_SECTION_DEFAULTS, present_values))


def resolve_params(values: Mapping[str, Any] | PipelineConfig) -> Section:
    """Return `values` in the form of params.yaml, with the default of every key that they lack.

    Under `corpora`, only the chosen corpus is completed.
    """
    # These are slow to import, and need the extras.
    from voiceloop.align.config import CtcSettings, MfaSettings
    from voiceloop.corpora.registry import parse_corpus_options
    from voiceloop.dataset.build import DatasetConfig
    from voiceloop.export.config import VocodeConfig
    from voiceloop.features.registry import FEATURES

    config = values if isinstance(values, PipelineConfig) else parse_config(values)
    defaults = convert_to_json_types(
        {
            "corpora": {config.corpus: parse_corpus_options(config.corpus, config.corpus_options)},
            "mfa": MfaSettings(),
            "ctc": CtcSettings(),
            **{kind: FEATURES[kind].settings_type() for kind in ("world", "mel", "linear")},
            "dataset": DatasetConfig(),
            "recipes": {config.recipe: config.selected_recipe},
            "vocode": VocodeConfig(),
        }
    )
    del defaults["linear"]["bands"]  # only mel features have bands
    params = convert_to_json_types(config)
    return params | _merge_defaults(defaults, params)


def convert_to_json_types(value: object) -> Any:
    """Convert `value`, which may hold dataclasses and whatever YAML can, to JSON's types."""
    if is_dataclass(value):
        value = {item.name: getattr(value, item.name) for item in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): convert_to_json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [convert_to_json_types(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def _merge_defaults(defaults: Section, values: Mapping[str, Any]) -> Section:
    """Merge nested sections. An item of `values` replaces the default, unless both are sections."""
    merged = dict(defaults)
    for key, value in values.items():
        if isinstance(defaults.get(key), dict) and isinstance(value, dict | None):
            value = _merge_defaults(defaults[key], value or {})
        merged[key] = value
    return merged
