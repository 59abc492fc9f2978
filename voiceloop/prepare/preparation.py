"""Preparing recordings into a directory of clips."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from voiceloop.audio.decoder import UnusableAudioError
from voiceloop.audio.recording import read_recording
from voiceloop.audio.tracks import AMBIGUOUS_TRACKS_CATEGORY
from voiceloop.corpora.errors import RejectedRecordingsError
from voiceloop.corpora.listing import build_manifest
from voiceloop.corpora.source_recordings import SourceRecording, get_source_recordings
from voiceloop.data.records import CorpusManifest, RejectedRecording, Utterance
from voiceloop.prepare.clip_directory import ClipDirectory, format_time_span, open_clip_directory
from voiceloop.prepare.config import PrepareConfig
from voiceloop.prepare.language_check import LanguageMismatchError
from voiceloop.prepare.phrases import ClipSegment
from voiceloop.runtime.errors import VoiceLoopError, report_missing_extra
from voiceloop.runtime.hashing import compute_fingerprint

logger = logging.getLogger(__name__)

_WHOLE_CLIP_SPAN = (0.0, 300.0)  # no clip's file is longer
_CONCLUSIVE_MISMATCH_COUNT = 5


def prepare_recordings(
    recordings: Sequence[SourceRecording],
    output_directory: Path,
    config: PrepareConfig,
    rejects: Sequence[RejectedRecording] = (),
    *,
    ready_clip_count: int = 0,
) -> CorpusManifest:
    """Cut `recordings` into clips, and return those, with their texts as first written.

    Args:
        recordings: Several speakers get a subdirectory each.
        output_directory: It may hold the output of earlier runs.
        config: The language and Whisper's size.
        rejects: Files that were rejected earlier, to be listed with the rest.
        ready_clip_count: How many other clips are known to be in `config.language`.

    Raises:
        VoiceLoopError: With `config.verify_language`, most recordings are in another language.
    """
    has_several_speakers = len({recording.speaker for recording in recordings}) > 1
    hash_file = lru_cache(1)(compute_fingerprint)  # a file's labelled spans are consecutive
    prepared: list[tuple[str, SourceRecording]] = []
    unusable = list(rejects)
    detected_languages: list[str] = []
    for reject in rejects:
        if recordings and reject.reason.startswith(AMBIGUOUS_TRACKS_CATEGORY):
            logger.warning("%s is left out, %s", reject.id, reject.reason)
    with open_clip_directory(output_directory) as directory:
        for recording in recordings:
            key = compute_fingerprint(hash_file(recording.audio), recording.span, recording.id)
            config_hash = compute_fingerprint(recording.text, *recording.scripts, config)
            try:
                if not directory.is_up_to_date(key, config_hash):
                    segments = _segment_recording(recording, config, directory.state_directory)
                    name_parts = [recording.speaker] * has_several_speakers + [recording.id]
                    directory.update_clips(key, recording, name_parts, segments, config_hash)
                prepared.append((key, recording))
            except UnusableAudioError as error:
                unusable.append(RejectedRecording(recording.id, recording.speaker, str(error)))
                if isinstance(error, LanguageMismatchError):
                    detected_languages.append(error.detected_language)
                else:
                    logger.warning("%s is left out, %s", recording.audio.name, error)
            matching_count = ready_clip_count + len(prepared)
            if len(detected_languages) > matching_count and (
                len(detected_languages) >= _CONCLUSIVE_MISMATCH_COUNT or recording is recordings[-1]
            ):
                raise _make_language_error(detected_languages, config)
        entries = [
            entry
            for key, recording in prepared
            for entry in _list_entries(directory, key, recording)
        ]
        directory.write_reject_log([f"{reject.id}, {reject.reason}" for reject in unusable])
    return build_manifest([*entries, *unusable])


def prepare_pending_recordings(
    manifest: CorpusManifest, language: str, output_directory: Path
) -> CorpusManifest:
    """Return `manifest` with its source recordings replaced by clips in `output_directory`.

    This is for `fit` and the pipeline, where `language` is the voice's.
    """
    if not (recordings := get_source_recordings(manifest)):
        return manifest
    config = PrepareConfig(language=language, verify_language=True)
    prepared = prepare_recordings(
        recordings, output_directory, config, ready_clip_count=len(manifest.utterances)
    )
    if not (manifest.utterances or prepared.utterances):
        raise RejectedRecordingsError("no recording is usable", prepared.rejects)
    logger.info("Prepared: %s.", format_summary(prepared))
    return build_manifest(
        [*manifest.utterances, *prepared.utterances, *manifest.rejects, *prepared.rejects]
    )


def format_summary(manifest: CorpusManifest) -> str:
    """Count the clips of `manifest`, and its rejects by category."""
    categories = Counter(reject.reason.partition(":")[0] for reject in manifest.rejects)
    details = ", ".join(f"{count} {category}" for category, count in categories.most_common())
    clips = f"{len(manifest.utterances)} clip{'s' * (len(manifest.utterances) != 1)}"
    return f"{clips} kept, {len(manifest.rejects)} left out" + f" ({details})" * bool(details)


def _segment_recording(
    recording: SourceRecording, config: PrepareConfig, cache_directory: Path
) -> list[ClipSegment]:
    if recording.is_clip:
        read_recording(recording.audio, span=recording.span)  # it raises for an unusable one
        return [ClipSegment(_WHOLE_CLIP_SPAN, recording.text)]
    with report_missing_extra("fit", "preparing recordings"):
        from voiceloop.prepare.script import ScriptIndex, read_script
        from voiceloop.prepare.selection import select_segments
        from voiceloop.prepare.speaker_filter import label_speakers
        from voiceloop.prepare.transcription import read_excerpts, transcribe_recording

        # Read first, so that an invalid script is reported before hours of transcription.
        lines = [line for path in recording.scripts for line in read_script(path)]
        transcript = transcribe_recording(recording, config, cache_directory)
    phrases = transcript.phrases
    labels = label_speakers(
        transcript.embeddings,
        np.array([phrase.seconds for phrase in phrases]),
        lambda indices: read_excerpts(recording, [phrases[index].span for index in indices]),
    )
    if len(indices := np.flatnonzero(labels.is_other_session)):
        logger.warning(
            "%s sounds different from %s. That part is kept as the same person on another day: if "
            "it is someone else, cut it from the recording",
            recording.audio.name,
            format_time_span((phrases[indices[0]].span[0], phrases[indices[-1]].span[1])),
        )
    script = None
    if recording.has_script:
        script = ScriptIndex(lines or [recording.text], transcript.language)
    return select_segments(transcript, labels.is_other_speaker, script)


def _list_entries(
    directory: ClipDirectory, key: str, recording: SourceRecording
) -> Iterator[Utterance | RejectedRecording]:
    if not (record := directory.records.get(key)):
        reason = "duplicate: another recording holds the same audio"
        yield RejectedRecording(recording.id, recording.speaker, reason)
        return
    for name, clip in record.clips.items():
        audio_path = directory.get_clip_paths(name)[0]
        if audio_path.exists():
            yield Utterance(audio_path.stem, recording.speaker, clip.text, audio_path)
    for segment in record.left_out:
        segment_id = f"{recording.id}-{round(segment.span[0] * 1000):08}"
        yield RejectedRecording(segment_id, recording.speaker, segment.reason)


def _make_language_error(detected_languages: list[str], config: PrepareConfig) -> VoiceLoopError:
    detected_language = Counter(detected_languages).most_common(1)[0][0]
    return VoiceLoopError(
        f"the recordings sound like the language {detected_language}, but the voice speaks "
        f"{config.language}: set the language to {detected_language} or, if the detection is "
        "wrong, add their text"
    )
