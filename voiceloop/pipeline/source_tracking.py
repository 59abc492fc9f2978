"""Protecting and hashing the recordings in a user's `source`, also those behind links."""

import json
import stat
from collections.abc import Iterable
from pathlib import Path

from voiceloop.corpora.file_discovery import walk_files
from voiceloop.corpora.source_recordings import SCRIPT_SUFFIXES
from voiceloop.pipeline.project import find_overlapping_output
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import write_atomically
from voiceloop.runtime.git import exclude_from_git, run_git
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.progress import track_progress

SHAPES_RESULTS = False


def protect_source(source: Path, project_root: Path) -> None:
    """Ensure that neither git nor DVC, in `project_root`, stores, reverts or deletes `source`.

    `dvc exp apply` stores every file that git does not ignore, and then rewrites it.
    """
    resolved_source = source.resolve()
    if not resolved_source.exists():
        raise VoiceLoopError(
            f"source {source} does not exist: set it to a directory, a recording or an archive"
        )
    if project_root.is_relative_to(resolved_source) or find_overlapping_output(resolved_source):
        raise VoiceLoopError(
            f"source {source} overlaps what the pipeline writes: move the recordings to a "
            "directory of their own"
        )
    files = [file.resolve() for file in _list_files(source) if file.name != "README.md"]
    repository = run_git(project_root, "rev-parse", "--show-toplevel")
    if files and repository:
        linked_files = (file for file in files if not file.is_relative_to(resolved_source))
        paths = [
            path for path in (resolved_source, *linked_files) if path.is_relative_to(repository)
        ]
        _refuse_tracked_files(Path(repository), paths)
        exclude_from_git(*paths)


def _refuse_tracked_files(repository: Path, paths: Iterable[Path]) -> None:
    relative_paths = {path.relative_to(repository) for path in paths}
    for file in map(Path, filter(None, run_git(repository, "ls-files", "-z").split("\0"))):
        if file.name != "README.md" and (matches := relative_paths & {file, *file.parents}):
            raise VoiceLoopError(
                f"git tracks {file}, which is part of source, so experiments would share and "
                f"revert it: run `git rm -r --cached` on {matches.pop()} and commit, or move the "
                "recordings out of the project"
            )


def compute_source_fingerprint(source: Path, digest_cache_path: Path) -> str:
    """Hash the names and contents of the files in `source`, so that a copy has the same hash.

    The digests in `digest_cache_path` save reading unchanged files again.
    """
    resolved_source = source.resolve()
    cached = json.loads(digest_cache_path.read_bytes()) if digest_cache_path.exists() else {}
    used_digests, entries = {}, []
    for file in track_progress(_list_files(source), "Looking for changed recordings"):
        try:
            status = file.stat()
            # A program that edits a file may restore its mtime, but cannot restore its ctime.
            times = status.st_mtime_ns, status.st_ctime_ns
            key = compute_fingerprint(str(file), status.st_size, *times)
            digest = used_digests[key] = cached.get(key) or (
                compute_fingerprint(file) if stat.S_ISREG(status.st_mode) else "special"
            )
        except OSError:  # the corpus's reader will report it
            digest = "unreadable"
        base_directory = resolved_source if source.is_dir() else file.parent
        entries.append((file.relative_to(base_directory).as_posix(), digest))
    digest_cache_path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(digest_cache_path) as temporary_path:
        temporary_path.write_text(json.dumps(used_digests))
    return compute_fingerprint(resolved_source.name, entries)  # the name may be the speaker's


def _list_files(source: Path) -> list[Path]:
    """List a directory's files, or a single recording with the scripts that are named after it."""
    if source.is_dir():
        return list(walk_files(source.resolve()))
    stem = source.stem.casefold()
    prefixes = tuple(stem + suffix for suffix in (".", "_label", " label", "-label"))
    siblings = (
        file for file in source.parent.iterdir() if file.name.casefold().startswith(prefixes)
    )
    return sorted({source, *(file for file in siblings if file.suffix.lower() in SCRIPT_SUFFIXES)})
