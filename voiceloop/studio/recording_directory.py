"""One person's directory of recordings. It is the studio's only storage, and loses no take."""

import filecmp
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from voiceloop.audio.decoder import has_audio_track
from voiceloop.corpora.file_discovery import has_audio_suffix, list_visible_entries, walk_files
from voiceloop.corpora.folder.transcript_candidates import TEXT_SUFFIXES
from voiceloop.corpora.source_recordings import SCRIPT_SUFFIXES
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import is_device_name, write_atomically
from voiceloop.runtime.git import exclude_from_git
from voiceloop.server.limits import RequestError
from voiceloop.studio.take_review import review_take

_TEXT_SUFFIXES = {*TEXT_SUFFIXES, *SCRIPT_SUFFIXES}
_TAKE_SUFFIXES = ".wav", ".txt"
_UPLOAD_PREFIX = "partial-"
_MAX_STEM_BYTES = 180


class RecordingDirectory:
    """The takes and uploaded files at `path`.

    Args:
        path: The directory, which is created if necessary.
        load_prompts: Gives the sentence of each take's name, for a value of `language`.

    Attributes:
        language: The chosen espeak code, or an empty string if a fit is to detect it.
        prompts: The sentences in that language, by their takes' names.
        revision: The number of changes so far, by which a tab notices those of another.
    """

    def __init__(self, path: Path, load_prompts: Callable[[str], dict[str, str]]) -> None:
        if path.exists() and not path.is_dir():
            raise VoiceLoopError(f"{path} is a file: give a directory for the recordings")
        self.path, self._load_prompts, self.revision = path.resolve(), load_prompts, 0
        self.state_directory = self.path / ".studio"  # hidden, so that a fit skips it
        self._versions_directory = self.state_directory / "earlier"
        self._inactive_directory = self.state_directory / "other-languages"
        self._language_path = self.state_directory / "language.txt"
        self._lock = threading.Lock()
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        self.state_directory.mkdir(0o700, exist_ok=True)
        for abandoned_upload in self.state_directory.glob(f"{_UPLOAD_PREFIX}*"):
            shutil.rmtree(abandoned_upload)
        is_chosen = self._language_path.exists()
        self._activate_language(self._language_path.read_text().strip() if is_chosen else "")
        # The directory may be older than the studio, and readable by others.
        existing_takes = list(filter(Path.is_file, self._take_files))
        for take_path in existing_takes:
            if take_path.stat().st_mode & 0o077:
                take_path.chmod(0o600)
        self._exclude_from_git(self.state_directory, *existing_takes)

    def set_language(self, language: str) -> None:
        """Store `language`. Other languages' takes are hidden from a fit until theirs is set."""
        with self._begin_change():
            inactive_files = self._take_files - self._list_take_files(self._load_prompts(language))
            for path in filter(Path.is_file, inactive_files):
                self._inactive_directory.mkdir(0o700, exist_ok=True)
                self._move_file(path, self._inactive_directory / path.name)
            with write_atomically(self._language_path) as temporary_path:
                temporary_path.write_text(language)
            self._activate_language(language)

    def get_take_path(self, name: str) -> Path:
        """Return the path for the recording of the prompt `name`, which need not exist."""
        if name not in self.prompts:
            raise RequestError(f"there is no sentence {name[:100]!r}: reload the page", status=404)
        return self.path / f"{name}.wav"

    def save_take(self, name: str, samples: np.ndarray, sample_rate: int) -> None:
        """Save `samples` at `sample_rate` for the prompt `name`.

        The previous take stays in place until this one is checked and completely written.
        """
        path, text = self.get_take_path(name), self.prompts[name]
        transcript_path = path.with_suffix(".txt")
        self._exclude_from_git(path, transcript_path)
        with self._begin_change(), write_atomically(path) as temporary_path:
            try:
                soundfile.write(temporary_path, np.clip(samples, -1, 1), sample_rate, "PCM_24")
            except soundfile.LibsndfileError:
                raise VoiceLoopError(f"could not write {path}: free some space") from None
            review_take(temporary_path, text)
            if path.exists() and not filecmp.cmp(path, temporary_path, shallow=False):
                with write_atomically(self._make_version_path(path)) as version_path:
                    shutil.copyfile(path, version_path)
            with write_atomically(transcript_path) as temporary_transcript:
                temporary_transcript.write_text(f"{text}\n", encoding="utf-8")

    def restore_take(self, name: str) -> None:
        """Swap the take of the prompt `name` with the one that was last replaced or removed."""
        if not (versions := self.list_versions(self.get_take_path(name))):
            raise RequestError("this sentence has no earlier take", status=404)
        self.save_take(name, *soundfile.read(versions[-1]))
        with self._begin_change():
            versions[-1].unlink()

    def remove_take(self, name: str) -> None:
        """Move the take of the prompt `name` to its earlier versions."""
        with self._begin_change():
            if (path := self.get_take_path(name)).exists():
                path.rename(self._make_version_path(path))
                path.with_suffix(".txt").unlink(missing_ok=True)

    @contextmanager
    def create_temporary_path(self) -> Iterator[Path]:
        """Yield a private path, as for `add_file`. After a kill, the next start removes it."""
        with tempfile.TemporaryDirectory(prefix=_UPLOAD_PREFIX, dir=self.state_directory) as parent:
            yield Path(parent, "upload")

    def add_file(self, file_name: str, upload_path: Path) -> None:
        """Move `upload_path` into the directory as `file_name`.

        A name conflict is an error, since a renamed file could get another file's transcript.
        """
        path = self.path / sanitize_file_name(file_name)
        if not is_text_file(path) and not has_audio_track(upload_path):
            raise VoiceLoopError(
                "it has no sound that can be read: add audio or video, or its text as a .txt file"
            )
        self._exclude_from_git(path)
        with self._begin_change():
            if not os.path.lexists(path):
                upload_path.rename(path)
            elif not filecmp.cmp(path, upload_path, shallow=False):
                message = f"the folder has a different {path.name}: rename this one, or remove that"
                raise RequestError(message, status=409)

    def remove_file(self, label: str) -> None:
        """Move the file that `list_files` calls `label` to its earlier versions."""
        with self._begin_change():
            if path := self.list_files().get(label):
                path.rename(self._make_version_path(path))

    def list_files(self) -> dict[str, Path]:
        """Return every file except the takes and their transcripts, by its label on the page."""
        return {
            format_path(path.relative_to(self.path)): path
            for path in walk_files(self.path)
            if path not in self._take_files and path.is_file()
        }

    def list_versions(self, path: Path) -> list[Path]:
        """Return the replaced and removed versions of `path`, the oldest first."""
        directory = self._versions_directory / path.name
        return list_visible_entries(directory) if directory.is_dir() else []

    def _activate_language(self, language: str) -> None:
        """Load the prompts of `language`, and restore its takes, also after an interruption."""
        prompts = self._load_prompts(language)
        self._take_files = self._list_take_files(prompts)
        for path in self._take_files:
            if (inactive_path := self._inactive_directory / path.name).exists():
                self._move_file(inactive_path, path)
        self.language, self.prompts = language, prompts

    def _list_take_files(self, prompts: dict[str, str]) -> set[Path]:
        return {self.path / (name + suffix) for name in prompts for suffix in _TAKE_SUFFIXES}

    def _move_file(self, source: Path, target: Path) -> None:
        """A file at `target` becomes an earlier version."""
        if target.exists():
            target.rename(self._make_version_path(target))
        source.rename(target)

    def _make_version_path(self, path: Path) -> Path:
        stems = [version.stem for version in self.list_versions(path)]
        last_number = max(map(int, filter(str.isdecimal, stems)), default=0)
        (directory := self._versions_directory / path.name).mkdir(parents=True, exist_ok=True)
        return directory / f"{last_number + 1:04}{path.suffix}"

    def _exclude_from_git(self, *paths: Path) -> None:
        """Exclude the whole directory or, if it is a repository's root, only `paths` in it."""
        exclude_from_git(*(paths if (self.path / ".git").exists() else [self.path]))

    @contextmanager
    def _begin_change(self) -> Iterator[None]:
        with self._lock:
            yield
            self.revision += 1


def is_text_file(path: Path) -> bool:
    """Return whether `path` has the suffix of a transcript or a script."""
    return path.suffix.lower() in _TEXT_SUFFIXES


def sanitize_file_name(file_name: str) -> str:
    """Make `file_name` valid and visible on any system. A table may name it, so change little."""
    base_name = re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "-", re.split(r"[/\\]", file_name)[-1])
    path = Path(base_name.lstrip(". ~$@_").rstrip(". ") or "file")
    stem = path.stem.encode(errors="replace")[:_MAX_STEM_BYTES].decode(errors="ignore")
    if is_device_name(stem):
        stem = f"file-{stem}"
    # Audio is recognized by its content, and another suffix could make the file executable.
    return stem + (path.suffix if has_audio_suffix(path) or is_text_file(path) else ".audio")


def format_path(path: Path) -> str:
    """Return `path` as valid Unicode, with escapes for bytes that are not."""
    return str(path).encode(errors="surrogateescape").decode(errors="backslashreplace")
