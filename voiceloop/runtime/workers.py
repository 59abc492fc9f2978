"""How many worker processes run, which changes no result, and how their failure is reported."""

import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

from voiceloop.runtime.errors import VoiceLoopError

SHAPES_RESULTS = False


def get_worker_count() -> int:
    """Return `VOICELOOP_WORKERS`, or the number of physical cores that this process may use."""
    setting = os.environ.get("VOICELOOP_WORKERS")
    if not setting:
        from joblib import cpu_count  # slow to import, and the GPU benchmark runs without it

        return int(cpu_count(only_physical_cores=True))
    if not setting.isdecimal() or int(setting) < 1:
        raise VoiceLoopError(f"VOICELOOP_WORKERS is {setting!r}: set it to a whole number above 0")
    return int(setting)


def make_killed_worker_error() -> VoiceLoopError:
    """Make the error for a worker process that ended without a result."""
    return VoiceLoopError(
        "a worker process was killed, most likely for lack of memory: close other programs or set "
        "VOICELOOP_WORKERS=1, and run this again"
    )


@contextmanager
def report_killed_worker() -> Iterator[None]:
    """Turn a broken process pool in the block, joblib's or the standard one, into one line."""
    try:
        yield
    except BrokenExecutor as error:
        raise make_killed_worker_error() from error
