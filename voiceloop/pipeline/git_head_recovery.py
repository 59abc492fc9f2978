"""Reattaching git's HEAD to its branch after `dvc exp run` was killed.

DVC detaches HEAD while an experiment runs in the workspace. If it is killed before it reattaches
HEAD, the user's later commits belong to no branch.
"""

import json
import logging
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil

from voiceloop.runtime.git import run_git
from voiceloop.runtime.subprocesses import DETACHED_PROCESS_OPTIONS

SHAPES_RESULTS = False

logger = logging.getLogger(__name__)

# DVC removes this file once it has reattached HEAD.
_EXPERIMENT_INFO_PATH = ".dvc/tmp/exps/run/workspace/workspace.json"
_POLL_INTERVAL_SECONDS = 0.1
_CREATE_TIME_TOLERANCE_SECONDS = 2  # the system rounds a process's creation time


def guard_git_head(project_root: Path) -> None:
    """Watch the experiment that is running in `project_root`, or recover from a killed one."""
    if _is_experiment_running(project_root):
        subprocess.Popen(
            [sys.executable, "-m", __name__, project_root],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **DETACHED_PROCESS_OPTIONS,  # so that the signal that ends the run misses the watcher
        )
    elif (project_root / _EXPERIMENT_INFO_PATH).exists():
        _reattach_head(project_root)


def _is_experiment_running(project_root: Path) -> bool:
    info_path = project_root / _EXPERIMENT_INFO_PATH
    try:
        process = psutil.Process(json.loads(info_path.read_bytes())["pid"])
        latest_create_time = info_path.stat().st_mtime + _CREATE_TIME_TOLERANCE_SECONDS
        is_pid_reused = process.create_time() > latest_create_time
        return not is_pid_reused and process.status() != psutil.STATUS_ZOMBIE
    except OSError, ValueError, psutil.Error:
        return False


def _reattach_head(project_root: Path) -> None:
    """Point HEAD at the branch that it last left. This changes no file and moves no branch."""
    if run_git(project_root, "symbolic-ref", "HEAD"):
        return
    reflog = run_git(project_root, "reflog", "--format=%gs")
    for branch in re.findall(r"(?m)^checkout: moving from (\S+)", reflog):
        if commit := run_git(project_root, "rev-parse", "--verify", f"refs/heads/{branch}"):
            if commit != run_git(project_root, "rev-parse", "HEAD"):
                break
            run_git(project_root, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
            logger.info("An experiment was killed. Git is back on %s.", branch)
            return
    logger.warning("git is on no branch. To keep commits, run `git switch -c NAME`.")


if __name__ == "__main__":
    watched_project = Path(sys.argv[1])
    while _is_experiment_running(watched_project):
        time.sleep(_POLL_INTERVAL_SECONDS)
    _reattach_head(watched_project)
