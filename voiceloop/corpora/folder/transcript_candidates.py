"""Collecting the texts that a directory's transcripts, tables and manifests give each recording."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from voiceloop.audio.decoder import TimeSpan
from voiceloop.corpora.folder.layouts import (
    TranscriptRow,
    parse_audacity_labels,
    parse_known_layout,
    strip_label_suffix,
)
from voiceloop.corpora.folder.recording_index import (
    DirectoryKey,
    RecordingIndex,
    score_path_match,
    strip_audio_path,
)
from voiceloop.corpora.folder.tables import read_table
from voiceloop.corpora.transcripts import (
    UnusableTextError,
    has_timestamps,
    normalize_nfc,
    read_lines,
    read_transcript,
)
from voiceloop.data.records import RejectedRecording

_TRANSCRIPT_SUFFIXES = (".txt", ".lab")
_TABLE_SUFFIXES = (".csv", ".tsv", ".psv", ".tab", ".list", ".data", ".txt")
_MANIFEST_SUFFIXES = (".json", ".jsonl", ".manifest")
_DOCUMENT_SUFFIXES = (
    *(".xlsx", ".xls", ".ods", ".numbers", ".docx", ".doc", ".rtf", ".json", ".jsonl"),
)
TEXT_SUFFIXES = {*_TRANSCRIPT_SUFFIXES, *_TABLE_SUFFIXES, *_MANIFEST_SUFFIXES, *_DOCUMENT_SUFFIXES}
DOCUMENTATION_STEM_PATTERN = re.compile(
    r"(read.?me|licen[cs]e|copying|notes?|speaker.?info)\b|.*\.original$", re.IGNORECASE
)


@dataclass(frozen=True)
class TranscriptCandidate:
    """The text that one file, or one row of a table, gives a recording."""

    origin: str  # the file and any line, for messages
    text: str = ""
    speaker: str = ""
    error: str = ""  # why it has no text
    is_fallback: bool = False  # used only if no other candidate has a text
    id: str = ""
    span: TimeSpan | None = None


class TranscriptCollector:
    """Matches the text files among `files` with the recordings in `index`, all under `root`.

    Attributes:
        candidates: The candidates for each recording.
        orphans: A reject for each transcript or row that matches no recording.
        prose_paths: The `.txt` files that are neither a table nor a clip's transcript.
    """

    def __init__(self, root: Path, index: RecordingIndex, files: list[Path]) -> None:
        self.candidates: dict[Path, list[TranscriptCandidate]] = defaultdict(list)
        self.orphans: list[RejectedRecording] = []
        self.prose_paths: set[Path] = set()
        self._root, self._index = root, index
        self._reported_ambiguities: set[tuple[Path, Path, int]] = set()
        self._file_errors: dict[Path, str] = {}  # why a possible table gave no rows
        self._unmatched_labels: dict[DirectoryKey, dict[Path, list[TranscriptRow]]] = {}
        for path in files:
            self._add_file(path)
        for directory_key, label_files in self._unmatched_labels.items():
            self._add_unmatched_labels(label_files, index.paths_by_directory[directory_key])
        self._errors_by_scope: dict[DirectoryKey, str] = {}
        for path in sorted(self._file_errors, key=lambda p: p.suffix.lower() in _DOCUMENT_SUFFIXES):
            self._errors_by_scope.setdefault(index.find_scope(path), self._file_errors[path])

    def list_table_errors(self, audio_path: Path) -> list[str]:
        """Return the errors of files that may hold the text of `audio_path`, the nearest first."""
        scopes = self._index.list_enclosing_scopes(audio_path)
        return [self._errors_by_scope[scope] for scope in scopes if scope in self._errors_by_scope]

    def _add_file(self, path: Path) -> None:
        suffix = path.suffix.lower()
        if suffix in _TRANSCRIPT_SUFFIXES and (audio_paths := self._index.find_by_transcript(path)):
            self._add_transcript(path, audio_paths)
        elif DOCUMENTATION_STEM_PATTERN.match(path.stem):
            return
        elif suffix in _TABLE_SUFFIXES or suffix in _MANIFEST_SUFFIXES or path.name == "text":
            self._add_table(path)
        elif suffix == ".lab":
            self._add_orphan(path.stem, path)
        elif suffix in _DOCUMENT_SUFFIXES:
            self._file_errors[path] = f"{path.name} is not read; save transcripts as CSV or text"

    def _add_orphan(
        self, utterance_id: str, path: Path, speaker: str = "", error: str = ""
    ) -> None:
        reason = f"no audio: {error}" if error else "no audio"
        speaker = speaker or self._index.infer_speaker(path)
        self.orphans.append(RejectedRecording(utterance_id, speaker, reason))

    def _add_transcript(self, path: Path, audio_paths: list[Path]) -> None:
        # A .lab file is made for an aligner, and often holds simplified text or phones.
        candidate = TranscriptCandidate(path.name, is_fallback=path.suffix.lower() == ".lab")
        try:
            lines = read_lines(path)
            if labels := parse_audacity_labels(path, lines):
                return self._add_labels(path, labels, audio_paths)
            if not candidate.is_fallback and has_timestamps(lines):
                return self.prose_paths.add(path)  # as a script, it has its timestamps removed
            candidate = replace(candidate, text=read_transcript(path))
        except UnusableTextError as error:
            candidate = replace(candidate, error=str(error))
        self._add_candidate(audio_paths, candidate)

    def _add_labels(self, path: Path, labels: list[TranscriptRow], audio_paths: list[Path]) -> None:
        for row in labels:
            self._add_row(path, row, audio_paths)

    def _add_unmatched_labels(
        self, label_files: dict[Path, list[TranscriptRow]], directory_recordings: list[Path]
    ) -> None:
        """Match one directory's `label_files`, which are not named exactly like a recording."""
        for path, labels in label_files.items():
            audio_paths = self._index.find_by_transcript(strip_label_suffix(path))
            if not audio_paths and len(label_files) == len(directory_recordings) == 1:
                # If the only recording has a text, these may be the labels of a deleted one.
                candidates = self.candidates[directory_recordings[0]]
                has_generic_name = "label" in path.stem.lower()
                if not any(candidate.span or not has_generic_name for candidate in candidates):
                    audio_paths = directory_recordings
            if audio_paths:
                self._add_labels(path, labels, audio_paths)
            else:
                self._file_errors[path] = f"{path.name} holds labels; name it after its recording"

    def _add_table(self, path: Path) -> None:
        suffix, rows = path.suffix.lower(), []
        try:
            lines = read_lines(path)
            if labels := parse_audacity_labels(path, lines):
                directory_key = self._index.get_directory_key(path)
                self._unmatched_labels.setdefault(directory_key, {})[path] = labels
                return
            if (layout_rows := parse_known_layout(path, lines)) is not None:
                return self._add_rows(path, layout_rows)
            if suffix not in _MANIFEST_SUFFIXES:
                rows = read_table(path, self._index.has_recording)
        except UnusableTextError as error:
            self._file_errors[path] = str(error)
        # A numbered transcript without its audio can resemble one row: "1, he said."
        if suffix == ".txt" and len(rows) <= bool(re.search(r"\d", path.stem)):
            self._add_orphan(path.stem, path)
            if path not in self._file_errors:
                self.prose_paths.add(path)
        elif rows:
            self._add_rows(path, rows)
        else:
            message = f"no row of {path.name} has a recording's name and a text"
            self._file_errors.setdefault(path, message)

    def _add_rows(self, path: Path, rows: list[TranscriptRow]) -> None:
        scope, find_recordings = self._index.find_scope(path), cache(self._index.find_by_reference)
        matches = [(row, find_recordings(row.recording, scope, row.speaker)) for row in rows]
        # If only ben/1.wav exists, the rows for anna/1.wav and ben/1.wav both match it.
        best_scores: dict[Path, tuple[int, bool]] = {}
        for row, audio_paths in matches:
            if audio_paths:
                score = score_path_match(row.recording, audio_paths[0])
                best_scores[audio_paths[0]] = max(score, best_scores.get(audio_paths[0], score))
        for row, audio_paths in matches:
            is_best_match = audio_paths and (
                score_path_match(row.recording, audio_paths[0]) == best_scores[audio_paths[0]]
            )
            self._add_row(path, row, audio_paths if is_best_match else [])

    def _add_row(self, path: Path, row: TranscriptRow, audio_paths: list[Path]) -> None:
        origin = f"{path.name} line {row.line_number}"
        error = f"{origin} {row.error}" if row.error else ""
        speaker = normalize_nfc(row.speaker)
        if row.id and error:  # the error concerns a missing part, and not the whole file
            self._add_orphan(row.id, audio_paths[0] if audio_paths else path, speaker, error)
        elif audio_paths:
            candidate = TranscriptCandidate(
                origin, row.text, speaker, error, id=row.id, span=row.span
            )
            self._add_candidate(audio_paths, candidate)
        else:
            missing_path = path.parent / row.recording.replace("\\", "/")
            location = missing_path if self._index.has_recordings_near(missing_path) else path
            self._add_orphan(row.id or strip_audio_path(row.recording) or origin, location, speaker)

    def _add_candidate(self, audio_paths: list[Path], candidate: TranscriptCandidate) -> None:
        if len(audio_paths) > 1:
            ambiguity = audio_paths[0], audio_paths[1], len(audio_paths)
            if ambiguity in self._reported_ambiguities:  # once, however many rows have it
                return
            self._reported_ambiguities.add(ambiguity)
            choices = " or ".join(str(path.relative_to(self._root)) for path in audio_paths[:2])
            error = (
                f"{candidate.origin} is ambiguous, as it could mean {choices}; give the directory "
                "too"
            )
            candidate = TranscriptCandidate(candidate.origin, error=error)
        for path in audio_paths:
            self.candidates[path].append(candidate)
