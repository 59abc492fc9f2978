"""These tests also run on macOS and Windows, so they need no shell, signal or download."""

import os
import subprocess
import sys

import pytest


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """Change to a directory whose name Windows' western code page cannot encode."""
    (directory := tmp_path / "Zoë 語").mkdir()
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture
def run_command(working_directory):
    """Return a function that runs `voiceloop` with the encoding that Windows gives to pipes."""

    def run_process(*arguments, **options):
        return subprocess.run(
            [sys.executable, "-m", "voiceloop", *arguments],
            env=os.environ | {"PYTHONIOENCODING": "cp1252"},
            capture_output=True,
            **options,
        )

    return run_process
