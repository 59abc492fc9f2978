"""Copying a corpus into the pipeline's own format, so that no later stage reads the source."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from voiceloop.audio.decoder import TimeSpan, UnusableAudioError
from voiceloop.audio.denoise import denoise_speech
from voiceloop.audio.noise import compute_noise_severity, estimate_snr_db, find_noisy_clips
from voiceloop.audio.recording import NormalizedRecording, read_recording
from voiceloop.corpora.errors import RejectedRecordingsError
from voiceloop.corpora.stored_corpus import NOTICE_FILE_NAME
from voiceloop.data.array_store import ShardedArrayStore, write_array_store
from voiceloop.data.cache import ResultCache, compute_algorithm_fingerprint
from voiceloop.data.manifests import log_rejects, write_corpus_tables
from voiceloop.data.records import CorpusManifest, RejectedRecording, Utterance
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.voicefile.config import SAMPLE_RATES

_MIN_DENOISED_SNR_DB = 6  # a sustained vowel is as stationary as noise, and would be removed


def ingest_recordings(
    manifest: CorpusManifest,
    output_directory: Path,
    cache: ResultCache,
    denoise_noisy_clips: bool = False,
) -> None:
    """Decode the utterances of `manifest`, and write what `StoredCorpus` reads.

    Args:
        manifest: The utterances, and the rejects so far.
        output_directory: Receives `audio/`, `utterances.parquet`, `rejects.parquet` and any notice.
        cache: Holds decoded recordings, so that an interrupted run resumes.
        denoise_noisy_clips: Denoise the clips that `check` reports as noisy. The column
            `noisiness` has their noise severity, and 0 for all other clips.
    """
    utterances = manifest.utterances
    jobs = [(utterance.audio, utterance.span) for utterance in utterances]
    keys = compute_clip_keys(utterances, read_recording.__module__)
    recordings = cache.map_cached(_decode_clip, keys, jobs.__getitem__, "Reading recordings")
    severities: dict[str, float] = {}
    if denoise_noisy_clips:
        severities = _measure_noise_severities(utterances, recordings)
        denoiser_fingerprint = compute_algorithm_fingerprint(denoise_speech.__module__)
        is_noisy = [utterance.key in severities for utterance in utterances]
        keys = [
            compute_fingerprint(key, denoiser_fingerprint) if is_noisy[index] else key
            for index, key in enumerate(keys)
        ]
        recordings = cache.map_cached(
            _decode_clip, keys, lambda index: (*jobs[index], is_noisy[index]), "Removing noise"
        )
    rows, rejects, stored_keys = [], list(manifest.rejects), []
    with write_array_store(output_directory / "audio") as store:
        for utterance, key, recording in zip(utterances, keys, recordings, strict=True):
            if isinstance(recording, str):
                rejects.append(RejectedRecording(utterance.id, utterance.speaker, recording))
                continue
            store.append(recording.samples, utterance.key)
            stored_keys.append(key)
            rows.append(
                {
                    "key": utterance.key,
                    "id": utterance.id,
                    "speaker": utterance.speaker,
                    "text": utterance.text,
                    "language": manifest.speaker_languages.get(utterance.speaker, ""),
                    "seconds": recording.seconds,
                    "sample_rate": recording.sample_rate,
                    "digest": compute_fingerprint(recording.samples.tobytes()),
                    "noisiness": severities.get(utterance.key, 0.0),
                }
            )
    write_stored_tables(output_directory, pd.DataFrame(rows), rejects)
    if manifest.notice:
        (output_directory / NOTICE_FILE_NAME).write_text(manifest.notice, encoding="utf-8")
    cache.link_to_store(ShardedArrayStore(output_directory / "audio"), stored_keys)
    cache.remove_unused_entries()


def compute_clip_keys(utterances: list[Utterance], module: str) -> list[str]:
    """Return a cache key for what the code in `module` computes from each of `utterances`."""
    code_fingerprint = compute_algorithm_fingerprint(module)
    file_fingerprints = {path: _fingerprint_file(path) for path in {u.audio for u in utterances}}
    return [
        compute_fingerprint(
            file_fingerprints[utterance.audio], utterance.span, code_fingerprint, SAMPLE_RATES
        )
        for utterance in utterances
    ]


def write_stored_tables(
    output_directory: Path, utterances: pd.DataFrame, rejects: list[RejectedRecording]
) -> None:
    """Write `utterances` and `rejects` to `output_directory`, or raise if nothing is usable."""
    if utterances.empty:
        log_rejects(rejects)
        raise RejectedRecordingsError("no recording is usable", rejects)
    write_corpus_tables(output_directory, utterances, rejects)


def _measure_noise_severities(
    utterances: list[Utterance], recordings: Iterable[NormalizedRecording | str]
) -> dict[str, float]:
    """Return the noise severity of each clip that is to be denoised, by its key."""
    snrs_by_speaker: dict[str, dict[str, float]] = defaultdict(dict)
    for utterance, recording in zip(utterances, recordings, strict=True):
        if not isinstance(recording, str):
            snr_db = estimate_snr_db(recording.samples, recording.sample_rate)
            snrs_by_speaker[utterance.speaker][utterance.key] = snr_db
    return {
        key: compute_noise_severity(snrs_db[key])
        for snrs_db in snrs_by_speaker.values()
        for key in find_noisy_clips(snrs_db)
        if snrs_db[key] > _MIN_DENOISED_SNR_DB
    }


def _fingerprint_file(path: Path) -> str:
    try:
        return compute_fingerprint(path, path.name)  # the name may select an audio track
    except OSError as error:  # `_decode_clip` will reject this file
        return compute_fingerprint(str(error))


def _decode_clip(
    path: Path, span: TimeSpan | None, should_denoise: bool = False
) -> NormalizedRecording | str:
    """Return the decoded clip, or the reason for rejecting it."""
    try:
        recording = read_recording(path, span=span)
    except UnusableAudioError as error:
        return str(error)
    if should_denoise:
        return replace(recording, samples=denoise_speech(recording.samples, recording.sample_rate))
    return recording
