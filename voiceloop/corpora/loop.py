"""The original VoiceLoop release's data: phones, durations and frames, without audio."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from voiceloop.corpora.definition import define_published_corpus, list_downloaded_files
from voiceloop.corpora.download import download_file
from voiceloop.corpora.ingest import write_stored_tables
from voiceloop.corpora.listing import NameList, build_manifest, parse_names, select_speakers
from voiceloop.corpora.loop_arrays import (
    HOP_MS,
    NORM_PATH,
    SAMPLE_RATE,
    LoopArrays,
    read_loop_arrays,
    read_normalization_statistics,
)
from voiceloop.data.array_store import write_array_store
from voiceloop.data.cache import ResultCache
from voiceloop.data.records import CorpusManifest, RejectedRecording, Utterance
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.progress import track_progress

_MIN_FRAME_COUNT = 10


@dataclass(frozen=True, kw_only=True)
class LoopOptions:
    """`corpora.loop`. No `speakers` means all. The data is for non-commercial use only."""

    speakers: NameList = ()
    url: str = "https://dl.fbaipublicfiles.com/loop/vctk_data.zip"
    sha256: str | None = None  # none is published


def download_loop(options: LoopOptions) -> list[Path]:
    """Download `options.url`, and return its files."""
    return list_downloaded_files(download_file(options.url, options.sha256))


def list_loop(files: list[Path], options: LoopOptions) -> CorpusManifest:
    """Build the manifest of `options.speakers` from `files`. Texts are read during ingestion."""
    paths_by_id = {path.stem: path for path in files if path.suffix == ".npz"}
    utterances = (
        Utterance(utterance_id, utterance_id.partition("_")[0], "", path)
        for utterance_id, path in paths_by_id.items()
    )
    return select_speakers(build_manifest(utterances), parse_names(options.speakers))


def ingest_loop_features(
    manifest: CorpusManifest, output_directory: Path, cache: ResultCache
) -> None:
    """Write the phones, times and frames of `manifest` to `output_directory`.

    `cache` is unused, as reading these files is as fast as reading a cache.
    """
    rows, rejects = [], list(manifest.rejects)
    with (
        write_array_store(output_directory / "times") as time_store,
        write_array_store(output_directory / "frames") as frame_store,
    ):
        for utterance in track_progress(manifest.utterances, "Reading features"):
            directory = utterance.audio.parent
            mean, deviation = read_normalization_statistics(
                directory.parent / NORM_PATH, directory / NORM_PATH, directory / NORM_PATH.name
            )
            try:
                arrays = read_loop_arrays(utterance.audio)
                normalized_frames, boundaries = _get_frames_and_boundaries(arrays)
            except VoiceLoopError as error:
                reason = f"undecodable: {error}"
                rejects.append(RejectedRecording(utterance.id, utterance.speaker, reason))
                continue
            time_store.append(np.c_[boundaries[:-1], boundaries[1:]], utterance.key)
            frames = (normalized_frames * deviation + mean).astype(np.float32)
            frame_store.append(frames, utterance.key)
            rows.append(
                {
                    "key": utterance.key,
                    "id": utterance.id,
                    "speaker": utterance.speaker,
                    "text": arrays.text,
                    "seconds": boundaries[-1],
                    "digest": compute_fingerprint(utterance.audio),
                    "phones": " ".join(arrays.phones),
                    "sample_rate": SAMPLE_RATE,
                }
            )
    write_stored_tables(output_directory, pd.DataFrame(rows), rejects)


def _get_frames_and_boundaries(arrays: LoopArrays) -> tuple[np.ndarray, np.ndarray]:
    """Return the validated frames of `arrays`, and its phone boundaries in seconds."""
    if arrays.frames is None or len(arrays.frames) < _MIN_FRAME_COUNT:
        raise VoiceLoopError(f"`audio_features` is missing, or has under {_MIN_FRAME_COUNT} frames")
    durations = np.empty(0) if arrays.durations is None else arrays.durations.ravel()
    if len(durations) != len(arrays.phone_ids) or durations.min() < 0 or not durations.any():
        raise VoiceLoopError("`durations` must have one non-negative value for each phone")
    boundaries = np.concatenate([[0], durations.cumsum()]) * len(arrays.frames) / durations.sum()
    return arrays.frames, boundaries * HOP_MS / 1000


LOOP_CORPUS = define_published_corpus(
    name="loop",
    options_type=LoopOptions,
    download=download_loop,
    list_files=list_loop,
    layout="norm_info/norm.dat with numpy_features/SPEAKER_ID.npz and so on",
    ingest=ingest_loop_features,
)
