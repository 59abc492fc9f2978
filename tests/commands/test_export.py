import subprocess
from pathlib import Path

import pytest

from voiceloop.commands.app import run_command_line
from voiceloop.data.paths import DATASET_DIRECTORY


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", ["textgrids", "aligner", "loop"])
def test_export_outside_project_names_next_step(kind):
    with pytest.raises(SystemExit, match="dvc repro dataset"):
        run_command_line(["export", kind, "-o", "output"])
    assert not list(Path().iterdir())


def test_existing_output_is_kept():
    Path("voice.vloop").write_text("original")
    with pytest.raises(SystemExit, match="exists already"):
        run_command_line(["export", "voice", "bestmodel.pth", "--output", "voice.vloop"])
    assert Path("voice.vloop").read_text() == "original"


def test_exported_features_are_hidden_from_git(monkeypatch):
    subprocess.run(["git", "init", "--quiet"], check=True)
    DATASET_DIRECTORY.mkdir(parents=True)
    monkeypatch.setattr(
        "voiceloop.export.original.dataset.write_original_dataset",
        lambda _, output_directory: (output_directory / "a.npz").touch(),
    )
    run_command_line(["export", "loop", "-o", "features"])
    assert Path("features/a.npz").exists()
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""
