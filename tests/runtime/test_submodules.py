import importlib
import subprocess
import sys

import pytest

from voiceloop.runtime.submodules import import_submodule


def test_packages_run_only_in_a_later_ordinary_import(tmp_path, monkeypatch, capsys):
    (directory := tmp_path / "slow_library" / "inner").mkdir(parents=True)
    for package in directory.parent, directory:
        (package / "__init__.py").write_text(f"print({package.name!r})")
    (directory / "constants.py").write_text("VALUE = 3")
    (directory / "leaf.py").write_text("from slow_library.inner.constants import VALUE")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ModuleNotFoundError):
        import_submodule("slow_library.absent.leaf")
    assert import_submodule("slow_library.inner.leaf").VALUE == 3
    assert capsys.readouterr().out == ""
    leaf = importlib.import_module("slow_library.inner.leaf")
    assert capsys.readouterr().out.split() == ["slow_library", "inner"]
    assert import_submodule("slow_library.inner.leaf") is leaf


def test_speaking_does_not_import_phonemizer_dependencies():
    code = "import sys, voiceloop; voiceloop.Voice.load().speak('Hi.'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "voiceloop.text.espeak" in modules
    assert "joblib" not in modules
