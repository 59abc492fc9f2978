"""Running another program so that neither it nor its children outlive this process."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

SHAPES_RESULTS = False

# Each supervisor reads a pipe that only this process writes to. The pipe closes when this process
# ends, even by `kill -9`, and the supervisor then kills the program. The shell kills a process
# group, which includes the program's orphans.
_SHELL_SUPERVISOR = [
    "/bin/sh",
    "-c",
    'exec 3<&0; (read _ <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-',
    "sh",
]
_PYTHON_SUPERVISOR = [sys.executable, "-P", __file__]

# Options of `Popen`, for a process that gets no signal from Ctrl-C or a closed terminal.
DETACHED_PROCESS_OPTIONS: dict[str, Any]
if sys.platform == "win32":
    DETACHED_PROCESS_OPTIONS = {
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    }
    _SUPERVISOR = _PYTHON_SUPERVISOR
else:
    DETACHED_PROCESS_OPTIONS = {"start_new_session": True}
    _SUPERVISOR = _SHELL_SUPERVISOR


def start_supervised_process(
    command: Sequence[str],
    working_directory: Path,
    environment: Mapping[str, str],
    log: BinaryIO,
    output: BinaryIO | None = None,
) -> subprocess.Popen[bytes]:
    """Start `command`. Use the result in a `with` block: leaving it kills the program.

    Args:
        command: The program and its arguments.
        working_directory: Where it runs.
        environment: All of its environment variables.
        log: Receives its standard error, and its standard output unless `output` is given.
        output: Receives its standard output.
    """
    return subprocess.Popen(
        [*_SUPERVISOR, *command],
        cwd=working_directory,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=output or log,
        stderr=log,
        **DETACHED_PROCESS_OPTIONS,
    )


def _supervise_command(command: Sequence[str]) -> int:
    """Run `command`, and kill it and its descendants if standard input closes first."""
    import psutil

    program = psutil.Popen(command, stdin=subprocess.DEVNULL)
    kill_lock = threading.Lock()

    def kill_on_closed_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        with kill_lock, suppress(psutil.Error):
            for process in [program, *program.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()

    threading.Thread(target=kill_on_closed_input, daemon=True).start()
    exit_status = program.wait()
    with kill_lock:
        return int(exit_status)


if __name__ == "__main__":
    sys.exit(_supervise_command(sys.argv[1:]))
