"""The README's `pip install .`: no extra and no constraints, and so the newest of each library."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from voiceloop.commands.app import COMMANDS

pytestmark = pytest.mark.slow

REPOSITORY_ROOT = Path(__file__).parents[1]
SOURCE_NAMES = ["voiceloop", "stages", "data/source", ".dvc/.gitignore", ".dvcignore", "LICENSE"]
SOURCE_PATTERNS = ["*.toml", "*.py", "*.yaml", "*.md", "*.in"]


@pytest.fixture(scope="module")
def run_python(tmp_path_factory):
    """Return a function that runs the new environment's Python, with warnings as errors."""
    source, environment = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("environment")
    for pattern in SOURCE_NAMES + SOURCE_PATTERNS:
        for path in REPOSITORY_ROOT.glob(pattern):
            target = source / path.relative_to(REPOSITORY_ROOT)
            target.parent.mkdir(exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy)(path, target)
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, environment], check=True)
    # pip compiles as it installs, and so a user never sees a library's syntax warnings.
    install = ["pip", "install", "--compile-bytecode", "--python", environment, source]
    subprocess.run([*uv, *install], check=True)
    python = environment / ("Scripts" if os.name == "nt" else "bin") / "python"

    def run_in_directory(directory, *arguments):
        command = [python, "-I", "-W", "error", *arguments]
        return subprocess.run(command, cwd=directory, capture_output=True, text=True)

    return run_in_directory


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.m4b"])
def test_synth_speaks_without_warning(run_python, tmp_path, name):
    (tmp_path / "a.md").write_text("# Times\n\nThe 7:15 train costs $4.50. Is it late?")
    options = ["--file", "a.md", "-o", name, "--timings", "a.srt", "--pitch", "1", "--rate", "1.2"]
    result = run_python(tmp_path, "-m", "voiceloop", "synth", *options)
    assert (result.returncode, result.stderr) == (0, "")
    assert (tmp_path / name).stat().st_size > 5000


def test_every_command_has_help_and_completion(run_python, tmp_path):
    code = "from voiceloop.commands.app import create_app as create\n"
    code += "print(create().generate_completion(shell='bash'))"
    result = run_python(tmp_path, "-c", code)
    assert result.stderr == "" and all(name in result.stdout for name in [*COMMANDS, "--lexicon"])


def test_command_that_needs_extra_names_it(run_python, tmp_path):
    result = run_python(tmp_path, "-m", "voiceloop", "fit", ".", "--name", "anna", "-o", "a.vloop")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and 'pip install ".[fit]"' in line


def test_cloned_voice_speaks_and_exports(run_python, tmp_path, voice, sentences):
    voice.speak(" ".join(sentences[:3]), "bdl").save(tmp_path / "clip.wav")
    for command in (
        "clone clip.wav --name anna -o anna.vloop",
        "export speakers --voice anna.vloop --speaker anna -o small.vloop",
        "export piper --voice small.vloop -o anna.onnx",
        "synth --voice small.vloop --language de --text 21. -o anna.wav",
    ):
        result = run_python(tmp_path, "-m", "voiceloop", *command.split())
        assert result.returncode == 0, result.stderr
    assert all((tmp_path / name).stat().st_size > 5000 for name in ("anna.onnx", "anna.wav"))
