"""Transcribing a recording: its phrases, their words, and their speaker embeddings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, islice
from pathlib import Path

import numpy as np

from voiceloop.audio.decoder import TimeSpan, UnusableAudioError
from voiceloop.audio.mono import stream_mono
from voiceloop.corpora.source_recordings import SourceRecording
from voiceloop.evaluation.speaker_embeddings import compute_speaker_embedding
from voiceloop.evaluation.whisper import PhraseWindow, load_whisper
from voiceloop.evaluation.whisper_windows import (
    BATCH_SIZE,
    normalize_window,
    pack_windows,
    transcribe_windows,
)
from voiceloop.prepare.config import PrepareConfig
from voiceloop.prepare.excerpts import iter_excerpts
from voiceloop.prepare.language_check import LanguageMismatchError
from voiceloop.prepare.phrases import TranscribedPhrase
from voiceloop.prepare.spoken_language import IDENTIFIER_SIZE, select_spoken_language
from voiceloop.prepare.state_files import load_cached_array, save_cached_array
from voiceloop.prepare.voice_activity import SAMPLE_RATE, detect_speech, find_phrases
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.progress import ProgressTask, track_progress
from voiceloop.text.languages import get_language


@dataclass(frozen=True)
class RecordingTranscript:
    """A recording's phrases, their speaker embeddings [phrases, width], and its espeak code."""

    phrases: list[TranscribedPhrase]
    embeddings: np.ndarray
    language: str


def transcribe_recording(
    recording: SourceRecording, config: PrepareConfig, cache_directory: Path
) -> RecordingTranscript:
    """Transcribe `recording` as `config` specifies, or raise `UnusableAudioError`.

    Each batch's result is stored in `cache_directory`, so that an interrupted run resumes.
    """
    blocks = stream_mono(recording.audio, SAMPLE_RATE, recording.span)
    spans = find_phrases(*detect_speech(track_progress(blocks, "Finding speech", unit="block")))
    if not spans:
        raise UnusableAudioError("silent: no speech was found in it")
    windows = pack_windows(spans, lambda span: span[1] - span[0])
    middle_window = windows[len(windows) // 2]  # the start may be an announcement, or a jingle
    language = _resolve_language(recording, middle_window, config)
    whisper_size = config.whisper_size or get_language(language).default_whisper_size
    excerpts = read_excerpts(recording, spans)
    phrases, embeddings = [], []
    with ProgressTask(f"Transcribing {recording.audio.name}", len(spans), unit="phrase") as task:
        for batch in batched(windows, BATCH_SIZE, strict=False):
            audio = [list(islice(excerpts, len(window))) for window in batch]
            batch_spans = [span for window in batch for span in window]
            rows = _analyze_batch(audio, whisper_size, language, cache_directory)
            for span, row in zip(batch_spans, rows, strict=True):
                fields = (row[name].item() for name in ("text", "tokens", "score"))
                phrases.append(TranscribedPhrase(span, *fields))
            embeddings.append(rows["voice"].copy())
            task.advance(len(batch_spans))
    return RecordingTranscript(phrases, np.concatenate(embeddings), language)


def read_excerpts(recording: SourceRecording, spans: Iterable[TimeSpan]) -> Iterator[np.ndarray]:
    """Yield the samples, at `SAMPLE_RATE`, of the sorted `spans` of `recording`."""
    blocks = stream_mono(recording.audio, SAMPLE_RATE, recording.span)
    return iter_excerpts(blocks, SAMPLE_RATE, spans)


def _resolve_language(
    recording: SourceRecording, spans: Sequence[TimeSpan], config: PrepareConfig
) -> str:
    """Detect or verify the language. Given a wrong one, Whisper translates with high confidence."""
    if config.language and (recording.has_script or not config.verify_language):
        return config.language
    window = normalize_window(list(read_excerpts(recording, spans)))
    whisper = load_whisper(config.whisper_size or IDENTIFIER_SIZE)
    language = select_spoken_language(whisper.identify_language([window]), config.language)
    if config.language and language != config.language:
        raise LanguageMismatchError(language)
    return language


def _analyze_batch(
    windows: Sequence[PhraseWindow], whisper_size: str, language: str, cache_directory: Path
) -> np.ndarray:
    """Return a structured array with a row for each phrase, from the cache if possible."""
    excerpts = [excerpt for window in windows for excerpt in window]
    key = compute_fingerprint(whisper_size, language, *(excerpt.tobytes() for excerpt in excerpts))
    cache_path = cache_directory / f"{key}.npy"
    if (rows := load_cached_array(cache_path)) is not None:
        return rows
    transcripts = transcribe_windows(load_whisper(whisper_size), windows, language)
    embeddings = [compute_speaker_embedding(excerpt, SAMPLE_RATE) for excerpt in excerpts]
    text_dtype = f"U{max(len(transcript.text) for transcript in transcripts) + 1}"
    rows = np.array(
        [
            (transcript.text, transcript.token_count, transcript.log_probability, embedding)
            for transcript, embedding in zip(transcripts, embeddings, strict=True)
        ],
        [
            ("text", text_dtype),
            ("tokens", "i4"),
            ("score", "f4"),
            ("voice", "f2", len(embeddings[0])),
        ],
    )
    save_cached_array(cache_path, rows)
    return rows
