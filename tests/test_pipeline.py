"""The real DVC, MFA and recognizer, on a tiny corpus with a tiny network.

The one full run is in a project from VoiceLoop 0.1.0, which is then upgraded.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from benchmarks.workspace import DvcProject
from voiceloop import Voice, VoiceLoopError
from voiceloop.commands.app import run_command_line
from voiceloop.pipeline.upgrade import BASELINE_PATHS
from voiceloop.runtime.progress import send_progress_to
from voiceloop.voicefile.archive import VoiceFile

pytestmark = pytest.mark.slow

DATA_STAGES = ["download", "phonemize", "align", "features", "dataset"]
MODEL_STAGES = ["train_phase1", "train_phase2", "train_vocoder", "vocode", "evaluate"]
MARKUP = '<img src=x onerror="alert(1)">'
RELEASED_PROJECT = Path(__file__).parent / "pipeline/project_0.1.0"


def run_checked(project, *command):
    result = project.run_command(*command, capture=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def list_executed_stages(output):
    """List the stages that ran, besides the first, which always does."""
    return re.findall(r"Running stage '(?!fingerprint)(\w+)'", output)


def list_stale_stages(project):
    run_checked(project, "dvc", "repro", "fingerprint")
    status = json.loads(run_checked(project, "dvc", "status", "--json"))
    return sorted(set(status) - {"fingerprint"})


@pytest.fixture(scope="module")
def source(tmp_path_factory, tiny_corpus):
    directory = tmp_path_factory.mktemp("my") / "récordings 1"
    shutil.copytree(tiny_corpus, directory)
    (directory / "slt/broken.wav").write_bytes(b"not audio")
    (directory / "slt/broken.txt").write_text("Some words.")
    (directory / f"slt/{MARKUP}.txt").write_text("A transcript alone.")
    shutil.copy(directory / "slt/000.wav", directory / "slt/swapped.wav")
    shutil.copy(directory / "slt/001.txt", directory / "slt/swapped.txt")
    return directory


@pytest.fixture(scope="module")
def released_project(tmp_path_factory, source, make_tiny_params):
    """Return a project with the files of VoiceLoop 0.1.0, after `dvc repro`."""
    project = DvcProject.create(tmp_path_factory.mktemp("released"), {})
    shutil.copy(RELEASED_PROJECT / "stages_init.txt", project.directory / "stages/__init__.py")
    for name, baseline in BASELINE_PATHS.items():
        for destination in name, baseline:
            shutil.copy(RELEASED_PROJECT / Path(baseline).name, project.directory / destination)
    project.set_params({"corpus": "folder", "source": str(source)} | make_tiny_params("compact"))
    assert list_executed_stages(run_checked(project, "dvc", "repro")) == DATA_STAGES + MODEL_STAGES
    return project


@pytest.fixture(scope="module")
def upgraded_project(released_project, tmp_path_factory):
    directory = tmp_path_factory.mktemp("upgraded") / "project"
    project = DvcProject(shutil.copytree(released_project.directory, directory))
    run_command_line(["init", "--upgrade", str(directory)])
    assert "recipes." not in (directory / "dvc.yaml").read_text()
    # The training stages have new outputs, their logs, and give the same weights again. The report
    # lists the params, of which one now has the default `auto`.
    expected_stages = [stage for stage in MODEL_STAGES if stage != "vocode"]
    assert list_executed_stages(run_checked(project, "dvc", "repro")) == expected_stages
    run_checked(project, "git", "commit", "-am", "Train")
    return project


@pytest.fixture
def project(upgraded_project, tmp_path):
    return DvcProject(shutil.copytree(upgraded_project.directory, tmp_path / "project"))


def test_released_project_gives_voice_metrics_and_report(released_project):
    directory, metrics = released_project.directory, released_project.metrics
    assert Voice.load(directory / "models").speakers == ["bdl", "slt"]
    assert metrics["wer_recording"] < 0.3 and metrics["wer_vocoder"] < 0.3 < metrics["wer"]
    assert {"mcd_db", "f0_rmse_hz", "voicing_error", "duration_ratio", "unfinished"} < set(metrics)
    assert metrics["mos"] + 0.5 < min(metrics["mos_recording"], metrics["mos_vocoder"])
    assert metrics["similarity"] + 0.1 < metrics["similarity_recording"]
    assert "speaker_accuracy" in metrics
    page = (directory / "reports/index.html").read_text()
    assert re.search("broken<td>undecodable", page)
    assert re.search("swapped<td>(transcript does not match|failed alignment)", page)
    assert "&lt;img src=x" in page and MARKUP not in page
    links = re.findall('(?:src|href)="(?!data:|#)(.*?)"', page)
    assert all((directory / "reports" / link).is_file() for link in links)
    assert str(directory.parent).encode() not in (directory / "models/voice.vloop").read_bytes()


def test_param_that_old_dvc_yaml_does_not_list_makes_its_stage_stale(released_project, tmp_path):
    project = DvcProject(shutil.copytree(released_project.directory, tmp_path / "project"))
    project.set_params({"custom.note": "new"})
    assert list_stale_stages(project) == ["evaluate"]


def test_second_run_does_nothing_even_without_default_params(project, source, make_tiny_params):
    (project.directory / "params.yaml").write_text("")
    project.set_params({"corpus": "folder", "source": str(source)} | make_tiny_params("compact"))
    assert list_executed_stages(run_checked(project, "dvc", "repro")) == []


def test_edits_of_comments_plots_and_synthesis_redo_no_data_and_no_phase(project):
    project.copy_source_code()
    edits = ("**/*.py", "# edited"), ("*/plot*.py", "A = 1"), ("synthesis/*.py", "A = 1")
    for pattern, line in edits:
        for path in (project.directory / "voiceloop").glob(pattern):
            path.write_text(f"{path.read_text()}\n{line}\n")
    assert list_stale_stages(project) == ["evaluate", "train_vocoder", "vocode"]


def test_killed_vocode_stage_leaves_previous_voice(project):
    voice_path = project.directory / "models/voice.vloop"
    previous_voice = voice_path.read_bytes()
    script = "import os\nif __name__ == '__main__':\n    os.kill(os.getpid(), 9)\n"
    (project.directory / "stages/vocode.py").write_text(script)
    result = project.run_command("dvc", "exp", "run", capture=True)
    assert result.returncode and list_executed_stages(result.stdout) == ["vocode"]
    assert voice_path.read_bytes() == previous_voice


def test_experiment_reruns_training_resumes_and_compares(project, monkeypatch, capsys):
    command = ["dvc", "exp", "run", "-n", "calm"]
    command += ["-S", "noise=2", "-S", "recipes.compact.phase1.steps=30"]
    with subprocess.Popen(
        command, cwd=project.directory, env=project.environment, start_new_session=True
    ) as process:
        while not list(project.directory.glob(".cache/training/phase1-*.pt")):
            assert process.poll() is None
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    output = run_checked(project, *command)
    assert "Resuming phase 1 at step" in output
    assert list_executed_stages(output) == MODEL_STAGES
    table = run_checked(project, "dvc", "exp", "show", "--csv")
    assert all(name in table for name in ("calm", "mcd_db", "noise")) and "intervals" not in table
    report = (project.directory / "reports/index.html").read_text()
    assert "noise=2" in report and "experiment calm" not in report
    monkeypatch.chdir(project.directory)
    run_command_line(["compare", "HEAD", "calm", "-o", "page.html"])
    comparison = capsys.readouterr().out
    assert re.search(r"\nnoise +4 +2\nrecipes.compact.phase1.steps +4 +30\n\n", comparison)
    assert "lacks" not in comparison and "<audio" in Path("page.html").read_text()
    plots = run_checked(project, "dvc", "plots", "diff", "HEAD", "calm", "--json")
    assert all(name in plots for name in ('"calm"', '"HEAD"', "Phase 1 loss", "Phase 2 loss"))
    assert all(f"{name}.tsv" in plots for name in ("frames", "distance", "gradient_norm"))


def test_clone_pulls_voice_and_reruns_nothing(project, tmp_path):
    run_checked(project, "dvc", "remote", "add", "--default", "store", str(tmp_path / "remote"))
    run_checked(project, "dvc", "push")
    run_checked(project, "git", "commit", "-am", "Add a remote")
    run_checked(project, "git", "clone", ".", str(tmp_path / "clone"))
    clone = DvcProject(tmp_path / "clone")
    run_checked(clone, "dvc", "pull")
    voices = [(copy.directory / "models/voice.vloop").read_bytes() for copy in (project, clone)]
    assert voices[0] == voices[1]
    assert list_executed_stages(run_checked(clone, "dvc", "repro")) == []


def test_invalid_param_gets_one_line_and_runs_no_stage(project):
    project.set_params({"noise": 2, "vocode.speaker": "typo"})
    result = project.run_command("dvc", "repro", capture=True)
    (line,) = (line for line in result.stderr.splitlines() if line.startswith("error:"))
    assert result.returncode and "unknown vocode.speaker 'typo'" in line
    assert "Traceback" not in result.stderr and list_executed_stages(result.stdout) == []
    assert (project.directory / "models/voice.vloop").is_file()


def test_too_many_rejects_error_names_param(project):
    project.set_params({"dataset.max_rejected": 0.01})
    with pytest.raises(VoiceLoopError, match=r"broken .*or raise dataset\.max_rejected$"):
        project.run_stages("dataset", "dataset")


def test_only_changed_recordings_are_analysed_again(project, source, tmp_path, voice):
    copy = shutil.copytree(source, tmp_path / source.name)
    project.set_params({"source": str(copy)})
    voice.speak("Something new.").save(copy / "bdl/002.wav")
    (copy / "bdl/003.wav").unlink()
    modification_times = {path: path.stat().st_mtime_ns for path in copy.rglob("*")}
    events = []
    with send_progress_to(events.append):
        project.run_stages("download", "download")
        project.run_stages("features", "features")
    assert {event.total for event in events if event.stage == "features"} == {None, 1}
    assert modification_times == {path: path.stat().st_mtime_ns for path in copy.rglob("*")}


def test_sample_rate_and_vocoder_can_be_chosen(project):
    def read_choices():
        voice_file = VoiceFile.read(project.directory / "models")
        return voice_file.config.features.sample_rate, voice_file.inference.vocoder

    assert read_choices() == (16000, "learned")
    project.set_params({"sample_rate": 24000, "vocoder": "world"})
    project.run_stages("features", "vocode")
    assert read_choices() == (24000, "world")


def test_ctc_aligner_trains_in_several_processes(project, monkeypatch):
    monkeypatch.setenv("VOICELOOP_WORKERS", "2")
    project.set_params({"aligner": "ctc", "ctc.network.steps": 30, "ctc.network.width": 32})
    shutil.rmtree(project.directory / "data/alignments")
    run_checked(project, "python", "-m", "stages.align")
    assert (project.directory / "data/alignments/paths.png").is_file()


@pytest.mark.parametrize(("features", "column_count"), [("mel", 80), ("linear", 513)])
def test_spectral_features_go_through_same_stages(project, features, column_count):
    project.set_params({"features": features, "vocode.iterations": 20})
    project.run_stages("features")
    assert project.metrics["wer_vocoder"] < 0.3 and project.metrics["mcd_db"] > 3
    voice = Voice.load(project.directory / "models")
    assert voice.speak("Hello.").frames.shape[1] == column_count
    with pytest.raises(VoiceLoopError, match="no pitch to shift"):
        voice.speak("Hello.", pitch=2)


def test_export_in_original_layout_trains_again(project, tmp_path, monkeypatch):
    export_directory = tmp_path / "vctk"
    monkeypatch.chdir(project.directory)
    run_command_line(["export", "loop", "-o", str(export_directory)])
    with np.load(next(export_directory.glob("numpy_features*/slt_002.npz"))) as arrays:
        phones = arrays["code2phone"][arrays["phonemes"]]
        assert "pau" not in (phones[0], phones[-1]) and len(phones) == len(arrays["durations"])
        assert arrays["audio_features"].shape == (arrays["durations"].sum(), 63)
    (export_directory / "numpy_features/slt_bad.npz").write_text("not arrays")
    project.set_params({"corpus": "loop", "source": str(export_directory)})
    project.run_stages()
    assert project.metrics["wer_vocoder"] < 0.3
    assert "slt_bad<td>undecodable" in (project.directory / "reports/index.html").read_text()
    speech = Voice.load(project.directory / "models").synthesize_phones(["h", "aɪ"], "slt")
    assert speech.attention[0].phones == ["h", "aɪ"]
