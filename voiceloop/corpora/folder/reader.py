"""Reading a directory's recordings with their transcripts, which are sidecar files or tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from voiceloop.audio.decoder import TimeSpan, has_audio_track
from voiceloop.corpora.file_discovery import has_audio_suffix, walk_files
from voiceloop.corpora.folder.recording_index import RecordingIndex, strip_audio_path
from voiceloop.corpora.folder.transcript_candidates import (
    TEXT_SUFFIXES,
    TranscriptCandidate,
    TranscriptCollector,
)
from voiceloop.corpora.listing import build_manifest
from voiceloop.corpora.speaker_names import choose_speaker_spellings, get_speaker_key
from voiceloop.corpora.transcripts import has_words, normalize_for_comparison
from voiceloop.data.records import CorpusManifest, RejectedRecording, Utterance
from voiceloop.runtime.errors import VoiceLoopError


@dataclass(frozen=True)
class UntranscribedRecording:
    """A recording for which no file gives a text. `reason` applies if it is left out."""

    id: str
    speaker: str
    reason: str
    audio: Path
    span: TimeSpan | None

    def to_reject(self) -> RejectedRecording:
        """Return the record for leaving this recording out."""
        return RejectedRecording(self.id, self.speaker, self.reason)


type DirectoryEntry = Utterance | RejectedRecording | UntranscribedRecording


def read_corpus_directory(root: Path) -> CorpusManifest:
    """List each recording and transcript under `root`, rejecting the untranscribed recordings."""
    files, audio_paths = list_files_and_recordings(root)
    return build_manifest(
        entry.to_reject() if isinstance(entry, UntranscribedRecording) else entry
        for entry in DirectoryReader(root.resolve(), audio_paths, files).list_entries()
    )


def list_files_and_recordings(root: Path) -> tuple[list[Path], list[Path]]:
    """Return all files under `root`, and those of them that are recordings by suffix or content."""
    if not root.is_dir():
        raise VoiceLoopError(f"{root} is not a directory: give the one that holds the recordings")
    files = list(walk_files(root.resolve()))
    audio_stems = {path.stem for path in files if has_audio_suffix(path)}

    def is_recording(path: Path) -> bool:
        if has_audio_suffix(path):
            return True
        # Pitch marks and features share their recording's stem, and are too many to probe.
        is_known_type = path.stem in audio_stems or path.suffix.lower() in TEXT_SUFFIXES
        return not is_known_type and has_audio_track(path)

    if not (audio_paths := list(filter(is_recording, files))):
        raise VoiceLoopError(
            f"{root} has no recordings: give a directory or an archive that holds the audio or "
            "video files themselves"
        )
    return files, audio_paths


class DirectoryReader:
    """Pairs the recordings `audio_paths` with the texts among `files`, all under `root`."""

    def __init__(self, root: Path, audio_paths: list[Path], files: list[Path]) -> None:
        self._root = root
        self.index = RecordingIndex(root, audio_paths)
        self.collector = TranscriptCollector(root, self.index, files)

    def list_entries(self) -> list[DirectoryEntry]:
        """Return an entry for each recording, marked span, duplicate and orphan transcript."""
        entries = list(map(_escape_undecodable_bytes, self._iter_entries()))
        spellings = choose_speaker_spellings(entry.speaker for entry in entries)
        return [replace(entry, speaker=spellings[entry.speaker]) for entry in entries]

    def _iter_entries(self) -> Iterator[DirectoryEntry]:
        entries_by_path = {path: self._list_span_entries(path) for path in self.index.paths}
        entries = [(path, entry) for path in entries_by_path for entry in entries_by_path[path]]
        key_counts = Counter((get_speaker_key(entry.speaker), entry.id) for _, entry in entries)
        used_keys = {key for key, count in key_counts.items() if count == 1}
        for path, entry in entries:
            speaker_key, unique_id = get_speaker_key(entry.speaker), entry.id
            if key_counts[speaker_key, unique_id] > 1:  # such as monday/1.wav and tuesday/1.wav
                directory_names = self.index.get_directory_key(path)
                prefixes = [
                    name for name in directory_names if get_speaker_key(name) != speaker_key
                ]
                unique_id = "-".join([*prefixes, unique_id])
                while (speaker_key, unique_id) in used_keys:
                    unique_id += "_"
                used_keys.add((speaker_key, unique_id))
            yield replace(entry, id=unique_id)
        for path, used_path in self.index.duplicates.items():
            reason = f"duplicate: {used_path.relative_to(self._root)} is used"
            yield RejectedRecording(path.name, entries_by_path[used_path][0].speaker, reason)
        yield from dict.fromkeys(self.collector.orphans)

    def _list_span_entries(self, path: Path) -> list[DirectoryEntry]:
        """Return an entry for each marked span of the recording `path`, or one for all of it."""
        candidates_by_span: dict[TimeSpan | None, list[TranscriptCandidate]] = defaultdict(list)
        for candidate in self.collector.candidates[path]:
            candidates_by_span[candidate.span].append(candidate)
        file_candidates, stem = candidates_by_span.pop(None, []), strip_audio_path(path.name)
        if len(candidates_by_span) < 2:
            span = next(iter(candidates_by_span), None)
            return [
                self._make_entry(path, stem, span, candidates_by_span.get(span, file_candidates))
            ]
        # Ids in milliseconds sort chronologically, and do not change when a span is added.
        return [
            self._make_entry(path, f"{stem}-{round(span[0] * 1000):08}", span, candidates)
            for span, candidates in candidates_by_span.items()
            if span
        ]

    def _make_entry(
        self,
        path: Path,
        default_id: str,
        span: TimeSpan | None,
        candidates: list[TranscriptCandidate],
    ) -> DirectoryEntry:
        utterance_id = next((candidate.id for candidate in candidates if candidate.id), default_id)
        spellings = choose_speaker_spellings(c.speaker for c in candidates if c.speaker)
        speakers = sorted(set(spellings.values()))
        speaker = speakers[0] if speakers else self.index.infer_speaker(path)
        with_text = [candidate for candidate in candidates if has_words(candidate.text)]
        with_text = [candidate for candidate in with_text if not candidate.is_fallback] or with_text
        if not with_text:
            own_errors = [candidate.error for candidate in candidates if candidate.error]
            errors = own_errors
            if all(candidate.is_fallback for candidate in candidates):
                errors = self.collector.list_table_errors(path) + own_errors
            reason = f"no text: {errors[0]}" if errors else "no text"
            recording = UntranscribedRecording(utterance_id, speaker, reason, path, span)
            return recording.to_reject() if own_errors else recording
        first, *others = with_text
        for other in others:
            is_same = normalize_for_comparison(other.text) == normalize_for_comparison(first.text)
            if not is_same or len(speakers) > 1:
                reason = f"no text: {first.origin} and {other.origin} disagree; remove one"
                return RejectedRecording(utterance_id, speaker, reason)
        return Utterance(utterance_id, speaker, first.text, path, span)


def _escape_undecodable_bytes(entry: DirectoryEntry) -> DirectoryEntry:
    """Escape the bytes of file names that are not UTF-8, which Parquet and terminals refuse."""

    def escape_text(text: str) -> str:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")

    entry = replace(entry, id=escape_text(entry.id), speaker=escape_text(entry.speaker))
    if isinstance(entry, Utterance):
        return entry
    return replace(entry, reason=escape_text(entry.reason))
