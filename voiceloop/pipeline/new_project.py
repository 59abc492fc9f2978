"""Creating a DVC project that runs the installed package's pipeline."""

import os
import shutil
import subprocess
from pathlib import Path

import yaml

from voiceloop.data.paths import CORPUS_DIRECTORY
from voiceloop.pipeline.blank_lock import render_blank_lock
from voiceloop.pipeline.project import list_declared_outputs
from voiceloop.pipeline.template import read_template
from voiceloop.pipeline.upgrade import BASELINE_DIRECTORY, BASELINE_PATHS
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.git import exclude_from_git, run_git

SHAPES_RESULTS = False

_STAGES_INIT = '''\
"""`python -m stages.NAME` runs NAME.py from this directory, or else the installed one."""

import sys

try:
    from voiceloop.pipeline.template import STAGE_SCRIPTS
except ImportError:
    sys.exit("error: VoiceLoop is not in " + sys.executable + ": activate its environment")

__path__.append(str(STAGE_SCRIPTS))
'''
_GITIGNORE = """\
# Anything may hold someone's recordings, so git takes only what a line with ! names.
/*
!/.dvc/
!/.dvcignore
!/.git*
!/.voiceloop/
!/stages/
!/dvc.lock
!/LICENSE*
!/requirements*.txt
!/sentences*.txt
!/*.md
!/*.py
!/*.toml
!/*.yaml

!/data/
/data/*
!/data/source/
/data/source/*
!/data/source/README.md
__pycache__/
"""
# With hard links, DVC's cache holds no second copy of the audio and the frames.
_DVC_CONFIG = """\
[core]
    analytics = false
    check_update = false
[cache]
    type = "hardlink,copy"
"""
_DEFAULT_GIT_IDENTITY = {"user.name": "VoiceLoop user", "user.email": "voiceloop@localhost"}


def create_project(directory: Path) -> list[str]:
    """Write and commit a project in `directory`, replace no file, and return notes for the user."""
    files = read_template()
    files |= {baseline: files[name] for name, baseline in BASELINE_PATHS.items()}
    files |= {
        "stages/__init__.py": _STAGES_INIT,
        ".dvc/config": _DVC_CONFIG,
        ".gitignore": _GITIGNORE,
    }
    stages = yaml.safe_load(files["dvc.yaml"])["stages"]
    files["dvc.lock"], outputs = render_blank_lock(stages), list_declared_outputs(stages)
    reserved_names = [*BASELINE_PATHS, "stages", BASELINE_DIRECTORY, *outputs]
    _refuse_conflicts(directory, reserved_names, list(files))
    if not shutil.which("git"):
        raise VoiceLoopError("DVC's experiments need git, which was not found: install it")
    directory.mkdir(parents=True, exist_ok=True)
    directory = directory.resolve()
    notes = _ensure_repository(directory)
    # Our .gitignore would hide the user's existing work from git.
    if (directory / ".gitignore").exists() or run_git(directory, "ls-files"):
        del files[".gitignore"]
        excluded = *outputs, "reports/live.html", ".cache", "dvc_plots", "stages/__pycache__"
        exclude_from_git(*(directory / name for name in excluded))
        notes.append(
            f"Your .gitignore is as it was. Git leaves out {CORPUS_DIRECTORY} and the other "
            "outputs, and `source` from its first run on. Keep any other recordings outside the "
            "repository."
        )
    new_files = {name: files[name] for name in files if not os.path.lexists(directory / name)}
    for name, text in new_files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(text.encode())
    notes += _ensure_git_identity(directory)
    _commit_files(directory, list(new_files))
    return notes


def _refuse_conflicts(directory: Path, reserved_names: list[str], file_names: list[str]) -> None:
    if (directory / BASELINE_DIRECTORY).is_dir():
        raise VoiceLoopError(
            f"{directory} is a project already: choose another directory, or add --upgrade to "
            "bring it up to date"
        )
    conflicts = [directory / name for name in reserved_names if os.path.lexists(directory / name)]
    paths = [directory / name for name in (*file_names, *reserved_names)]
    parents = (parent for path in paths for parent in path.parents)
    conflicts += [path for path in parents if os.path.lexists(path) and not path.is_dir()]
    if conflicts:
        raise VoiceLoopError(
            f"{conflicts[0]} exists already, and the project needs that name: choose a new "
            "directory"
        )


def _ensure_repository(directory: Path) -> list[str]:
    """Use the repository around `directory`, unless there is none or it ignores `directory`."""
    repository = run_git(directory, "rev-parse", "--show-toplevel")
    if repository and not run_git(directory, "--no-literal-pathspecs", "check-ignore", "dvc.yaml"):
        return [f"The project is part of the git repository {repository}."]
    _run_git_checked(directory, "init", "--quiet")
    return []


def _ensure_git_identity(directory: Path) -> list[str]:
    """Set a name and an email address if git lacks them, as DVC commits each experiment."""
    missing_keys = [key for key in _DEFAULT_GIT_IDENTITY if not run_git(directory, "config", key)]
    for key in missing_keys:
        _run_git_checked(directory, "config", key, _DEFAULT_GIT_IDENTITY[key])
    return [
        f"Git had no {key}, which experiments need, so in this repository it is now "
        f'"{_DEFAULT_GIT_IDENTITY[key]}". `git config {key} ...` sets your own.'
        for key in missing_keys
    ]


def _commit_files(directory: Path, names: list[str]) -> None:
    """Commit only `names`, whatever else is staged. An experiment starts from a commit."""
    try:
        _run_git_checked(directory, "add", "--force", "--", *names)
        message = "Start a VoiceLoop project"
        _run_git_checked(directory, "commit", "--quiet", "-m", message, "--", *names)
    except VoiceLoopError as error:
        raise VoiceLoopError(
            f"the project is in {directory}, but {error}: correct that, and commit the new files"
        ) from None


def _run_git_checked(directory: Path, *arguments: str) -> None:
    result = subprocess.run(["git", *arguments], cwd=directory, capture_output=True)
    if result.returncode:
        cause = " ".join(os.fsdecode(result.stderr).split())
        raise VoiceLoopError(f"`git {arguments[0]}` failed ({cause})")
