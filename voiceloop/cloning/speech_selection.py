"""Choosing the cleanest speech of the main speaker in any recordings."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceloop.audio.denoise import denoise_speech
from voiceloop.audio.errors import UnusableAudioError
from voiceloop.audio.mono import stream_mono
from voiceloop.audio.noise import estimate_snr_db, find_noisy_clips
from voiceloop.audio.recording import normalize_speech
from voiceloop.corpora.archives import ArchiveExtractor, is_archive, open_private_extractor
from voiceloop.corpora.file_discovery import has_audio_suffix, walk_files
from voiceloop.features.autocorrelation import track_autocorrelation_peaks
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.git import exclude_from_git
from voiceloop.speaker_encoder.encoder import SpeakerEncoder
from voiceloop.speaker_encoder.frontend import (
    FRAME_RATE,
    compute_band_powers,
    compute_speech_features,
)

logger = logging.getLogger(__name__)

MIN_RECORDING_SECONDS = 5
MAX_READ_MINUTES = 20

_MIN_VOICED_SECONDS = 1.2  # about half of fluent speech is voiced
_F0_STEP_MS, _F0_RANGE_HZ, _VOICING_THRESHOLD = 30, (50, 600), 0.5
_DURATION_TOLERANCE_SECONDS = 0.1
_MAX_SELECTED_SECONDS = 30
_SEGMENT_BLOCKS = 200, 400  # of 10 ms; a segment ends at the quietest moment in this range
_PAUSE_BLOCKS = 10
_MIN_SNR_DB = 10
_CLEAN_SNR_DB = 28.0  # a higher estimate varies with a segment's pauses more than with its noise
_MIN_SPEECH_SCORE = -2.5  # clean speech scores 1 to 10, and noises -4 or less
_MIN_HALF_SPEECH_SCORE = -8.0
_MIN_SCORED_FRAMES = 20
_MIN_SAME_SPEAKER_SIMILARITY = 0.3
_MIN_CLUSTERED_SEGMENTS = 3  # two cannot show which is the main speaker
_AMPLE_VOICED_SECONDS = 5
_MAX_SNR_DEFICIT_DB = 8  # under the segments that give ample speech


class TooLittleSpeechError(VoiceLoopError):
    """The recordings hold too little usable speech to clone."""


@dataclass(frozen=True, kw_only=True)
class SpeechSegment:
    """A few seconds of speech: int16 `samples` at the standard level, and their `vector`."""

    samples: np.ndarray
    vector: np.ndarray
    voiced_seconds: float
    snr_db: float


def read_clean_speech(
    paths: Sequence[Path], encoder: SpeakerEncoder, sample_rate: int
) -> np.ndarray:
    """Return the main speaker's best speech in `paths`, joined, as int16 at `sample_rate`.

    `paths` are recordings, directories or archives. They are kept out of git.

    Raises:
        TooLittleSpeechError: They are too short, or hold too little speech of one person.
    """
    segments: list[SpeechSegment] = []
    total_seconds = 0.0
    with open_private_extractor(paths) as extract_archive:
        for samples in _read_recordings(paths, extract_archive, sample_rate):
            total_seconds += len(samples) / sample_rate
            segments += find_speech_segments(samples, sample_rate, encoder)
    source = ", ".join(map(str, paths))
    advice = f"give {MIN_RECORDING_SECONDS} s or more of one person speaking, in a quiet room"
    if total_seconds < MIN_RECORDING_SECONDS - _DURATION_TOLERANCE_SECONDS:
        raise TooLittleSpeechError(f"{source} lasts only {total_seconds:.1f} s: {advice}")
    segments = select_main_speaker(segments)
    if (voiced_seconds := _sum_voiced_seconds(segments)) < _MIN_VOICED_SECONDS:
        raise TooLittleSpeechError(
            f"{source} has {voiced_seconds:.1f} s of voiced speech: {advice}"
        )
    selected = _select_cleanest_segments(segments, sample_rate)
    speech = np.concatenate([segment.samples for segment in selected])
    if (snr_db := estimate_snr_db(speech, sample_rate)) < _MIN_SNR_DB:
        raise TooLittleSpeechError(
            f"{source} is too noisy, with an SNR of {snr_db:.0f} dB: {advice}"
        )
    return denoise_speech(speech, sample_rate) if find_noisy_clips({source: snr_db}) else speech


def find_speech_segments(
    samples: np.ndarray, sample_rate: int, encoder: SpeakerEncoder
) -> Iterator[SpeechSegment]:
    """Split float `samples` at quiet moments, and yield the parts that hold speech."""
    for part in _split_at_pauses(samples, sample_rate // FRAME_RATE):
        try:
            normalized = normalize_speech(part - part.mean(), sample_rate)
        except UnusableAudioError:
            continue
        powers = compute_band_powers(normalized, sample_rate)
        if _is_speech(encoder, compute_speech_features(powers).frames):
            yield SpeechSegment(
                samples=normalized,
                vector=encoder.encode_band_powers([powers]),
                voiced_seconds=_measure_voiced_seconds(normalized, sample_rate),
                snr_db=estimate_snr_db(normalized, sample_rate),
            )


def _measure_voiced_seconds(samples: np.ndarray, sample_rate: int) -> float:
    f0 = track_autocorrelation_peaks(
        samples.astype(np.float64), sample_rate, _F0_STEP_MS, _F0_RANGE_HZ, _VOICING_THRESHOLD
    )
    return np.count_nonzero(f0) * _F0_STEP_MS / 1000


def _is_speech(encoder: SpeakerEncoder, frames: np.ndarray) -> bool:
    """The halves are scored too, since music followed by a word fits no single Gaussian either."""
    return (
        len(frames) >= _MIN_SCORED_FRAMES
        and _compute_speech_score(encoder, frames) >= _MIN_SPEECH_SCORE
        and all(
            _compute_speech_score(encoder, half - half.mean(0)) >= _MIN_HALF_SPEECH_SCORE
            for half in np.array_split(frames, 2)
        )
    )


def _compute_speech_score(encoder: SpeakerEncoder, frames: np.ndarray) -> float:
    """Return how much better `encoder`'s model of speech fits `frames` than a Gaussian does.

    The Gaussian is fitted to `frames` themselves, so it wins on noise, hum and most music. The
    result is a mean difference of log likelihoods.
    """
    gaussian_score = -(np.log(frames.var(0) + 1e-6) + 1).sum() / 2
    return float(encoder.background.score_components(frames).max(1).mean() - gaussian_score)


def select_main_speaker(segments: list[SpeechSegment]) -> list[SpeechSegment]:
    """Return those of `segments` that belong to the person with the most speech."""
    if len(segments) < _MIN_CLUSTERED_SEGMENTS:
        return segments
    vectors = np.array([segment.vector for segment in segments])
    seconds = np.array([segment.voiced_seconds for segment in segments])
    similarities = vectors @ vectors.T
    # Squared, because a segment that spans a change of speaker is fairly similar to both people.
    typical_index = (np.square(similarities.clip(0)) @ seconds).argmax()
    is_member = similarities[typical_index] >= _MIN_SAME_SPEAKER_SIMILARITY
    return [segment for segment, is_kept in zip(segments, is_member, strict=True) if is_kept]


def _select_cleanest_segments(
    segments: list[SpeechSegment], sample_rate: int
) -> list[SpeechSegment]:
    """Take `segments` by falling SNR, until the rest are much noisier or not needed."""
    selected: list[SpeechSegment] = []
    min_snr_db = _CLEAN_SNR_DB
    for segment in sorted(segments, key=lambda segment: -segment.snr_db):
        sample_count = sum(len(each.samples) for each in (*selected, segment))
        if _sum_voiced_seconds(selected) < _AMPLE_VOICED_SECONDS:
            min_snr_db = min(segment.snr_db - _MAX_SNR_DEFICIT_DB, _CLEAN_SNR_DB)
        elif segment.snr_db < min_snr_db or sample_count > _MAX_SELECTED_SECONDS * sample_rate:
            break
        selected.append(segment)
    return selected


def _sum_voiced_seconds(segments: list[SpeechSegment]) -> float:
    return sum(segment.voiced_seconds for segment in segments)


def _split_at_pauses(samples: np.ndarray, hop: int) -> list[np.ndarray]:
    min_blocks, max_blocks = _SEGMENT_BLOCKS
    cuts = [0]
    while len(samples) // hop - cuts[-1] > min_blocks + max_blocks // 2:
        end = min(cuts[-1] + max_blocks, len(samples) // hop - min_blocks // 2)
        blocks = samples[(cuts[-1] + min_blocks) * hop : end * hop].reshape(-1, hop)
        powers = np.convolve(blocks.var(1), np.ones(_PAUSE_BLOCKS), "valid")
        cuts.append(cuts[-1] + min_blocks + int(powers.argmin()) + _PAUSE_BLOCKS // 2)
    return (
        np.split(samples, np.array(cuts[1:], int) * hop)
        if len(samples) >= min_blocks // 4 * hop
        else []
    )


def _read_recordings(
    paths: Sequence[Path], extract_archive: ArchiveExtractor, sample_rate: int
) -> Iterator[np.ndarray]:
    """Yield the samples of each recording in `paths`, up to `MAX_READ_MINUTES` in all.

    An unusable file is an error if `paths` names it, and is skipped in a directory or an archive.
    """
    remaining_count = MAX_READ_MINUTES * 60 * sample_rate
    files = [file for path in paths for file in _list_audio_files(path, extract_archive)]
    exclude_from_git(*paths)
    for file in dict.fromkeys(files):
        blocks = [np.zeros(0, np.float32)]
        try:
            with closing(stream_mono(file, sample_rate)) as stream:
                while remaining_count > 0 and (block := next(stream, None)) is not None:
                    blocks.append(block)
                    remaining_count -= len(block)
        except UnusableAudioError as error:
            if file in paths:
                raise VoiceLoopError(f"{file} is {error}") from None
            logger.warning("%s is left out, %s", file.name, error)
            continue
        yield np.concatenate(blocks)
        if remaining_count <= 0:
            logger.info("Only the first %d minutes were read.", MAX_READ_MINUTES)
            return


def _list_audio_files(path: Path, extract_archive: ArchiveExtractor) -> list[Path]:
    if not path.exists():
        raise VoiceLoopError(f"{path} is not a directory or a file: check the path")
    if not (path.is_dir() or (not has_audio_suffix(path) and is_archive(path))):
        return [path]
    directory = path if path.is_dir() else extract_archive(path)
    if not (files := list(filter(has_audio_suffix, walk_files(directory)))):
        raise VoiceLoopError(f"{path} has no recordings: give audio or video files")
    return files
