"""The package as users get it: built, and installed where the checkout cannot be imported."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest
import soundfile

from benchmarks.workspace import REPOSITORY_ROOT, DvcProject
from voiceloop import Voice
from voiceloop.fitting.api import fit_voice
from voiceloop.pipeline.template import read_default_params, read_template
from voiceloop.runtime.git import run_git
from voiceloop.voicefile.archive import VoiceFile

pytestmark = pytest.mark.slow

FIT_SETTINGS = {"vector_steps": 3, "network_steps": 3, "vocoder_steps": 2}


def run_checked(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Build a wheel, by way of an sdist, from a checkout in which an experiment changed a param."""
    checkout = tmp_path_factory.mktemp("checkout")
    for name in "voiceloop", "stages":
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY_ROOT / name, checkout / name, ignore=ignore)
    for name in "pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE":
        shutil.copy(REPOSITORY_ROOT / name, checkout)
    for name, text in read_template().items():
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text(text, encoding="utf-8")
    for command in "init", "add params.yaml", "-c user.name=A -c user.email=a@b.c commit -m A":
        run_git(checkout, *command.split())
    DvcProject(checkout).set_params({"features": "mel"})
    edited_params = (checkout / "params.yaml").read_bytes()
    run_checked(sys.executable, "-m", "build", "--no-isolation", checkout)
    assert (checkout / "params.yaml").read_bytes() == edited_params
    return next(checkout.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def run_installed(wheel, tmp_path_factory):
    """Return a function that runs a command with the wheel and this environment's libraries."""
    prefix = tmp_path_factory.mktemp("environment")
    venv.create(prefix, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": prefix, "platbase": prefix})
    python = shutil.which("python", path=paths["scripts"])
    arguments = "install", "--no-deps", "--no-index", "--no-compile", wheel
    environment = DvcProject(prefix).environment
    environment.pop("PYTHONPATH", None)
    run_checked(sys.executable, "-m", "pip", "--python", python, *arguments, env=environment)
    Path(paths["purelib"], "libraries.pth").write_text("\n".join(site.getsitepackages()))
    environment["PATH"] = paths["scripts"] + os.pathsep + environment["PATH"]

    def run(directory, program, *arguments):
        executable = shutil.which(program, path=environment["PATH"])
        return run_checked(executable, *arguments, cwd=directory, env=environment)

    code = "import voiceloop; print(voiceloop.__file__)"
    package = Path(run(prefix, "python", "-c", code).strip()).parent
    assert package.is_relative_to(prefix)
    assert (package / "bundled/voice.vloop").stat().st_size < 30e6
    assert "Carnegie Mellon" in (package / "bundled/NOTICE").read_text()
    return run


@pytest.fixture(scope="module")
def fitted_project(run_installed, tiny_corpus, tmp_path_factory):
    """Return the directory of a new project, after `dvc repro` with `base=bundled`."""
    project = tmp_path_factory.mktemp("projects") / "my voice"
    run_installed(project.parent, "voiceloop", "init", project.name)
    assert (project / "params.yaml").read_text(encoding="utf-8") == read_default_params()
    shutil.copytree(tiny_corpus / "slt", project / "anna")
    params = {"base": "bundled", "corpus": "folder", "source": "anna", "fit": FIT_SETTINGS}
    DvcProject(project).set_params(params)
    run_installed(project, "dvc", "repro")
    return project


def test_installed_package_speaks_without_pytorch(run_installed, tmp_path):
    code = (
        "import sys; sys.modules['torch'] = None;"
        "from voiceloop.commands.app import run_command_line;"
        "run_command_line(['synth', '--text', 'Hello world.', '-o', 'hello.wav'])"
    )
    run_installed(tmp_path, "python", "-c", code)
    assert soundfile.info(tmp_path / "hello.wav").duration > 0.5


def test_new_project_fits_base_voice_and_scores_it(run_installed, fitted_project, voice):
    changed_files = run_git(fitted_project, "status", "--porcelain").split()[1::2]
    assert sorted(changed_files) == ["dvc.lock", "params.yaml"]
    assert "stages/train.py" in (fitted_project / "data/fingerprints/train_phase1.json").read_text()

    fitted = Voice.load(fitted_project / "models")
    assert (fitted.speakers, fitted.default_speaker) == ([*voice.speakers, "anna"], "anna")
    assert fitted.speak("Hello.", "bdl").to_bytes() == voice.speak("Hello.", "bdl").to_bytes()

    (fitted_project / "sentences.txt").write_text("The train leaves in 20 minutes.")
    options = "--voice", "models", "--sentences", "sentences.txt", "--max", "wer=50%", "--json"
    scores = json.loads(run_installed(fitted_project, "voiceloop", "score", *options))
    assert scores["speaker"] == "anna"


def test_fit_and_base_bundled_give_same_voice(fitted_project, tmp_path):
    fit_voice(fitted_project / "anna", name="anna", settings=FIT_SETTINGS).save(
        tmp_path / "a.vloop"
    )
    actual, expected = map(VoiceFile.read, (tmp_path / "a.vloop", fitted_project / "models"))
    assert actual.inference == expected.inference and actual.get_module_weights("adaptation.1")
    np.testing.assert_equal(actual.weights, expected.weights)
    assert Voice(actual).speak("Hello.").to_bytes() == Voice(expected).speak("Hello.").to_bytes()
