"""The examples of docs/extending.md, in a new project."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
import yaml

from benchmarks.curves import format_curves
from benchmarks.workspace import DvcProject
from voiceloop.commands.app import run_command_line
from voiceloop.voicefile.archive import VoiceFile

pytestmark = pytest.mark.slow

PAGE = Path(__file__).parents[1] / "docs/extending.md"
# Runs each stage's script but the last, as DVC would. One process imports PyTorch only once.
RUN_SCRIPTS = """
import runpy, sys, yaml
for stage in list(yaml.safe_load(open("dvc.yaml"))["stages"].values())[:-1]:
    sys.argv = stage["cmd"].split()[2:]
    runpy.run_module(sys.argv[0], run_name="__main__")
"""


def read_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)


def flatten_params(values, prefix=""):
    for key, value in values.items():
        if isinstance(value, dict):
            yield from flatten_params(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_corpus, make_tiny_params):
    params = {"corpus": "folder", "source": str(tiny_corpus / "slt")}
    project = DvcProject.create(
        tmp_path_factory.mktemp("ideas"), params | make_tiny_params("compact")
    )
    for code in read_blocks("python"):
        (project.directory / code.split()[1]).write_text(code)
    for text in read_blocks("yaml"):
        project.set_params(dict(flatten_params(yaml.safe_load(text))))
    run_command_line(["init", str(project.directory), "--copy-stage", "align"])
    script = project.directory / "stages/align.py"  # the edit selects the quick, pretrained aligner
    script.write_text(script.read_text().replace("config.base is not None", "True"))
    project.run_command("python", "-c", RUN_SCRIPTS, check=True)
    return project


def test_edited_copy_of_stage_runs(project):
    cache_directory = project.directory / ".cache"
    assert (cache_directory / "pretrained").exists() and not (cache_directory / "mfa").exists()


def test_loss_has_curve(project):
    directory = project.directory / "reports/dvclive/phase2/plots/metrics"
    assert np.loadtxt(directory / "terms/delta.tsv", skiprows=1)[1] > 0
    assert "`terms/delta`" in format_curves(directory)


def test_voice_has_model_and_vocoder(project):
    voice_file = VoiceFile.read(project.directory / "models")
    assert (voice_file.model.name, voice_file.model.options) == ("wide", {"radius": 4})
    assert voice_file.get_module_weights("network")["wide.0.weight"].shape == (16, 16, 9)
    assert voice_file.inference.vocoder == "ridge"
    assert voice_file.get_module_weights("vocoders.ridge")["matrix"].any()


def test_voice_speaks_and_exports(project):
    from piper_tts import PiperVoice

    (commands,) = read_blocks("sh")
    project.run_command("sh", "-ec", commands, check=True)
    assert soundfile.read(project.directory / "hello.wav")[0].any()
    assert VoiceFile.read(project.directory / "slt.vloop").get_module_weights("vocoders.ridge")
    (chunk,) = PiperVoice.load(project.directory / "slt.onnx").synthesize("Hello world.")
    assert chunk.audio_int16_array.any()
