"""The speaker, language, rate, pitch and volume of a word."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal

from voiceloop.runtime.arguments import check_argument_type
from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error

SpeakerSelection = str | Mapping[str, float]

RATE_RANGE = 0.25, 4
PITCH_RANGE_SEMITONES = -12, 12
VOLUME_RANGE_DB = -60, 20


@dataclass(frozen=True)
class LanguageChoice:
    """The espeak `code` in which a word is read, and the `source` of that choice.

    A `request`, from an argument or from markup, is never overridden. Unless `has_fixed_accent`,
    a speaker of the same language pronounces the word in their own accent.
    """

    code: str
    source: Literal["speaker", "text", "request"] = "speaker"
    has_fixed_accent: bool = False


@dataclass(frozen=True)
class SpeakingStyle:
    """How a word is spoken."""

    speaker_weights: tuple[float, ...]  # one for each speaker; they sum to 1
    rate: float = 1.0
    pitch: float = 0.0  # in semitones; at minus infinity, `pitch_offset_hz` is the absolute pitch
    volume: float = 0.0  # in decibels
    pitch_offset_hz: float = 0.0
    language: LanguageChoice = field(kw_only=True)

    def compute_pitch_shift(self, median_f0_hz: float) -> float:
        """Return the total shift in semitones, for an utterance whose F0 is `median_f0_hz`."""
        semitones = self.pitch
        if self.pitch_offset_hz:
            ratio = 2 ** min(semitones / 12, 10) + self.pitch_offset_hz / median_f0_hz
            semitones = 12 * math.log2(max(ratio, 1e-3))
        return clamp_value(semitones, PITCH_RANGE_SEMITONES)


def clamp_value(value: float, bounds: tuple[float, float]) -> float:
    """Limit `value` to the inclusive `bounds`."""
    return min(max(value, bounds[0]), bounds[1])


def check_range(parameter: str, value: float, bounds: tuple[float, float], unit: str = "") -> None:
    """Raise an error that names `parameter` unless `value` is a number within `bounds`."""
    allowed = f"{bounds[0]} to {bounds[1]} {unit}".strip()
    check_argument_type(parameter, value, Real, f"a number from {allowed}")
    if not bounds[0] <= value <= bounds[1]:
        raise VoiceLoopError(f"a {parameter} of {value:g} is out of range: use {allowed}")


def parse_speaker_weights(
    speaker: SpeakerSelection, names: Sequence[str], parameter: str = "speaker"
) -> tuple[float, ...]:
    """Return a weight for each of `names`.

    `speaker` is a name, or a blend as a mapping or as text like `slt=0.7,bdl=0.3`. Type errors
    call it `parameter`.
    """
    expected = f"a name such as {names[0]!r}, or a mapping from names to weights"
    check_argument_type(parameter, speaker, str | Mapping, expected)
    if isinstance(speaker, str):
        speaker = {speaker: 1} if speaker in names else _parse_blend(speaker)
    for name, weight in speaker.items():
        if name not in names:
            raise make_unknown_name_error("speaker", name, names)
        check_argument_type(f"{parameter}[{name!r}]", weight, Real, "a number")
    total = sum(speaker.values())
    if not 0 < total < math.inf or min(speaker.values()) < 0:
        raise VoiceLoopError(f"the speaker blend {dict(speaker)} is invalid: give weights above 0")
    return tuple(speaker.get(name, 0) / total for name in names)


def _parse_blend(text: str) -> dict[str, float]:
    blend: dict[str, float] = {}
    for item in text.split(","):
        name, _, weight = (part.strip() for part in item.partition("="))
        try:
            blend[name] = blend.get(name, 0) + float(weight or 1)
        except ValueError:
            raise VoiceLoopError(f"cannot read the blend {text!r}: write a=0.7,b=0.3") from None
    return blend
