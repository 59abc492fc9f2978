"""Speaking subtitles, each at its time."""

import logging
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby, pairwise

import numpy as np

from voiceloop.audio.gain import limit_peaks
from voiceloop.synthesis.planning import PlannedUtterance
from voiceloop.synthesis.speech import Speech
from voiceloop.synthesis.style import RATE_RANGE, clamp_value
from voiceloop.synthesis.utterance_renderer import UtteranceRenderer

logger = logging.getLogger(__name__)

_MAX_SPEEDUP_FOR_OWN_END = 1.5
_MAX_SPEEDUP_FOR_NEXT_CUE = 2.0
_MAX_SILENT_PIECE_SECONDS = 30  # bounds the memory of a long gap
_OVERLAP_TOLERANCE_SECONDS = 0.05

_Cue = tuple[tuple[float, float], list[PlannedUtterance]]  # with its start and end


def dub_utterances(
    renderer: UtteranceRenderer, utterances: Iterable[PlannedUtterance], sample_rate: int
) -> Generator[Speech]:
    """Yield pieces in which each cue of `utterances` starts at its time. Overlaps are mixed."""
    silence = renderer.render_utterance(PlannedUtterance([], []), sample_rate)
    pending = silence  # the audio from `position` on, to which a later cue may still be added
    position = end_position = 0  # in samples
    overrun_times = []

    def advance_to(target: int) -> Iterator[Speech]:
        nonlocal pending, position
        while position < target:
            max_length = max(len(pending.samples), _MAX_SILENT_PIECE_SECONDS * sample_rate)
            length = min(target - position, max_length)
            samples = _pad_to(pending.samples, length)
            yield replace(pending, samples=limit_peaks(samples[:length], sample_rate))
            pending, position = replace(silence, samples=samples[length:]), position + length

    for cue, next_cue in pairwise(chain(_group_cues(utterances), [None])):
        assert cue is not None
        (start, end), group = cue
        # A cue may overlap the next by design, and then has until its own end.
        deadline = max(next_cue[0][0], end) if next_cue else np.inf
        speech = _fit_cue(renderer, group, sample_rate, end - start, deadline - start)
        if start + _measure_words(speech) > deadline + _OVERLAP_TOLERANCE_SECONDS:
            overrun_times.append(start)
        onset = round((start - speech.words[0].start) * sample_rate)
        yield from advance_to(onset)
        skipped = position - onset  # leading silence that would lie before the start of the audio
        length = max(len(pending.samples), len(speech.samples) - skipped)
        pending = replace(
            Speech.join([pending, speech]),
            samples=_pad_to(pending.samples, length) + _pad_to(speech.samples[skipped:], length),
            words=pending.words + [word.shift_by(-skipped / sample_rate) for word in speech.words],
        )
        end_position = max(end_position, position + length, round(end * sample_rate))
    yield from advance_to(end_position)
    if overrun_times:
        logger.warning(
            "%d of the cues overlap the next even at %g times the rate, the first at %.1f s: "
            "shorten their text",
            *(len(overrun_times), _MAX_SPEEDUP_FOR_NEXT_CUE, overrun_times[0]),
        )


def _group_cues(utterances: Iterable[PlannedUtterance]) -> Iterator[_Cue]:
    time_range = 0.0, 0.0

    def get_time_range(utterance: PlannedUtterance) -> tuple[float, float]:
        nonlocal time_range  # an utterance without one belongs to the preceding cue
        time_range = utterance.time_range or time_range
        return time_range

    return ((key, list(group)) for key, group in groupby(utterances, get_time_range))


def _fit_cue(
    renderer: UtteranceRenderer,
    utterances: list[PlannedUtterance],
    sample_rate: int,
    cue_seconds: float,
    available_seconds: float,
) -> Speech:
    """Render `utterances` to fit `cue_seconds` or, failing that, `available_seconds`."""

    def render_cue(speedup: float) -> Speech:
        return Speech.join(
            renderer.render_utterance(_speed_up(utterance, speedup, not index), sample_rate)
            for index, utterance in enumerate(utterances)
        )

    speech = render_cue(1)
    seconds = _measure_words(speech)
    speedup = max(
        min(seconds / max(cue_seconds, 1e-3), _MAX_SPEEDUP_FOR_OWN_END),
        min(seconds / max(available_seconds, 1e-3), _MAX_SPEEDUP_FOR_NEXT_CUE),
    )
    return render_cue(speedup) if speedup > 1 else speech


def _speed_up(utterance: PlannedUtterance, speedup: float, is_first: bool) -> PlannedUtterance:
    entries = [
        replace(entry, style=replace(style, rate=clamp_value(style.rate * speedup, RATE_RANGE)))
        for entry in utterance.entries
        for style in [entry.style]
    ]
    leading_seconds = 0 if is_first else utterance.padding_seconds[0] / speedup
    return replace(utterance, entries=entries, padding_seconds=(leading_seconds, 0))


def _measure_words(speech: Speech) -> float:
    """Return the seconds from the start of the first word of `speech` to the end of its last."""
    return speech.words[-1].end - speech.words[0].start


def _pad_to(samples: np.ndarray, length: int) -> np.ndarray:
    return np.pad(samples, (0, max(length - len(samples), 0)))
