"""Interpreting the values of SSML attributes.

As the standard requires, a rate, pitch or volume beyond a voice's range is clamped to it.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error
from voiceloop.synthesis.style import RATE_RANGE, VOLUME_RANGE_DB, SpeakingStyle, clamp_value

_NAMED_RATES = {"x-slow": 0.6, "slow": 0.8, "medium": 1, "default": 1, "fast": 1.25, "x-fast": 1.6}
_NAMED_PITCHES = {"x-low": -4, "low": -2, "medium": 0, "default": 0, "high": 2, "x-high": 4}
_NAMED_VOLUMES = {
    "silent": -math.inf,
    "x-soft": -12,
    "soft": -6,
    "medium": 0,
    "default": 0,
    "loud": 3,
    "x-loud": 6,
}
# A factor for the rate, then semitones and decibels.
_EMPHASIS_LEVELS = {
    "strong": (0.75, 2.5, 4),
    "moderate": (0.85, 1.5, 2),
    "none": (1, 0, 0),
    "reduced": (1.15, -1, -3),
}
_BREAK_STRENGTH_SECONDS = {
    "none": 0,
    "x-weak": 0.15,
    "weak": 0.25,
    "medium": 0.4,
    "strong": 0.6,
    "x-strong": 1,
}
_QUANTITY = re.compile(r"([+-]?)(\d{1,9}(?:\.\d*)?|\.\d+)\s*([a-z%]*)")
_MAX_BREAK_SECONDS = 60
_ELEMENT_SHIFT_RANGE_SEMITONES = -36, 36  # of one element, which keeps nested ones finite


def apply_prosody(
    style: SpeakingStyle, default_style: SpeakingStyle, attributes: Mapping[str, str]
) -> SpeakingStyle:
    """Return `style` with the `attributes` of a <prosody> applied.

    A signed value is relative to `style`, and a name or an unsigned value to `default_style`.
    """
    if "rate" in attributes:
        style = replace(
            style,
            rate=clamp_value(_parse_rate(attributes["rate"], style, default_style), RATE_RANGE),
        )
    if "volume" in attributes:
        style = replace(
            style,
            volume=min(
                _parse_volume(attributes["volume"], style, default_style), VOLUME_RANGE_DB[1]
            ),
        )
    if "pitch" in attributes:
        style = _apply_pitch(attributes["pitch"], style, default_style)
    return style


def apply_emphasis(style: SpeakingStyle, level: str, has_pitch: bool) -> SpeakingStyle:
    """Return `style` at the emphasis `level`. The pitch changes only if `has_pitch`."""
    if level not in _EMPHASIS_LEVELS:
        raise make_unknown_name_error("emphasis level", level, _EMPHASIS_LEVELS)
    factor, semitones, decibels = _EMPHASIS_LEVELS[level]
    return replace(
        _shift_pitch(style, semitones * has_pitch),
        rate=clamp_value(style.rate * factor, RATE_RANGE),
        volume=min(style.volume + decibels, VOLUME_RANGE_DB[1]),
    )


def parse_break_seconds(attributes: Mapping[str, str]) -> float:
    """Return the duration that the `attributes` of a <break> give."""
    if "time" not in attributes:
        strength = attributes.get("strength", "medium")
        if strength not in _BREAK_STRENGTH_SECONDS:
            raise make_unknown_name_error("break strength", strength, _BREAK_STRENGTH_SECONDS)
        return _BREAK_STRENGTH_SECONDS[strength]
    _, value, unit = _parse_quantity(attributes["time"], ("s", "ms"), "500ms or 2s")
    seconds = value / 1000 if unit == "ms" else value
    if not 0 <= seconds <= _MAX_BREAK_SECONDS:
        raise VoiceLoopError(
            f"a break of {seconds:g} s is out of range: use 0 to {_MAX_BREAK_SECONDS} s"
        )
    return seconds


def _parse_quantity(text: str, units: Sequence[str], examples: str) -> tuple[bool, float, str]:
    """Return whether `text` has a sign, its value, and its unit in lower case."""
    match = _QUANTITY.fullmatch(text.strip().lower())
    if not match or match[3] not in units:
        raise VoiceLoopError(f"cannot read {text!r} in the SSML: write it like {examples}")
    return bool(match[1]), float(match[1] + match[2]), match[3]


def _parse_rate(text: str, style: SpeakingStyle, default_style: SpeakingStyle) -> float:
    if text in _NAMED_RATES:
        return default_style.rate * _NAMED_RATES[text]
    is_signed, value, unit = _parse_quantity(text, ("%", ""), "80%, +20% or slow")
    factor = value / 100 if unit else value
    return style.rate * (1 + factor) if is_signed else default_style.rate * factor


def _parse_volume(text: str, style: SpeakingStyle, default_style: SpeakingStyle) -> float:
    if text in _NAMED_VOLUMES:
        return default_style.volume + _NAMED_VOLUMES[text]
    is_signed, value, unit = _parse_quantity(text, ("db", "%", ""), "+6dB, -3dB or soft")
    if unit == "db":
        return style.volume + value
    factor = is_signed + value / 100  # SSML 1.0's scale, on which 100 is the default amplitude
    decibels = 20 * math.log10(factor) if factor > 0 else -math.inf
    return (style if is_signed else default_style).volume + decibels


def _apply_pitch(text: str, style: SpeakingStyle, default_style: SpeakingStyle) -> SpeakingStyle:
    if text in _NAMED_PITCHES:
        return replace(style, pitch=default_style.pitch + _NAMED_PITCHES[text], pitch_offset_hz=0)
    is_signed, value, unit = _parse_quantity(
        text, ("st", "%", "hz"), "+2st, -10%, +20Hz, 180Hz or high"
    )
    if unit != "hz":
        return _shift_pitch(
            style, value if unit == "st" else 12 * math.log2(max(1 + value / 100, 1e-3))
        )
    if is_signed:
        return replace(style, pitch_offset_hz=style.pitch_offset_hz + value)
    return replace(style, pitch=-math.inf, pitch_offset_hz=value)


def _shift_pitch(style: SpeakingStyle, semitones: float) -> SpeakingStyle:
    semitones = clamp_value(semitones, _ELEMENT_SHIFT_RANGE_SEMITONES)
    return replace(
        style,
        pitch=style.pitch + semitones,
        pitch_offset_hz=style.pitch_offset_hz * 2 ** (semitones / 12),
    )
