"""Running a stage function as the script of a DVC stage."""

import sys
from collections.abc import Callable
from pathlib import Path

from voiceloop.pipeline.config import PipelineConfig, parse_config
from voiceloop.pipeline.plugins import load_plugin
from voiceloop.pipeline.project import list_declared_outputs, read_stages, read_yaml_mapping
from voiceloop.pipeline.workspace import Workspace
from voiceloop.runtime.terminal import report_to_terminal

SHAPES_RESULTS = False

type StageFunction = Callable[[PipelineConfig, Workspace], object]


def read_config(project_directory: Path) -> PipelineConfig:
    """Read params.yaml in `project_directory`, and import the plugins that it lists."""
    config = parse_config(read_yaml_mapping(project_directory / "params.yaml"))
    for module_name in config.plugins:
        load_plugin(module_name)
    return config


def run_stage_script(run_stage: StageFunction) -> None:
    """Call `run_stage` on the project in the working directory, and report to the terminal."""
    with report_to_terminal():
        config = read_config(Path())
        _unlink_cached_outputs(sys.orig_argv[1:])
        run_stage(config, Workspace(Path()))


def _unlink_cached_outputs(arguments: list[str]) -> None:
    """Remove the hard links to DVC's cache among the outputs of the stage that runs `arguments`.

    DVC does so before it runs a stage. A script that is run directly would write into the cache.
    """
    stages = {
        name: stage
        for name, stage in read_stages(Path()).items()
        if str(stage.get("cmd")).split()[1:] == arguments
    }
    for output in map(Path, list_declared_outputs(stages, include_persistent=False)):
        for path in output, *output.rglob("*"):
            if path.is_file() and path.stat().st_nlink > 1:
                path.unlink()
