"""Encoding a clip's two files, and the hashes that show whether a user has modified them."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from voiceloop.audio.decoder import TimeSpan, open_audio
from voiceloop.audio.mono import stream_mono
from voiceloop.corpora.source_recordings import SourceRecording
from voiceloop.prepare.excerpts import iter_excerpts
from voiceloop.prepare.state_files import RecordingRecord, WrittenClip

UNKNOWN_HASH = ""  # no file has it, so the clip counts as modified

_PEAK_AMPLITUDE = 0.9


def fill_missing_hashes(record: RecordingRecord, recording: SourceRecording) -> None:
    """Give each clip of `record` that lacks an `audio_hash` that of its span in `recording`."""
    names = [name for name, clip in record.clips.items() if clip.audio_hash is None]
    names.sort(key=lambda name: record.clips[name].span)
    wav_files = encode_spans(recording, [record.clips[name].span for name in names])
    for name, wav_bytes in zip(names, wav_files, strict=True):
        record.clips[name] = replace(record.clips[name], audio_hash=hash_bytes(wav_bytes))


def encode_spans(recording: SourceRecording, spans: Sequence[TimeSpan]) -> Iterator[bytes]:
    """Yield a peak-normalized WAV file for each of the sorted `spans` of `recording`."""
    if not spans:
        return
    with open_audio(recording.audio) as decoder:
        sample_rate = next(decoder.iter_blocks(recording.span))[1]
    blocks = stream_mono(recording.audio, sample_rate, recording.span)
    for samples in iter_excerpts(blocks, sample_rate, spans):
        buffer = io.BytesIO()  # libsndfile's callbacks would swallow the error of a full disk
        gain = _PEAK_AMPLITUDE / max(np.abs(samples).max(initial=0), 1e-6)
        soundfile.write(buffer, samples * gain, sample_rate, "PCM_16", format="WAV")
        yield buffer.getvalue()


def encode_transcript(text: str) -> bytes:
    """Return the contents of the transcript file for `text`."""
    return f"{text}\n".encode()


def get_file_hashes(name: str, clip: WrittenClip) -> dict[str, str]:
    """Return the hashes, by file name, with which `clip` was written as `name`."""
    return {
        f"{name}.wav": clip.audio_hash or UNKNOWN_HASH,
        f"{name}.txt": hash_bytes(encode_transcript(clip.text)),
    }


def has_hash(path: Path, expected_hash: str) -> bool:
    """Return whether `path` is a file with `expected_hash`."""
    return path.is_file() and hash_bytes(path.read_bytes()) == expected_hash


def hash_bytes(data: bytes) -> str:
    """Return the hash of `data`, as records store it."""
    return hashlib.sha256(data).hexdigest()[:32]
