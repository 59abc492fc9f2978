"""Experiments with the real DVC and git, on the first two stages."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
import soundfile
import yaml

from benchmarks.workspace import DvcProject
from voiceloop.pipeline.project import read_stages
from voiceloop.runtime.git import run_git

pytestmark = pytest.mark.slow

PRIVATE_TEXT = "Words that stay private."


def create_two_stage_project(directory, name, definition):
    """Commit a project with the stages `fingerprint` and `name`, on the branch `mine`."""
    project = DvcProject.create(directory, {})
    stages = read_stages(directory)
    stages = {"fingerprint": stages["fingerprint"], name: stages.get(name, {}) | definition}
    (directory / "dvc.yaml").write_text(yaml.safe_dump({"stages": stages}))
    for arguments in "switch -c mine", "add .", "commit -m Start", "branch another":
        project.run_command("git", *arguments.split(), check=True)
    return project


def write_recording(directory):
    directory.mkdir(parents=True)
    times = np.arange(24_000) / 16_000
    soundfile.write(directory / "a.wav", np.sin(900 * times) * np.sin(7 * times) ** 2 / 2, 16_000)
    (directory / "a.txt").write_text(PRIVATE_TEXT)
    return directory


@pytest.mark.parametrize(
    ("source", "flags"), [("ben", []), ("docs/ben", ["--temp"]), ("stages/ben", ["--queue"])]
)
def test_recordings_never_enter_git_and_are_never_written(source, flags, tmp_path):
    project = create_two_stage_project(tmp_path / "project", "download", {})

    def run(*command):
        project.run_command(*command, check=True)

    directories = [write_recording(project.directory / name) for name in (source, "unused")]
    run("dvc", "exp", "run", "-n", "one", "-S", "corpus=folder", "-S", f"source={source}", *flags)
    if flags == ["--queue"]:
        run("dvc", "exp", "run", "--run-all")
        run("dvc", "queue", "stop")
    run("git", "init", "--bare", str(tmp_path / "remote"))
    run("git", "remote", "add", "origin", str(tmp_path / "remote"))
    run("dvc", "exp", "push", "--no-cache", "origin", "one")
    (project.directory / source / "a.txt").write_text(f"{PRIVATE_TEXT} Corrected.")
    files = [file for directory in directories for file in directory.iterdir()]
    change_times = [file.stat().st_ctime_ns for file in files]
    run("dvc", "exp", "apply", "one")
    run("git", "add", ".")
    assert [file.stat().st_ctime_ns for file in files] == change_times
    assert (project.directory / "data/corpus/utterances.parquet").is_file()
    for repository in project.directory, tmp_path / "remote":
        command = ["git", "cat-file", "--batch-all-objects", "--batch"]
        objects = subprocess.check_output(command, cwd=repository)
        assert b"dvc: commit experiment" in objects and b"utterances.parquet\0" not in objects
        assert PRIVATE_TEXT.encode() not in objects and b"a.wav\0" not in objects


def kill_head_watcher(project_directory):
    expected_arguments = ["voiceloop.pipeline.git_head_recovery", str(project_directory)]
    for process in psutil.process_iter(["cmdline"]):
        if (process.info["cmdline"] or [])[2:] == expected_arguments:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.mark.parametrize(
    ("signal_number", "kills_watcher"),
    [(signal.SIGHUP, False), (signal.SIGKILL, False), (signal.SIGKILL, True)],
)
def test_killed_experiment_leaves_git_on_its_branch(signal_number, kills_watcher, tmp_path):
    definition = {"cmd": "touch started; sleep 300", "deps": ["data/fingerprints"]}
    project = create_two_stage_project(tmp_path, "wait", definition)

    def get_branch():
        return run_git(tmp_path, "branch", "--show-current")

    with subprocess.Popen(
        ["dvc", "exp", "run", "-S", "noise=2"],
        cwd=tmp_path,
        env=project.environment,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        while not (tmp_path / "started").exists():
            assert process.poll() is None
            time.sleep(0.05)
        branch_during_run = get_branch()
        if kills_watcher:  # as in a power cut
            kill_head_watcher(tmp_path)
        os.killpg(process.pid, signal_number)
    assert branch_during_run == ""
    if kills_watcher:
        result = project.run_command("dvc", "repro", "fingerprint", capture=True)
        assert "back on mine" in result.stderr
    deadline = time.monotonic() + 30
    while not get_branch() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert get_branch() == "mine"
