"""An index of the recordings in a directory, which resolves the names that transcripts use."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from voiceloop.audio.decoder import TRACK_SUFFIX
from voiceloop.corpora.file_discovery import AUDIO_SUFFIXES, select_best_format
from voiceloop.corpora.folder.layouts import find_grouping_directories, find_openslr_speaker
from voiceloop.corpora.speaker_names import get_speaker_key
from voiceloop.corpora.transcripts import normalize_nfc

# These directories sort files by type, and so name no speaker.
_FILE_TYPE_DIRECTORIES = {
    *("wav", "wavs", "wavn", "wav16", "wav22", "wav48", "flac", "mp3", "ogg", "audio", "audios"),
    *("clips", "recordings", "sounds", "data", "txt", "text", "texts", "transcripts", "lab"),
    *("labs", "labels", "transcriptions", "etc", "metadata", "filelists"),
}

# The directories from the root to a file, without `_FILE_TYPE_DIRECTORIES`.
type DirectoryKey = tuple[str, ...]
type _PathLookup = dict[tuple[str, ...], set[Path]]


def strip_audio_path(reference: str) -> str:
    """Return the file name in `reference`, without its directories and its audio suffix."""
    name = reference.replace("\\", "/").rpartition("/")[2].strip()
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and (dot + suffix).lower() in AUDIO_SUFFIXES else name


def score_path_match(reference: str, path: Path) -> tuple[int, bool]:
    """Return how many last directories `reference` shares with `path`, and if the name is exact."""
    pairs = zip(reversed(_split_directories(reference)), reversed(path.parent.parts), strict=False)
    matches = [_normalize_name(written) == _normalize_name(actual) for written, actual in pairs]
    written_name, actual_name = strip_audio_path(reference), strip_audio_path(path.name)
    return [*matches, False].index(False), normalize_nfc(written_name) == normalize_nfc(actual_name)


def _select_best_matches(reference: str, paths: list[Path]) -> list[Path]:
    best_score = max((score_path_match(reference, path) for path in paths), default=None)
    return [path for path in paths if score_path_match(reference, path) == best_score]


def _split_directories(reference: str) -> list[str]:
    return reference.replace("\\", "/").split("/")[:-1]


def _normalize_name(name: str) -> str:
    """Drop case, which Windows ignores, and leading zeros, which spreadsheets remove."""
    name = normalize_nfc(name).casefold()
    return (name.lstrip("0") or "0") if name.isdecimal() else name


def _normalize_directory_name(name: str) -> str:
    return _normalize_name(get_speaker_key(name))


class RecordingIndex:
    """The recordings `audio_paths` under the directory `root`, by name and by directory.

    Attributes:
        paths: One file for each recording.
        duplicates: Maps a recording's other formats to the one in `paths`.
        paths_by_directory: `paths` by their directory key.
    """

    def __init__(self, root: Path, audio_paths: Iterable[Path]) -> None:
        self._root = root
        formats = defaultdict(list)
        for path in audio_paths:
            formats[self.get_directory_key(path), strip_audio_path(path.name)].append(path)
        self.duplicates: dict[Path, Path] = {}
        self.paths_by_directory: dict[DirectoryKey, list[Path]] = defaultdict(list)
        self._directory_keys: dict[Path, DirectoryKey] = {}
        # With a directory for each clip, all clips may share one name. To keep lookups in constant
        # time, each of these is keyed by the name together with directories.
        self._by_directory: _PathLookup = defaultdict(set)
        self._by_scope: _PathLookup = defaultdict(set)
        self._by_ancestor_name: _PathLookup = defaultdict(set)
        self._by_last_directories: _PathLookup = defaultdict(set)
        for (directory_key, stem), paths in formats.items():
            best_path = select_best_format(paths)
            self.duplicates |= {path: best_path for path in paths if path != best_path}
            self.paths_by_directory[directory_key].append(best_path)
            self._directory_keys[best_path] = directory_key
            # memo.dat and memo.track2.mkv are also found as memo.
            for name in {stem, best_path.stem, TRACK_SUFFIX.sub("", stem)}:
                self._add_path(_normalize_name(name), best_path)
        self.paths = list(self._directory_keys)
        self._grouping_directories = find_grouping_directories(self.paths)
        keys = list(self.paths_by_directory)
        self._scopes = {key[:depth] for key in keys for depth in range(len(key) + 1)}
        self._directory_names = {_normalize_directory_name(name) for key in keys for name in key}

    def _add_path(self, name: str, path: Path) -> None:
        directory_key = self._directory_keys[path]
        self._by_directory[name, *map(normalize_nfc, directory_key)].add(path)
        for depth in range(len(directory_key) + 1):
            self._by_scope[name, *directory_key[:depth]].add(path)
        for directory_name in directory_key:
            self._by_ancestor_name[name, _normalize_directory_name(directory_name)].add(path)
        directory_names = list(map(_normalize_name, self._get_directory_names(path)))
        for start in range(len(directory_names) + 1):
            self._by_last_directories[name, *directory_names[start:]].add(path)

    def _get_directory_names(self, path: Path) -> tuple[str, ...]:
        return path.parts[len(self._root.parts) : -1]

    def get_directory_key(self, path: Path) -> DirectoryKey:
        """Return the `DirectoryKey` of the file `path`."""
        names = self._get_directory_names(path)
        return tuple(name for name in names if name.lower() not in _FILE_TYPE_DIRECTORIES)

    def infer_speaker(self, path: Path) -> str:
        """Return the first directory of `path` that can be a speaker's name, or else the root."""
        if speaker := find_openslr_speaker(path):
            return speaker
        directory = self._root
        for name in self._get_directory_names(path):
            directory /= name
            is_file_type = name.lower() in _FILE_TYPE_DIRECTORIES
            if not is_file_type and directory not in self._grouping_directories:
                return normalize_nfc(name)
        return normalize_nfc(self._root.name)

    def find_scope(self, text_path: Path) -> DirectoryKey:
        """Return the nearest directory at or above `text_path` that has recordings under it."""
        scope = self.get_directory_key(text_path)
        while scope and scope not in self._scopes:
            scope = scope[:-1]
        return scope

    def list_enclosing_scopes(self, path: Path) -> list[DirectoryKey]:
        """Return the scopes that contain the file `path`, the nearest first."""
        directory_key = self.get_directory_key(path)
        return [directory_key[:depth] for depth in range(len(directory_key), -1, -1)]

    def has_recordings_near(self, path: Path) -> bool:
        """Return whether there are recordings in or under the directory that would hold `path`."""
        return path.is_relative_to(self._root) and self.get_directory_key(path) in self._scopes

    def has_recording(self, reference: str) -> bool:
        """Return whether any recording has the name in `reference`."""
        return (_normalize_name(strip_audio_path(reference)),) in self._by_scope

    def find_by_transcript(self, transcript_path: Path) -> list[Path]:
        """Return the recordings named like `transcript_path`, beside it or as `wav` is to `txt`."""
        stem = transcript_path.stem.removesuffix(".normalized")
        directory_key = self.get_directory_key(transcript_path)
        lookup_key = _normalize_name(strip_audio_path(stem)), *map(normalize_nfc, directory_key)
        paths = sorted(self._by_directory.get(lookup_key, ()))
        exact_paths = [path for path in paths if self._directory_keys[path] == directory_key]
        return _select_best_matches(stem, exact_paths or paths)

    def find_by_reference(self, reference: str, scope: DirectoryKey, speaker: str) -> list[Path]:
        """Return the recordings under `scope` that best match a row's `reference` and `speaker`."""
        name = _normalize_name(strip_audio_path(reference))
        directories = list(map(_normalize_name, _split_directories(reference)))
        last_directory = [part for part in directories if part not in _FILE_TYPE_DIRECTORIES][-1:]
        # Directories that do not exist here come from the computer that wrote the table.
        ancestors = self._directory_names.intersection(
            map(_normalize_directory_name, [*last_directory, speaker])
        )
        constraints = [self._by_ancestor_name.get((name, part), set()) for part in ancestors]
        constraints.append(self._by_scope.get((name, *scope), set()))
        for start in range(len(directories) + 1):
            candidates = self._by_last_directories.get((name, *directories[start:]), set())
            smallest, *others = sorted([candidates, *constraints], key=len)
            if paths := smallest.intersection(*others):
                return _select_best_matches(reference, sorted(paths))
        return []
