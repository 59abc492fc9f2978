"""The `vocode` section of params."""

from dataclasses import dataclass
from typing import Literal
from unicodedata import normalize

from voiceloop.features.registry import FEATURES
from voiceloop.runtime.errors import make_unknown_name_error
from voiceloop.voicefile.config import InferenceConfig, VoiceConfig

_RANGES = {
    "postfilter": (1, 2),
    "variance": (0, 2),
    "modulation": (0, 1),
    "detail": (0, 2),
    "power": (1, 2),
    "iterations": (1, 10_000),
}


@dataclass(frozen=True, kw_only=True)
class VocodeConfig:
    """The settings of a finished voice. None of them needs retraining."""

    split: Literal["test", "validation"] = "test"
    speaker: str | int | None = None  # YAML reads a name of digits as a number
    variance: float = 1.2
    modulation: float = 1.0
    postfilter: float = 1.0
    detail: float = 0.0
    power: float = 1.5
    iterations: int = 60

    def __post_init__(self) -> None:
        for name, (minimum, maximum) in _RANGES.items():
            if not minimum <= (value := getattr(self, name)) <= maximum:
                raise ValueError(f"{name} is {value}, and must be from {minimum} to {maximum}")

    def build_inference_config(self, voice_config: VoiceConfig) -> InferenceConfig:
        """Build uncalibrated settings for `voice_config`, with a vocoder that needs no training."""
        speakers = voice_config.speakers
        speaker = speakers[0] if self.speaker is None else normalize("NFC", str(self.speaker))
        if speaker not in speakers:
            raise make_unknown_name_error("vocode.speaker", speaker, speakers)
        return InferenceConfig(
            speaker=speaker,
            postfilter=self.postfilter,
            pitch_gains=[1.0] * len(speakers),
            detail=self.detail,
            power=self.power,
            iterations=self.iterations,
            vocoder=FEATURES[voice_config.features.kind].vocoders[-1],
        )
