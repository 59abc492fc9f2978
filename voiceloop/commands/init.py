"""The `init` command."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from voiceloop.commands.extras import require_extra


def run_init_command(
    directory: Path,
    /,
    *,
    upgrade: bool = False,
    copy_stage: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
) -> None:
    """Make a DVC project that trains and scores voices with the installed package.

    Args:
        directory: The project's directory. It is created if need be, and no file is replaced.
        upgrade: Merge this version's stages and default params into an existing project.
        copy_stage: Copy this stage's code to the project's stages/, to edit it. May be repeated.
    """
    require_extra(
        "pipeline", "a project", "dvc", "dvclive", "torch", "distillmos", "piper_tts", "rattler"
    )
    from voiceloop.pipeline.stage_copies import plan_stage_copies, write_stage_copies
    from voiceloop.pipeline.upgrade import BASELINE_DIRECTORY, upgrade_project

    directory = directory.expanduser()
    copies = plan_stage_copies(directory, copy_stage)
    if upgrade:
        print(*upgrade_project(directory), f"{directory} is up to date.", sep="\n")
    elif not (copies and (directory / BASELINE_DIRECTORY).is_dir()):
        _create_and_describe_project(directory)
    write_stage_copies(copies)
    for path in copies:
        print(f"{path} now runs instead of the installed stage.")


def _create_and_describe_project(directory: Path) -> None:
    from voiceloop.pipeline.new_project import create_project

    notes = create_project(directory)
    print(*notes, f"Made a project in {directory}, and committed it. To train a voice:\n", sep="\n")
    commands = (
        *_get_activation_commands(),
        f"cd {_quote_path(directory)}",
        "dvc exp run -S corpus=folder -S source=/path/to/recordings",
    )
    print(*(f"    {command}" for command in commands), sep="\n")
    print("\nWith no recordings, `dvc repro` trains a demo voice. params.yaml has the settings.")


def _get_activation_commands() -> list[str]:
    """Return the commands that make `python`, which the stages run, this interpreter."""
    default_python = shutil.which("python")
    interpreter_directory = Path(sys.executable).parent.resolve()
    if default_python and Path(default_python).parent.resolve() == interpreter_directory:
        return []
    script = Path(sysconfig.get_path("scripts"), "activate")
    if script.exists():
        return [_quote_path(script) if os.name == "nt" else f"source {_quote_path(script)}"]
    return [f"# first make `python` run {sys.executable}, as by activating its environment"]


def _quote_path(path: Path) -> str:
    return f'"{path}"' if os.name == "nt" else shlex.quote(str(path))
