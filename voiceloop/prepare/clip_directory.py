"""The output directory. Updating it never undoes a user's edit, nor writes any audio twice.

New clips are written to a staging directory, and moved into place once their record is saved. So
after any interruption, a recorded clip that is in neither directory was deleted by the user.
"""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from voiceloop.audio.decoder import TimeSpan, UnusableAudioError, measure_duration
from voiceloop.corpora.source_recordings import SourceRecording
from voiceloop.prepare.audio_matching import assemble_envelope, compute_envelope, locate_spans
from voiceloop.prepare.clip_files import (
    UNKNOWN_HASH,
    encode_spans,
    encode_transcript,
    fill_missing_hashes,
    get_file_hashes,
    has_hash,
    hash_bytes,
)
from voiceloop.prepare.phrases import ClipSegment
from voiceloop.prepare.state_files import (
    RecordingRecord,
    WrittenClip,
    load_cached_array,
    read_record,
    save_cached_array,
    write_record,
)
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import make_file_names, report_full_disk, write_atomically

REJECT_LOG_NAME = "left-out.log"
STATE_DIRECTORY_NAME = ".prepare"

_CLIP_NAME = re.compile(r"(.*?)(?:-(\d{8}))?", re.DOTALL)  # a stem and a start in milliseconds
_MAX_OVERLAP_SECONDS = 0.4  # boundaries move this far within a pause when a recording is edited
_REMOVED_SPAN = (0.0, 0.0)  # of a clip whose audio was cut from the recording


@contextmanager
def open_clip_directory(path: Path) -> Iterator[ClipDirectory]:
    """Create and lock the output directory `path`, and complete any interrupted update."""
    with report_full_disk(path):
        (path / STATE_DIRECTORY_NAME).mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(path / STATE_DIRECTORY_NAME / "lock", timeout=0).acquire()
        except Timeout:
            raise VoiceLoopError(f"another run is writing to {path}: wait for it to end") from None
        with lock:
            yield ClipDirectory(path)


class ClipDirectory:
    """The clips in `path`, and their `records` by a key that identifies each recording's file."""

    def __init__(self, path: Path) -> None:
        self.path, self.state_directory = path, path / STATE_DIRECTORY_NAME
        self._staging_directory = self.state_directory / "staging"
        record_paths = sorted(self.state_directory.glob("[!.]*.json"))
        self.records = {file.stem: read_record(file) for file in record_paths}
        for key, record in self.records.items():
            if record.replaced_files is not None:
                self._commit_staged_clips(key)
            self._reconcile_record(record)
        self._used_stems = {record.stem.casefold() for record in self.records.values()}
        self._unrecorded_names: dict[str, list[str]] = defaultdict(list)
        recorded_names = {name for record in self.records.values() for name in record.clips}
        for file in sorted(path.rglob("*")):
            name = file.relative_to(path).with_suffix("").as_posix()
            self._used_stems |= {name.casefold(), name.casefold().rpartition("-")[0]}
            if file.suffix == ".wav" and name not in recorded_names:
                self._unrecorded_names[_parse_clip_name(name)[0]].append(name)

    def get_clip_paths(self, name: str) -> tuple[Path, Path]:
        """Return the audio file and the transcript of the clip `name`."""
        return self.path / f"{name}.wav", self.path / f"{name}.txt"

    def is_up_to_date(self, key: str, config_hash: str) -> bool:
        """Return whether the recording `key` was prepared with `config_hash`."""
        record = self.records.get(key)
        return bool(record and record.finished_with == config_hash and not record.is_outdated)

    def update_clips(
        self,
        key: str,
        recording: SourceRecording,
        name_parts: Sequence[str],
        segments: Sequence[ClipSegment],
        config_hash: str,
    ) -> None:
        """Replace the clips of `recording`, except those that the user has modified or deleted.

        Args:
            key: Identifies the recording's file.
            recording: The source of the audio.
            name_parts: The subdirectories and the stem to name new clips by.
            segments: The accepted and the rejected parts of the recording, in order of time.
            config_hash: Identifies the script and the config, for `is_up_to_date`.
        """
        stem = "/".join(make_file_names([part])[0] for part in name_parts)
        self._adopt_clips(key, recording, stem, segments)
        record = self.records[key]
        fill_missing_hashes(record, recording)
        modified = {
            name: clip for name, clip in record.clips.items() if self._is_modified(name, clip)
        }
        replaced_files = {
            file_name: file_hash
            for name in record.clips.keys() - modified.keys()
            for file_name, file_hash in get_file_hashes(name, record.clips[name]).items()
        }
        new_segments = {}
        for segment in segments:
            if segment.reason or any(_has_overlap(segment.span, c.span) for c in modified.values()):
                continue
            name = record.stem + f"-{round(segment.span[0] * 1000):08}" * (not recording.is_clip)
            while f"{name}.wav" not in replaced_files and (
                name in modified or any(map(Path.exists, self.get_clip_paths(name)))
            ):
                name += "_"
            new_segments[name] = segment
        self.records[key] = RecordingRecord(
            stem=record.stem,
            finished_with=config_hash,
            clips=dict(sorted((modified | self._stage_clips(recording, new_segments)).items())),
            left_out=[segment for segment in segments if segment.reason],
            replaced_files=replaced_files,
        )
        self._save_record(key)
        self._commit_staged_clips(key)

    def write_reject_log(self, first_lines: Sequence[str]) -> None:
        """List `first_lines`, and then every recording's rejected segments, in the log."""
        lines = [
            f"{record.stem} {format_time_span(segment.span)}, {segment.reason}"
            + f"\n    {segment.text}" * bool(segment.text)
            for record in sorted(self.records.values(), key=lambda record: record.stem)
            for segment in record.left_out
        ]
        with write_atomically(self.path / REJECT_LOG_NAME) as temporary_path:
            text = "".join(f"{line}\n" for line in [*first_lines, *lines])
            temporary_path.write_text(text, "utf-8", "backslashreplace")

    def _reconcile_record(self, record: RecordingRecord) -> None:
        """Forget the clips of `record` whose absence does not mean that they are unwanted."""
        file_counts = {
            name: sum(map(Path.exists, self.get_clip_paths(name))) for name in record.clips
        }
        if not record.finished_with:  # from before staging: an interrupted run never wrote them
            record.clips = {n: clip for n, clip in record.clips.items() if file_counts[n]}
        elif len(record.clips) > 1 and not record.is_outdated and not any(file_counts.values()):
            record.clips, record.is_outdated = {}, True  # deleting every clip starts afresh

    def _adopt_clips(
        self, key: str, recording: SourceRecording, stem: str, segments: Sequence[ClipSegment]
    ) -> None:
        """Move every clip whose audio occurs in `recording` to the record `key`, creating it."""
        envelope = compute_envelope(recording.audio, recording.span)
        save_cached_array(self._get_envelope_path(key), envelope)
        trigrams = frozenset().union(*(_get_trigrams(segment.text) for segment in segments))
        adopted: dict[str, WrittenClip] = {}
        donor_keys, previous_stem = [], None
        for other_key, other in [*self.records.items(), ("", self._recover_record(stem))]:
            has_same_name = other.stem == stem or other.stem.rstrip("0123456789") == f"{stem}_"
            if other_key == key or not other.clips:
                continue
            if not has_same_name and all(
                trigrams.isdisjoint(_get_trigrams(clip.text)) for clip in other.clips.values()
            ):
                continue
            spans = [clip.span for clip in other.clips.values()]
            located = locate_spans(spans, self._load_envelope(other_key, other), envelope)
            # In a new version of the same file, the clips that are missing were cut out.
            is_predecessor = has_same_name and sum(map(bool, located)) >= len(spans) / 2
            previous_stem = other.stem if is_predecessor else previous_stem
            for (name, clip), span in zip(other.clips.items(), located, strict=True):
                if span or is_predecessor:
                    adopted[name] = replace(clip, span=span or _REMOVED_SPAN)
            donor_keys += [other_key] * bool(other_key and any(located))
        if key not in self.records:
            stem = previous_stem or self._reserve_stem(stem)
            self.records[key] = RecordingRecord(stem=stem, finished_with="pending", clips={})
        if adopted:
            self.records[key].clips |= adopted
            self.records[key].is_outdated = True
            self._save_record(key)  # first, so that an interruption loses no clip's history
        for donor_key in donor_keys:
            donor = self.records[donor_key]
            donor.clips = {name: c for name, c in donor.clips.items() if name not in adopted}
            donor.is_outdated = True
            if donor.clips:
                self._save_record(donor_key)
            else:
                del self.records[donor_key]
                (self.state_directory / f"{donor_key}.json").unlink()
                self._get_envelope_path(donor_key).unlink(missing_ok=True)

    def _recover_record(self, stem: str) -> RecordingRecord:
        """Describe the clips named after `stem` whose record was deleted, as modified ones."""
        clips = {}
        for name in self._unrecorded_names.pop(stem, []):
            audio_path, transcript_path = self.get_clip_paths(name)
            with suppress(UnusableAudioError, FileNotFoundError):
                start = _parse_clip_name(name)[1]
                text = transcript_path.read_text("utf-8", "replace").strip()
                span = start, start + measure_duration(audio_path)
                clips[name] = WrittenClip(span, text, UNKNOWN_HASH)
        return RecordingRecord(stem=stem, finished_with="", clips=clips)

    def _load_envelope(self, key: str, record: RecordingRecord) -> np.ndarray:
        envelope = load_cached_array(self._get_envelope_path(key))
        if envelope is None:
            clip_spans = {self.get_clip_paths(n)[0]: c.span for n, c in record.clips.items()}
            return assemble_envelope(clip_spans)
        return envelope

    def _get_envelope_path(self, key: str) -> Path:
        return self.state_directory / f"{key}-envelope.npy"

    def _reserve_stem(self, preferred_stem: str) -> str:
        stems = (preferred_stem + f"_{number}" * (number > 1) for number in count(1))
        stem = next(stem for stem in stems if stem.casefold() not in self._used_stems)
        self._used_stems.add(stem.casefold())
        return stem

    def _is_modified(self, name: str, clip: WrittenClip) -> bool:
        file_hashes = get_file_hashes(name, clip).items()
        return not all(has_hash(self.path / file, file_hash) for file, file_hash in file_hashes)

    def _stage_clips(
        self, recording: SourceRecording, segments: dict[str, ClipSegment]
    ) -> dict[str, WrittenClip]:
        shutil.rmtree(self._staging_directory, ignore_errors=True)
        clips = {}
        wav_files = encode_spans(recording, [segment.span for segment in segments.values()])
        for (name, segment), wav_bytes in zip(segments.items(), wav_files, strict=True):
            clips[name] = WrittenClip(segment.span, segment.text, hash_bytes(wav_bytes))
            (self._staging_directory / name).parent.mkdir(parents=True, exist_ok=True)
            for suffix, data in (".wav", wav_bytes), (".txt", encode_transcript(segment.text)):
                with write_atomically(self._staging_directory / f"{name}{suffix}") as path:
                    path.write_bytes(data)
        return clips

    def _commit_staged_clips(self, key: str) -> None:
        """Move the staged files into place. Repeating this after an interruption is safe."""
        record = self.records[key]
        file_names = {f"{name}{suffix}" for name in record.clips for suffix in (".wav", ".txt")}
        staged_names = {name for name in file_names if (self._staging_directory / name).exists()}
        for file_name, file_hash in (record.replaced_files or {}).items():
            is_committed = file_name in file_names and file_name not in staged_names
            if not is_committed and has_hash(self.path / file_name, file_hash):
                (self.path / file_name).unlink()
        for file_name in sorted(staged_names):
            if not (target_path := self.path / file_name).exists():
                target_path.parent.mkdir(exist_ok=True)
                (self._staging_directory / file_name).rename(target_path)
        record.replaced_files = None
        self._save_record(key)
        shutil.rmtree(self._staging_directory, ignore_errors=True)

    def _save_record(self, key: str) -> None:
        write_record(self.state_directory / f"{key}.json", self.records[key])


def format_time_span(span: TimeSpan) -> str:
    """Format `span` as in "0:01:02.5 to 0:01:07.0"."""
    times = (divmod(round(time, 1), 60) for time in span)
    return " to ".join(
        f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:04.1f}" for minutes, seconds in times
    )


def _parse_clip_name(name: str) -> tuple[str, float]:
    """Return the stem of the clip `name`, and its start time in seconds."""
    match = _CLIP_NAME.fullmatch(name)
    assert match
    return match[1], int(match[2] or 0) / 1000


@lru_cache(maxsize=2**15)
def _get_trigrams(text: str) -> frozenset[tuple[str, ...]]:
    """Return the word trigrams of `text`. Recordings that share none need no audio comparison."""
    words = re.findall(r"\w+", text.casefold())
    return frozenset(tuple(words[index : index + 3]) for index in range(max(len(words) - 2, 1)))


def _has_overlap(first: TimeSpan, second: TimeSpan) -> bool:
    overlap = min(first[1], second[1]) - max(first[0], second[0])
    shorter_seconds = min(first[1] - first[0], second[1] - second[0])
    return overlap > min(_MAX_OVERLAP_SECONDS, shorter_seconds / 2)
