"""Hidden files that hold an unfinished write, and their removal after a killed run.

A writer holds a lock on its partial file, which the system releases however the writer ends.
Windows has no `flock`, so there a killed run's files stay.
"""

import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

SHAPES_RESULTS = False

_PARTIAL_NAME = re.compile(r"\.[0-9a-f]{32}\.partial(\.[^.]*)?")


@contextmanager
def create_partial_path(
    directory: Path, suffix: str = "", *, file_mode: int | None = None
) -> Iterator[Path]:
    """Yield a new path in `directory`, and remove whatever is there when the block ends.

    Args:
        directory: Where the finished file will be, so that a rename can move it there.
        suffix: The extension, from which some writers take their format.
        file_mode: The permissions of an empty file. None makes a private directory.
    """
    _remove_abandoned_paths(directory.absolute())
    with ExitStack() as stack:
        while True:  # until no other process's clean-up comes between the creation and the lock
            path = directory / f".{uuid.uuid4().hex}.partial{suffix}"
            stack.callback(_remove_path, path)
            if file_mode is None:
                path.mkdir(0o700)
            else:
                path.touch(file_mode, exist_ok=False)
            with suppress(OSError):  # some network file systems have no locks
                stack.enter_context(_lock_path(path, should_wait=True))
            if path.exists():
                break
        yield path


@cache  # once a process, since listing the directory for each of its files takes quadratic time
def _remove_abandoned_paths(directory: Path) -> None:
    if sys.platform == "win32":
        return
    for path in directory.glob(".*.partial*"):
        if _PARTIAL_NAME.fullmatch(path.name):
            with suppress(OSError), _lock_path(path, should_wait=False):
                _remove_path(path)


@contextmanager
def _lock_path(path: Path, *, should_wait: bool) -> Iterator[None]:
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if should_wait else fcntl.LOCK_NB))
        yield


def _remove_path(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()
