import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from voiceloop.commands.app import COMMANDS, run_command_line


def test_version_is_that_of_project(capsys):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    run_command_line(["--version"])
    assert capsys.readouterr().out.strip() == project["version"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    run_command_line([name, "--help"])
    assert f"voiceloop {name}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["snyth"], "synth"),
        (["synth", "--txet", "a"], "--txet"),
        (["synth", "--rate", "x"], "--rate"),
    ],
)
def test_usage_error_is_one_line_with_status_2(arguments, expected, capsys):
    with pytest.raises(SystemExit) as exit_info:
        run_command_line(arguments)
    (line,) = capsys.readouterr().err.splitlines()
    assert exit_info.value.code == 2 and line.startswith("error: ") and expected in line


def test_synth_imports_no_other_command_and_no_slow_library(tmp_path):
    code = """
import sys
from voiceloop.commands.app import run_command_line
run_command_line(["synth", "--text", "Hi.", "-o", "a.wav"])
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"torch", "pandas", "rich", "voiceloop.commands.fit"} & set(modules)
