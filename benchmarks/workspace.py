"""Running the pipeline outside the checkout, so that the checkout's results stay as they are."""

import json
import os
import pkgutil
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any, Self

import yaml

from voiceloop.pipeline.new_project import create_project
from voiceloop.pipeline.project import list_declared_outputs, read_stages
from voiceloop.pipeline.script import read_config
from voiceloop.pipeline.workspace import Workspace

REPOSITORY_ROOT = Path(__file__).parents[1]


class DvcProject:
    """The project in `directory`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @classmethod
    def create(cls, directory: Path, params: Mapping[str, object]) -> Self:
        """Create a project in `directory` as `voiceloop init` does, and set `params` in it."""
        create_project(directory)
        project = cls(directory)
        project.set_params(params)
        return project

    def copy_source_code(self) -> None:
        """Give the project its own copy of VoiceLoop, which a caller may edit."""
        shutil.copytree(REPOSITORY_ROOT / "voiceloop", self.directory / "voiceloop")
        for script in REPOSITORY_ROOT.glob("stages/[!_]*.py"):
            shutil.copy(script, self.directory / "stages")

    def set_params(self, params: Mapping[str, object]) -> None:
        """Set `params`, each of which is named by its dotted path, in params.yaml."""
        path = self.directory / "params.yaml"
        values: dict[str, Any] = yaml.safe_load(path.read_bytes()) or {}
        for name, value in params.items():
            *section_names, key = name.split(".")
            section = values
            for section_name in section_names:
                section = section.setdefault(section_name, {})
            section[key] = value
        path.write_text(yaml.safe_dump(values))

    @property
    def environment(self) -> dict[str, str]:
        """The environment variables, with this interpreter's programs first on the path."""
        return os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        }

    def run_command(
        self, *command: str, check: bool = False, capture: bool = False
    ) -> subprocess.CompletedProcess[str]:
        """Run `command` in the project. `check` and `capture` are as in `subprocess.run`."""
        return subprocess.run(
            command,
            cwd=self.directory,
            env=self.environment,
            check=check,
            capture_output=capture,
            text=True,
        )

    def run_stages(self, first: str = "download", last: str = "evaluate") -> None:
        """Run the stages from `first` to `last` in this process, without DVC."""
        stages = list(read_stages(self.directory))
        with chdir(self.directory):
            config = read_config(Path())
            for stage in stages[stages.index(first) : stages.index(last) + 1]:
                self._remove_outputs(stage)
                module = "train" if stage.startswith("train_phase") else stage
                run_stage = pkgutil.resolve_name(f"voiceloop.pipeline.stages.{module}:run_{stage}")
                run_stage(config, Workspace(Path()))

    def _remove_outputs(self, stage: str) -> None:
        for name in list_declared_outputs({stage: read_stages(self.directory)[stage]}):
            if (path := self.directory / name).is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)

    @property
    def metrics(self) -> dict[str, float]:
        return json.loads((self.directory / "reports/metrics.json").read_bytes())


def link_clip(audio: Path, text: str, directory: Path) -> None:
    """Add `audio`, by a link, and its transcript `text` to a user's `directory`."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / audio.name).symlink_to(audio)
    (directory / audio.name).with_suffix(".txt").write_text(text, encoding="utf-8")
