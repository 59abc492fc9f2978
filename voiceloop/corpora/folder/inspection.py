"""Measuring what `fit` and the pipeline will use of a user's recordings, for `check` and others."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from voiceloop.audio.decoder import TimeSpan, UnusableAudioError, measure_duration
from voiceloop.audio.recording import MAX_CLIP_SECONDS, read_recording
from voiceloop.corpora.folder.scan import open_recordings
from voiceloop.corpora.quality_checks import RecordingQuality
from voiceloop.corpora.source_recordings import SourceRecording, get_source_recordings
from voiceloop.data.records import RejectedRecording, Utterance
from voiceloop.runtime.progress import track_progress

_THREAD_COUNT = 2  # decoding releases the GIL, but so often that more threads only contend for it
_EXCERPT_SECONDS = 30
_MAX_CACHED_MEASUREMENTS = 8192


@dataclass(frozen=True)
class MeasuredRecording[Recording]:
    """A `recording` that is usable.

    Attributes:
        seconds: Its duration. That of a clip excludes leading and trailing silence.
        sample_rate: The file's own, or None if `quality` is.
        quality: For a long recording, that of an excerpt, or None if the excerpt has no speech.
    """

    recording: Recording
    seconds: float
    sample_rate: int | None
    quality: RecordingQuality | None


@dataclass(frozen=True)
class InspectionReport:
    """The `clips` that are ready, the `source_recordings` to prepare, and the `rejects`."""

    clips: list[MeasuredRecording[Utterance]]
    source_recordings: list[MeasuredRecording[SourceRecording]]
    rejects: list[RejectedRecording]

    @property
    def usable_seconds(self) -> float:
        """An upper bound on the speech: preparation and alignment may still leave some out."""
        return sum(clip.seconds for clip in self.clips) + sum(
            recording.seconds for recording in self.source_recordings
        )


def inspect_paths(paths: Sequence[Path]) -> InspectionReport:
    """Decode and measure the recordings in `paths`, which are as for `open_recordings`."""
    with open_recordings(paths, require_usable=False) as manifest:
        rejects = list(manifest.rejects)
        clips = _measure_recordings(manifest.utterances, rejects)
        source_recordings = _measure_recordings(get_source_recordings(manifest), rejects)
    rejects.sort(key=lambda reject: (reject.speaker, reject.id))
    return InspectionReport(clips, source_recordings, rejects)


def _measure_recordings[Recording: (Utterance, SourceRecording)](
    recordings: list[Recording], rejects: list[RejectedRecording]
) -> list[MeasuredRecording[Recording]]:
    """Return the usable `recordings`, and append the others to `rejects`."""
    measured = []
    with ThreadPoolExecutor(_THREAD_COUNT) as pool:
        results = pool.map(_measure_recording, recordings, buffersize=4 * _THREAD_COUNT)
        tracked_results = track_progress(results, "Checking recordings", len(recordings))
        for result, recording in zip(tracked_results, recordings, strict=True):
            if isinstance(result, str):
                rejects.append(RejectedRecording(recording.id, recording.speaker, result))
            else:
                measured.append(MeasuredRecording(recording, *result))
    return measured


type _Measurement = tuple[float, int | None, RecordingQuality | None]


def _measure_recording(recording: Utterance | SourceRecording) -> _Measurement | str:
    try:
        status = recording.audio.stat()
    except OSError as error:
        return f"undecodable: {error.strerror}"
    file_version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    may_be_long = isinstance(recording, SourceRecording)
    return _measure_audio(recording.audio, recording.span, may_be_long, file_version)


@lru_cache(_MAX_CACHED_MEASUREMENTS)
def _measure_audio(
    path: Path, span: TimeSpan | None, may_be_long: bool, file_version: object
) -> _Measurement | str:
    """Measure `span` of `path`, or return why it is unusable. `file_version` keys the cache."""
    try:
        if may_be_long:
            start, end = span or (0, math.inf)
            end = min(end, measure_duration(path))
            if end - start > MAX_CLIP_SECONDS:
                return _measure_long_audio(path, start, end)
        clip = read_recording(path, span=span)
    except UnusableAudioError as error:
        return str(error)
    return clip.seconds, clip.source_sample_rate, RecordingQuality.from_recording(clip)


def _measure_long_audio(path: Path, start: float, end: float) -> _Measurement:
    excerpt_start = (start + end - _EXCERPT_SECONDS) / 2
    try:
        excerpt = read_recording(path, span=(excerpt_start, excerpt_start + _EXCERPT_SECONDS))
    except UnusableAudioError:  # the middle may be a pause
        return end - start, None, None
    return end - start, excerpt.source_sample_rate, RecordingQuality.from_recording(excerpt)
