import pytest

from voiceloop.commands.app import run_command_line


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    """Return the export of the bundled voice's `slt`."""
    path = tmp_path_factory.mktemp("piper") / "slt.onnx"
    run_command_line(["export", "piper", "--speaker", "slt", "-o", str(path)])
    return path
