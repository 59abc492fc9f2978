import subprocess
import sys

import pytest

# The libraries that only the extras `pipeline`, `score` and `plot` install.
OTHER_LIBRARIES = "distillmos distributed dvc jiwer matplotlib piper_tts praatio rattler tabulate"


@pytest.mark.slow
def test_fitting_imports_no_library_of_other_extras():
    code = f"import sys; sys.modules.update(dict.fromkeys({OTHER_LIBRARIES.split()}))\n"
    code += "import voiceloop.fitting.run"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
