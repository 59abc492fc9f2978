"""Writing files atomically and without loss, naming them, and the user's cache directory."""

import errno
import os
import re
import shutil
import signal
import stat
import sys
import tempfile
import threading
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.partial_files import create_partial_path

SHAPES_RESULTS = False

_TERMINATION_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\..*)?", re.IGNORECASE)
_MAX_NAME_BYTES = 200

# Paths for `refuse_overwrites`, which work even where the system has no such files.
STDIN, STDOUT = Path("/dev/stdin"), Path("/dev/stdout")


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Make SIGTERM and SIGHUP raise `SystemExit` in the block, so that `finally` clauses run.

    A signal that the program handles or ignores, as under `nohup`, keeps its handler.
    """

    def handle_signal(received: int, _: object) -> None:
        # A closed terminal sends two signals, and the second must not interrupt the clean-up.
        for number in handled_signals:
            signal.signal(number, lambda *_: None)
        sys.exit(128 + received)

    is_main_thread = threading.current_thread() is threading.main_thread()
    handled_signals = [
        number
        for number in _TERMINATION_SIGNALS
        if is_main_thread and signal.getsignal(number) == signal.SIG_DFL
    ]
    try:
        for number in handled_signals:
            signal.signal(number, handle_signal)
        yield
    finally:
        for number in handled_signals:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def report_full_disk(path: Path) -> Iterator[None]:
    """Turn an out-of-space error in the block into one line that names `path`."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise VoiceLoopError(
            f"could not write {path} ({error.strerror}): free some space, or choose another path"
        ) from None


def _is_stream(path: Path) -> bool:
    """Return whether `path` leads to a FIFO, a device or anything else that cannot be replaced."""
    return path.exists() and not path.is_dir() and not Path(os.path.realpath(path)).is_file()


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path whose contents become those of `path` only if the block finishes.

    Links are followed, a file keeps its mode and owner, and a FIFO or a device is written into.
    """
    with exit_on_signals(), report_full_disk(path), ExitStack() as stack:
        if _is_stream(path):
            directory = stack.enter_context(tempfile.TemporaryDirectory())
            yield (temporary_path := Path(directory, path.name))
            with temporary_path.open("rb") as file, path.open("wb") as stream:
                shutil.copyfileobj(file, stream)
            return
        target = Path(os.path.realpath(path))
        if path.is_dir():
            raise _make_unwritable_error(path, "it is a directory")
        if not target.parent.is_dir():
            parent = target.parent if path.is_symlink() else path.parent
            raise _make_unwritable_error(path, f"there is no directory {parent}")
        previous_status = None
        try:
            with suppress(FileNotFoundError):
                previous_status = path.stat()
            mode = 0o600 if previous_status else 0o666  # the previous file may be private
            temporary_path = stack.enter_context(
                create_partial_path(target.parent, path.suffix, file_mode=mode)
            )
        except OSError as error:
            raise _make_unwritable_error(path, f"the system answers {error.strerror!r}") from None
        yield temporary_path
        with temporary_path.open("rb+") as file:
            os.fsync(file.fileno())
        if previous_status:
            if sys.platform != "win32":
                with suppress(PermissionError):  # only root may assign another owner
                    os.chown(temporary_path, previous_status.st_uid, previous_status.st_gid)
            temporary_path.chmod(stat.S_IMODE(previous_status.st_mode))
        temporary_path.replace(target)


def _make_unwritable_error(path: Path, cause: str) -> VoiceLoopError:
    return VoiceLoopError(f"cannot write {path}, as {cause}: choose another path")


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for an atomic write. A FIFO or a device gets each write at once."""
    if _is_stream(path):
        with report_full_disk(path), path.open("wb") as file:
            yield file
    else:
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            yield file


@contextmanager
def create_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or directory that becomes `path`, and replaces nothing."""

    def refuse_existing_path() -> None:
        if os.path.lexists(path):
            raise VoiceLoopError(f"{path} exists already: choose a new name, or remove it first")

    refuse_existing_path()
    if not path.parent.is_dir():
        raise _make_unwritable_error(path, f"there is no directory {path.parent}")
    with exit_on_signals(), report_full_disk(path), create_partial_path(path.parent) as directory:
        yield directory / "new"
        refuse_existing_path()
        (directory / "new").rename(path)


def refuse_overwrites(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse any of `outputs` that is one of `inputs` or another output, under whatever name."""
    descriptions = {_get_file_identity(path): f"the input {path}" for path in inputs}
    for path in outputs:
        identity = _get_file_identity(path)
        if identity is not None and identity in descriptions:
            raise VoiceLoopError(
                f"writing {path} would overwrite {descriptions[identity]}: give each output a "
                "file of its own"
            )
        descriptions[identity] = f"the output {path}"


def _get_file_identity(path: Path) -> Hashable:
    """Return None for what can be shared: a terminal, a socket or /dev/null."""
    with suppress(OSError):
        status = os.stat({STDIN: 0, STDOUT: 1}.get(path, path))  # noqa: PTH116
        if stat.S_ISCHR(status.st_mode) or stat.S_ISSOCK(status.st_mode):
            return None
        if status.st_ino:  # Windows gives pipes, and files on some drives, no inode number
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def is_device_name(name: str) -> bool:
    """Return whether Windows reserves `name` for a device, in every directory."""
    return bool(_DEVICE_NAME.fullmatch(name))


def make_file_names(names: Iterable[str]) -> list[str]:
    """Make a safe file name for each of `names`, all distinct even where case is ignored."""
    file_names: dict[str, str] = {}
    for name in names:
        encoded_stem = re.sub(r"[^\w-]", "-", name).encode()[:_MAX_NAME_BYTES]
        candidate = stem = encoded_stem.decode(errors="ignore") or "-"
        suffix_number = 1
        while candidate.casefold() in file_names or is_device_name(candidate):
            suffix_number += 1
            candidate = f"{stem}-{suffix_number}"
        file_names[candidate.casefold()] = candidate
    return list(file_names.values())


def get_user_cache_directory() -> Path:
    """Return the directory that all of a user's projects share, for corpora and the aligner."""
    import platformdirs  # speaking and the GPU benchmark do without it

    return Path(os.environ.get("VOICELOOP_CACHE") or platformdirs.user_cache_dir("voiceloop"))
