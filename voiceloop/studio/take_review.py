"""Quality checks on one take, while the speaker can still record it again."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceloop.audio.decoder import open_audio
from voiceloop.audio.recording import read_recording
from voiceloop.corpora.quality_checks import RecordingQuality, describe_quality_problems

_MIN_PEAK = 0.02  # -34 dBFS
_MAX_LETTERS_PER_SECOND = 30  # twice an ordinary speaking rate
_FINAL_BLOCK_COUNT = 8  # of 10 ms; a key's click is too brief to move their median
_MIN_SPEECH_POWER_RATIO = 0.03  # relative to the loud blocks


@dataclass(frozen=True)
class TakeReview:
    """A take's length in `seconds`, without its silent ends, and messages on its `flaws`."""

    seconds: float
    flaws: list[str]


def review_take(path: Path, text: str) -> TakeReview:
    """Check the recording of `text` at `path`, or raise `UnusableAudioError` as a fit would."""
    recording = read_recording(path)
    problems = describe_quality_problems({"take": RecordingQuality.from_recording(recording)})
    flaws = [problem.replace(" in 1 of 1 recording (take)", "") for problem in problems]
    with open_audio(path) as decoder:
        samples = np.concatenate([block[0] for block, _ in decoder.iter_blocks()])
    # A microphone that is muted or lost during a take continues with exact zeros.
    if _is_cut_off(np.trim_zeros(samples, "b"), recording.source_sample_rate):
        flaws.append(
            "Cut off: it ends in the middle of a sound. Wait a moment before you stop, and check "
            "that the microphone stays on."
        )
    if recording.seconds < len(text) / _MAX_LETTERS_PER_SECOND:
        flaws.append("Very short: some of the sentence may be missing. Listen to it.")
    if np.abs(samples).max() < _MIN_PEAK:
        flaws.append("Very quiet: move closer to the microphone, or turn its input level up.")
    return TakeReview(recording.seconds, flaws)


def _is_cut_off(samples: np.ndarray, sample_rate: int) -> bool:
    block_length = sample_rate // 100
    power = samples[len(samples) % block_length :].reshape(-1, block_length).var(axis=1)
    noise_power, loud_power = np.quantile(power, [0.05, 0.95])
    speech_threshold = max(_MIN_SPEECH_POWER_RATIO * loud_power, 10 * noise_power)
    return bool(np.median(power[-_FINAL_BLOCK_COUNT:]) > speech_threshold)
