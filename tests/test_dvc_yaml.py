"""What makes each stage stale."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from voiceloop.pipeline.project import read_stages
from voiceloop.runtime.code_fingerprints import hash_code_dependencies

REPOSITORY_ROOT = Path(__file__).parents[1]
STAGES = {
    name: stage for name, stage in read_stages(REPOSITORY_ROOT).items() if name != "fingerprint"
}
DATA_AND_PHASES = list(STAGES)[: list(STAGES).index("train_phase2") + 1]


@cache
def hash_stage_code(stage):
    return hash_code_dependencies(STAGES[stage]["cmd"].split()[2])


def list_stale_stages(edited_path):
    return {
        stage
        for stage in STAGES
        if any(name.startswith(edited_path) for name in hash_stage_code(stage))
    }


@pytest.mark.parametrize("stage", STAGES)
def test_stage_depends_only_on_its_fingerprint_and_on_outputs(stage):
    deps = STAGES[stage]["deps"]
    assert "params" not in STAGES[stage]
    assert f"data/fingerprints/{stage}.json" in deps
    assert all(dep.startswith(("data/", "models/", "reports/")) for dep in deps)


@pytest.mark.parametrize("package", ["synthesis", "vocoders", "export"])
def test_synthesis_code_redoes_no_data_and_no_phase(package):
    stale = list_stale_stages(f"voiceloop/{package}/")
    assert "vocode" in stale and not stale & set(DATA_AND_PHASES)


@pytest.mark.parametrize(
    ("edited_path", "stages"),
    [
        ("voiceloop/align/plot.py", set()),
        ("voiceloop/runtime/errors.py", set()),
        ("voiceloop/bundled/", set()),
        ("tqdm", set()),
        ("voiceloop/pipeline/stages/align.py", {"align"}),
        ("voiceloop/evaluation/plots.py", {"evaluate"}),
        ("voiceloop/evaluation/live", set()),
        ("voiceloop/evaluation/page/style.css", {"evaluate"}),
        ("voiceloop/evaluation/comparison", set()),
        ("matplotlib", {"evaluate"}),
        ("voiceloop/evaluation/report.html", {"evaluate"}),
        ("voiceloop/align/english/acoustic-model.zip", {"align"}),
        ("voiceloop/corpora/demo_sentences.txt", {"download"}),
        ("voiceloop/align/english/aligner.pt", {"align"}),
        ("voiceloop/training/discriminators.py", {"train_vocoder"}),
    ],
)
def test_edit_reruns_exactly_these_stages(edited_path, stages):
    assert list_stale_stages(edited_path) == stages


@pytest.mark.parametrize(
    ("edited_path", "stage"),
    [
        ("espeakng-loader", "phonemize"),
        ("pyworld", "features"),
        ("voiceloop/audio/resampling.py", "features"),
        ("soundfile", "download"),
        ("torch", "train_phase1"),
    ],
)
def test_stage_depends_on_its_libraries(edited_path, stage):
    assert stage in list_stale_stages(edited_path)


def test_check_command_imports_no_slow_package():
    code = "import sys, voiceloop.commands.check, voiceloop.corpora.folder.inspection;"
    code += "print(*sys.modules)"
    imported_modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pandas"} & set(imported_modules)
