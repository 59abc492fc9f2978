"""The settings that a voice stores. A voice takes its `VoiceConfig` from its dataset."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np

try:
    from msgspec import Meta as Meta
except ModuleNotFoundError:  # the training benchmark runs with PyTorch and NumPy alone
    Meta = dict  # type: ignore[assignment,misc]  # only `parse_stored_settings` reads the ranges

# For each sample rate: the FFT size, and the warping that approximates the Bark scale.
_FFT_SIZE_AND_WARPING = {16_000: (1024, 0.58), 24_000: (2048, 0.66)}
SAMPLE_RATES = tuple(_FFT_SIZE_AND_WARPING)
_FRONTENDS = "espeak", "festival"

MAX_STORED_INTEGER = 1_000_000  # bounds each size and index that has no tighter limit
# The settings of `InferenceConfig` that have a value for each speaker, and their neutral values.
SPEAKER_DEFAULTS: dict[str, Any] = {
    "pitch_gains": 1.0,
    "pitch_centres": 0.0,
    "paces": 1.0,
    "adaptations": 0,
    "modulations": 0.0,
    "rhythms": 1.0,
    "origins": "trained",
}
_ORIGIN_SETTINGS = "origins", "adaptations"


def parse_stored_settings[T](settings_type: type[T], values: object, section: str) -> T:
    """Build `settings_type` from the JSON `values` at the dotted path `section`.

    Unknown keys are ignored, because a later version may add some that this one does not need.
    """
    from voiceloop.runtime.settings import parse_settings  # needs msgspec

    return parse_settings(
        settings_type, values, section, noun="setting", strict_types=True, ignore_unknown=True
    )


@dataclass(frozen=True, kw_only=True)
class DataDimensions:
    """The sizes of a network that its dataset determines."""

    phone_count: int
    mark_count: int
    speaker_count: int
    column_count: int
    hop_ms: int


@dataclass(frozen=True, kw_only=True)
class FeatureConfig:
    """How audio was converted to frames, which is all that a vocoder needs to invert them."""

    kind: str  # a name in `FEATURES`
    sample_rate: int
    hop_ms: Annotated[int, Meta(ge=5, le=20)]
    fft_size: Annotated[int, Meta(ge=256, le=8192)]
    warping: Annotated[float, Meta(ge=0, le=0.9)]  # of a mel-cepstrum's frequency axis
    settings: dict[str, Any] = field(default_factory=dict)  # specific to `kind`

    def __post_init__(self) -> None:
        if self.sample_rate not in SAMPLE_RATES:
            raise ValueError(f"sample_rate is {self.sample_rate}, not one of {SAMPLE_RATES}")

    @classmethod
    def from_sample_rate(
        cls, kind: str, sample_rate: int, hop_ms: int, **settings: Any
    ) -> FeatureConfig:
        """Create a config with the FFT size and the warping that suit `sample_rate`."""
        fft_size, warping = _FFT_SIZE_AND_WARPING[sample_rate]
        return cls(
            kind=kind,
            sample_rate=sample_rate,
            hop_ms=hop_ms,
            fft_size=fft_size,
            warping=warping,
            settings=settings,
        )

    @property
    def hop_samples(self) -> int:
        return self.hop_ms * self.sample_rate // 1000


@dataclass(frozen=True, kw_only=True)
class VoiceConfig:
    """The language, the vocabularies and the frame statistics of a dataset or a voice."""

    language: str  # of each speaker, unless `speaker_languages` is set
    features: FeatureConfig
    phones: list[str]
    marks: Annotated[int, Meta(ge=0, le=1000)]
    speakers: list[str]
    # Of each column, over the trimmed training frames.
    mean: list[Annotated[float, Meta(ge=-200, le=200)]]
    deviation: list[Annotated[float, Meta(ge=0, le=200)]]
    frontend: str = "espeak"  # or festival, whose phones come without marks and outer pauses
    speaker_languages: list[str] = field(default_factory=list)  # empty, or one for each speaker

    def __post_init__(self) -> None:
        if self.frontend not in _FRONTENDS:
            raise ValueError(f"frontend is {self.frontend[:40]!r}, not one of {_FRONTENDS}")
        if (language_count := len(self.speaker_languages)) not in (0, len(self.speakers)):
            raise ValueError(
                f"speaker_languages has {language_count} items for {len(self.speakers)} speakers"
            )

    @property
    def languages(self) -> list[str]:
        """The speakers' languages, each once, in the speakers' order."""
        return list(dict.fromkeys(self.speaker_languages or [self.language]))

    def get_speaker_language(self, speaker: str) -> str:
        """Return the espeak code of the language in which `speaker` was recorded."""
        if not self.speaker_languages:
            return self.language
        return self.speaker_languages[self.speakers.index(speaker)]

    @property
    def hop_ms(self) -> int:
        return self.features.hop_ms

    @property
    def dimensions(self) -> DataDimensions:
        return DataDimensions(
            phone_count=len(self.phones),
            mark_count=self.marks,
            speaker_count=len(self.speakers),
            column_count=len(self.mean),
            hop_ms=self.hop_ms,
        )

    def write(self, dataset_directory: Path) -> None:
        """Write `config.json` in `dataset_directory`."""
        (dataset_directory / "config.json").write_text(json.dumps(asdict(self), indent=1))

    @classmethod
    def read(cls, dataset_directory: Path) -> VoiceConfig:
        """Read the `config.json` that `write` left in `dataset_directory`."""
        values = json.loads((dataset_directory / "config.json").read_bytes())
        return cls(**values | {"features": FeatureConfig(**values["features"])})

    def denormalize_frames(self, frames: np.ndarray) -> np.ndarray:
        """Convert standardised `frames` to their natural units."""
        return frames * np.array(self.deviation, np.float32) + np.array(self.mean, np.float32)


@dataclass(frozen=True, kw_only=True)
class InferenceConfig:
    """The settings of synthesis, apart from the networks."""

    speaker: str  # the default
    postfilter: Annotated[float, Meta(ge=1, le=2)]
    # For each speaker, the factor on log F0's deviation from its centre.
    pitch_gains: list[Annotated[float, Meta(ge=0, le=10)]]
    detail: Annotated[float, Meta(ge=0, le=2)] = 0.0  # gain on fast modulation of WORLD frames
    power: Annotated[float, Meta(ge=1, le=2)] = 1.5  # for Griffin-Lim
    iterations: Annotated[int, Meta(ge=1, le=10_000)] = 60  # of Griffin-Lim
    vocoder: str = "world"  # a name in `VOCODERS`
    # Whether the start of an utterance is independent of the rest, and so can be spoken sooner.
    early_start: bool = False
    # Empty, or for each speaker the centre of log F0. With 0, it is the mean of each utterance.
    pitch_centres: list[Annotated[float, Meta(ge=0, le=10)]] = field(default_factory=list)
    # Empty, or for each speaker a factor on the speaking rate.
    paces: list[Annotated[float, Meta(ge=0.5, le=2)]] = field(default_factory=list)
    # Empty, or for each speaker the number of their adaptation. 0 is none.
    adaptations: list[Annotated[int, Meta(ge=0, le=MAX_STORED_INTEGER)]] = field(
        default_factory=list
    )
    # Empty, or for each speaker the strength of `correct_modulation`.
    modulations: list[Annotated[float, Meta(ge=0, le=1)]] = field(default_factory=list)
    # Empty, or for each speaker the exponent on the tokens' durations.
    rhythms: list[Annotated[float, Meta(ge=0.5, le=2)]] = field(default_factory=list)
    # Empty, or how each speaker came into the voice.
    origins: list[Literal["trained", "fitted", "cloned"]] = field(default_factory=list)

    def get_speaker_values(self, name: str) -> list[Any]:
        """Return the per-speaker setting `name`, with its neutral value if the list is empty."""
        return list(getattr(self, name)) or [SPEAKER_DEFAULTS[name]] * len(self.pitch_gains)

    def append_speakers(self, count: int, values: Mapping[str, object]) -> Self:
        """Return these settings with `count` more speakers, who have `values` or neutral ones."""
        lists: dict[str, Any] = {
            name: self.get_speaker_values(name) + [values.get(name, default)] * count
            for name, default in SPEAKER_DEFAULTS.items()
        }
        return replace(self, **lists)

    def is_added_speaker(self, index: int) -> bool:
        """Return whether the speaker at `index` was fitted or cloned, and not trained."""
        origin, adaptation = (self.get_speaker_values(key)[index] for key in _ORIGIN_SETTINGS)
        return origin != "trained" or adaptation > 0  # format 3 stores no origins
