import os
import subprocess
import sys

import pytest
import yaml

STAGES = {
    "first": {"cmd": "mkdir -p a && echo 1 > a/b", "outs": [{"a": {"persist": True}}]},
    "second": {"cmd": "cp a/b c.json", "deps": ["a/b"], "metrics": ["c.json"]},
}
WRITE_LOCK_COMMAND = f"{sys.executable} -m voiceloop.pipeline.blank_lock"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setup_command", "warning_count"),
    [("true", 2), (WRITE_LOCK_COMMAND, 0)],
    ids=["none", "blank"],
)
def test_first_experiment_warns_only_without_blank_lock(tmp_path, setup_command, warning_count):
    (project := tmp_path / "project").mkdir()
    (project / "dvc.yaml").write_text(yaml.safe_dump({"stages": STAGES}))
    dvc = f"{sys.executable} -m dvc"
    script = f"""git init -q && git config user.name test && git config user.email test@example.org
        {dvc} init -q && {dvc} config core.check_update false && git add . && git commit -qm Start
        {setup_command} && {dvc} exp run 2>&1 && {WRITE_LOCK_COMMAND}"""
    environment = os.environ | {"DVC_SITE_CACHE_DIR": str(tmp_path), "DVC_NO_ANALYTICS": "1"}
    text = subprocess.check_output(["sh", "-ec", script], cwd=project, env=environment, text=True)
    assert text.count("WARNING") == warning_count
    assert (project / "c.json").read_text() == "1\n"
    assert "0" * 32 not in (project / "dvc.lock").read_text()
