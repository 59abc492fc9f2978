"""Extracting archives: public downloads into the cache, and users' own into private directories."""

import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath

from filelock import FileLock

from voiceloop.corpora.file_discovery import has_audio_suffix, list_visible_entries, walk_files
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import get_user_cache_directory
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.progress import ProgressTask, track_progress
from voiceloop.runtime.temporary_directories import (
    create_temporary_directory,
    remove_abandoned_directories,
)

# Extracts an archive, and returns its only top-level directory, or else one named after it.
type ArchiveExtractor = Callable[[Path], Path]

_ARCHIVE_SUFFIX_PATTERN = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_CORRUPT_ARCHIVE_ERRORS = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError),
    RuntimeError,  # zipfile raises it for a password or an unknown compression method
)


def is_archive(path: Path) -> bool:
    """Return whether `path` is a zip or tar file, by content or, if it is corrupt, by suffix."""
    return path.is_file() and bool(
        _ARCHIVE_SUFFIX_PATTERN.search(path.name)
        or zipfile.is_zipfile(path)
        or tarfile.is_tarfile(path)
    )


def list_corpus_files(paths: Iterable[Path], extract_archive: ArchiveExtractor) -> list[Path]:
    """Return the files in `paths`, which are directories or archives for `extract_archive`."""
    all_files: list[Path] = []
    for path in paths:
        if not (path.is_dir() or is_archive(path)):
            raise VoiceLoopError(
                f"{path} is a single file: give the directory that holds the recordings and their "
                "transcripts"
            )
        files = list(walk_files(path if path.is_dir() else extract_archive(path)))
        if not any(map(has_audio_suffix, files)):  # a directory of archives, as downloaded
            archives = [
                file
                for file in files
                if _ARCHIVE_SUFFIX_PATTERN.search(file.name) and file.is_file()
            ]
            files += list_corpus_files(archives, extract_archive)
        all_files += files
    return all_files


@contextmanager
def open_private_extractor(input_paths: Sequence[Path]) -> Iterator[ArchiveExtractor]:
    """Yield an extractor whose output only this user can read, and which is removed on exit.

    Copies that a killed run or an earlier release left are removed first, unless one holds any
    of `input_paths`.
    """
    remove_abandoned_directories()
    _remove_legacy_extractions(input_paths)
    with ExitStack() as stack:

        def extract_privately(archive: Path) -> Path:
            parent = stack.enter_context(create_temporary_directory("archive"))
            (directory := parent / _get_directory_name(archive)).mkdir()
            _extract_archive(archive, directory, "the temporary directory (set by TMPDIR)")
            return _get_content_root(directory)

        yield extract_privately


def _remove_legacy_extractions(input_paths: Sequence[Path]) -> None:
    """Empty the cache's `unpacked`, where version 0.1.0 kept private archives among public ones."""
    for directory in (get_user_cache_directory() / "unpacked").resolve().glob("[0-9a-f]" * 32):
        if not any(path.resolve().is_relative_to(directory) for path in input_paths):
            shutil.rmtree(directory, ignore_errors=True)  # a concurrent run may remove it too


def extract_to_cache(archive: Path, unused_suffixes: tuple[str, ...] = ()) -> Path:
    """Extract the public download `archive` into the user's cache, once and atomically.

    A zip file's members whose names end in one of `unused_suffixes` are skipped.
    """
    status = archive.stat()
    key = compute_fingerprint(str(archive.resolve()), status.st_size, status.st_mtime_ns)
    parent = get_user_cache_directory() / "extracted" / key
    parent.mkdir(parents=True, exist_ok=True)
    directory, partial_directory = parent / _get_directory_name(archive), parent / ".partial"
    with FileLock(parent / ".lock"):
        if not directory.exists():
            shutil.rmtree(partial_directory, ignore_errors=True)  # left by a killed run
            partial_directory.mkdir()
            try:
                _extract_archive(
                    archive, partial_directory, str(get_user_cache_directory()), unused_suffixes
                )
                partial_directory.rename(directory)
            finally:
                shutil.rmtree(partial_directory, ignore_errors=True)
    return _get_content_root(directory)


def _get_directory_name(archive: Path) -> str:
    return _ARCHIVE_SUFFIX_PATTERN.sub("", archive.name).lstrip(".") or "files"


def _get_content_root(directory: Path) -> Path:
    entries = list_visible_entries(directory)
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else directory


def _extract_archive(
    archive: Path, directory: Path, location_name: str, unused_suffixes: tuple[str, ...] = ()
) -> None:
    """Extract `archive` into `directory`, which an error message calls `location_name`."""
    try:
        description = f"Extracting {archive.name}"
        if tarfile.is_tarfile(archive):
            _extract_tar(archive, directory, description)
        else:
            _extract_zip(archive, directory, description, unused_suffixes)
    except (*_CORRUPT_ARCHIVE_ERRORS, OSError) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise VoiceLoopError(
            f"could not extract {archive} ({cause}): it must be a complete zip or tar archive "
            f"whose paths stay inside it, with free space for its files in {location_name}"
        ) from None


def _extract_zip(
    archive: Path, directory: Path, description: str, unused_suffixes: tuple[str, ...]
) -> None:
    with zipfile.ZipFile(archive) as zip_file:
        for name in track_progress(zip_file.namelist(), description, unit="file"):
            if ".." in PurePosixPath(name).parts:
                raise zipfile.BadZipFile(f"{name!r} leads outside the destination")
            if not name.endswith(unused_suffixes):
                zip_file.extract(name, directory)


def _extract_tar(archive: Path, directory: Path, description: str) -> None:
    byte_count = archive.stat().st_size
    with (
        archive.open("rb") as stream,
        tarfile.open(fileobj=stream) as tar_file,
        ProgressTask(description, byte_count, unit="B") as task,
    ):
        for member in tar_file:
            tar_file.extract(member, directory, filter="data")
            task.advance(stream.tell() - task.completed)
        task.advance(byte_count - task.completed)
