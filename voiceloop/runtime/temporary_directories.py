"""Temporary directories, which may hold copies of recordings and so must not outlive their run."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from voiceloop.runtime.files import exit_on_signals

SHAPES_RESULTS = False

# A run holds a lock on this file, which the system releases however the run ends.
_LOCK_FILE_NAME = "scratch.lock"
# Created only once the lock is held, so that a run that is starting is not taken for abandoned.
_WORK_DIRECTORY_NAME = "work"


@contextmanager
def create_temporary_directory(purpose: str) -> Iterator[Path]:
    """Yield an empty, private directory, with `purpose` in its path.

    It is removed when the block ends or, after `kill -9`, by the next run.
    """
    remove_abandoned_directories()
    prefix = f"voiceloop-{purpose}-"
    with (
        exit_on_signals(),
        tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as root,
        FileLock(Path(root, _LOCK_FILE_NAME)),
    ):
        (work_directory := Path(root, _WORK_DIRECTORY_NAME)).mkdir()
        try:
            yield work_directory
        finally:
            shutil.rmtree(work_directory, ignore_errors=True)  # before the lock file is removed


def remove_abandoned_directories() -> None:
    """Remove this user's temporary directories whose runs have ended."""
    for root in Path(tempfile.gettempdir()).glob("voiceloop-*"):
        work_directory, lock_path = root / _WORK_DIRECTORY_NAME, root / _LOCK_FILE_NAME
        with suppress(OSError):  # locked, or removed already
            if _is_owned_by_user(root) and work_directory.is_dir() and lock_path.is_file():
                with FileLock(lock_path, timeout=0):
                    shutil.rmtree(work_directory)
                shutil.rmtree(root)  # Windows cannot remove a lock that is held


def _is_owned_by_user(directory: Path) -> bool:
    # On Windows, each user has a temporary directory of their own.
    is_owner = sys.platform == "win32" or directory.lstat().st_uid == os.getuid()
    return is_owner and not directory.is_symlink()
