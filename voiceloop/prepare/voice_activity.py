"""Detecting speech with Silero VAD, and dividing it into phrases at its pauses."""

from collections.abc import Iterable, Iterator
from importlib import metadata
from itertools import count
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from voiceloop.audio.decoder import TimeSpan
from voiceloop.evaluation.speech_conventions import SAMPLE_RATE, normalize_level
from voiceloop.prepare.excerpts import iter_excerpts
from voiceloop.runtime.onnx_sessions import open_onnx_session

_MODEL_FILE = "silero_vad/data/silero_vad_16k_sequence.onnx"
_FRAME_LENGTH, _CONTEXT_LENGTH = 512, 64  # in samples, as the model requires
_FRAME_SECONDS = _FRAME_LENGTH / SAMPLE_RATE
_CHUNK_SECONDS = 500 * _FRAME_SECONDS
_HIGH_THRESHOLD, _LOW_THRESHOLD = 0.5, 0.3
_MIN_PAUSE_FRAMES = 5  # the closure of a stop is shorter
_MIN_SPEECH_FRAMES = 5
_MAX_SPEECH_FRAMES = 440
_MIN_SPLIT_FRAMES = 60
_MARGIN_FRAMES = 7


def detect_speech(blocks: Iterator[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return the probability of speech, and the power, in each 32 ms frame of `blocks`."""
    # The package's own loader needs torchaudio, and reads a whole recording at once.
    model_path = Path(str(metadata.distribution("silero-vad").locate_file(_MODEL_FILE)))
    session = open_onnx_session(model_path)
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    last_context = np.zeros((1, _CONTEXT_LENGTH), np.float32)
    probabilities, power = [np.zeros(0)], [np.zeros(0)]
    spans = ((index * _CHUNK_SECONDS, (index + 1) * _CHUNK_SECONDS) for index in count())
    for chunk in iter_excerpts(blocks, SAMPLE_RATE, spans):
        if not len(chunk):
            break
        frames = np.pad(chunk, (0, -len(chunk) % _FRAME_LENGTH)).reshape(-1, _FRAME_LENGTH)
        power.append(frames.var(axis=1))
        frames = normalize_level(frames)
        contexts = np.concatenate([last_context, frames[:, -_CONTEXT_LENGTH:]])
        inputs = {"input": np.hstack([contexts[:-1], frames]), "h": hidden, "c": cell}
        output, hidden, cell = session.run(["speech_probs", "hn", "cn"], inputs)
        probabilities.append(output.ravel())
        last_context = contexts[-1:]
    return np.concatenate(probabilities), np.concatenate(power)


def find_phrases(probabilities: np.ndarray, power: np.ndarray) -> list[TimeSpan]:
    """Return the spans between pauses, of 14 s at most, each with a margin of silence.

    `probabilities` and `power` come from `detect_speech`.
    """
    runs: list[tuple[int, int]] = []
    edges = np.flatnonzero(np.diff(np.r_[0, probabilities > _LOW_THRESHOLD, 0]))
    for start, end in edges.reshape(-1, 2):
        continues_run = runs and start - runs[-1][1] < _MIN_PAUSE_FRAMES
        runs.append((runs.pop()[0] if continues_run else int(start), int(end)))
    power = uniform_filter1d(power, 4)
    speech_runs = [
        (start, end)
        for start, end in runs
        if (probabilities[start:end] > _HIGH_THRESHOLD).sum() >= _MIN_SPEECH_FRAMES
    ]
    runs = list(_split_long_runs(speech_runs, power))
    spans = []
    for index, (start, end) in enumerate(runs):
        first, last = max(start - _MARGIN_FRAMES, 0), min(end + _MARGIN_FRAMES, len(probabilities))
        if index and start - runs[index - 1][1] < 2 * _MARGIN_FRAMES:
            first = _find_quietest_frame(power, runs[index - 1][1], start)
        if index + 1 < len(runs) and runs[index + 1][0] - end < 2 * _MARGIN_FRAMES:
            last = _find_quietest_frame(power, end, runs[index + 1][0])
        spans.append((round(first * _FRAME_SECONDS, 3), round(last * _FRAME_SECONDS, 3)))
    return spans


def _split_long_runs(
    runs: Iterable[tuple[int, int]], power: np.ndarray
) -> Iterator[tuple[int, int]]:
    for start, end in runs:
        while end - start > _MAX_SPEECH_FRAMES:
            latest = min(start + _MAX_SPEECH_FRAMES, end - _MIN_SPLIT_FRAMES)
            split_frame = _find_quietest_frame(power, start + _MIN_SPLIT_FRAMES, latest)
            yield start, split_frame
            start = split_frame
        yield start, end


def _find_quietest_frame(power: np.ndarray, first: int, last: int) -> int:
    return first + int(power[first : last + 1].argmin())
