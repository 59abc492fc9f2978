import shutil
import subprocess
import sys
from importlib import invalidate_caches
from pathlib import Path

import pytest

from voiceloop.runtime import code_fingerprints
from voiceloop.runtime.code_fingerprints import compute_code_fingerprint, hash_code_dependencies

FILES = {
    "toy/__init__.py": "OFFSET = 1",
    "toy/stage.py": '''"""About."""
from typing import TYPE_CHECKING
import toy.plot
import top_level_module
if TYPE_CHECKING:
    import toy.unused
MODELS = {"small": "toy.registered:Model"}
def run():
    """Runs."""
    from toy.inner import helper
    from namespace_package.metrics import compute_score
    return helper.SCALE + 1  # one more
''',
    "toy/plot.py": "SHAPES_RESULTS = False\nimport toy.unused\nCOLOUR = 1",
    "toy/unused.py": "A = 1",
    "toy/registered.py": "Model = 1",
    "toy/inner/__init__.py": "",
    "toy/inner/helper.py": "import gadget\nSCALE = 2\nT = Path(__file__).parents[1] / 'data/t.txt'",
    "toy/data/t.txt": "1",
    "toy/data/other.txt": "1",
    "top_level_module.py": "GAIN = 1\nT = Path(__file__).with_name('table.txt')",
    "table.txt": "1",
    "namespace_package/metrics.py": "from . import sibling\nfrom .nested.leaf import B",
    "namespace_package/sibling.py": "A = 1",
    "namespace_package/nested/leaf.py": "B = 1",
    "libraries/gadget.py": "A = 1",
    "libraries/maker-1.dist-info/METADATA": "Name: maker\nVersion: 1.0+cpu\n",
    "libraries/maker-1.dist-info/top_level.txt": "gadget\n",
}


@pytest.fixture
def fingerprint_files(tmp_path, monkeypatch):
    """Return a function that writes files to a new directory, and fingerprints `toy.stage`."""
    monkeypatch.setattr(code_fingerprints, "_get_distributions", lambda: {"gadget": ["maker"]})

    def compute_stage_fingerprint(files):
        directory = tmp_path / str(len(list(tmp_path.iterdir())))
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text)
        with monkeypatch.context() as patch:
            patch.syspath_prepend(directory)
            patch.syspath_prepend(directory / "libraries")
            invalidate_caches()
            code_fingerprints._get_library_versions.cache_clear()
            return compute_code_fingerprint.__wrapped__("toy.stage")

    yield compute_stage_fingerprint
    code_fingerprints._get_library_versions.cache_clear()


@pytest.mark.parametrize(
    ("file", "old", "new", "changes_fingerprint"),
    [
        ("toy/stage.py", "one more", "another", False),
        ("toy/stage.py", '"""About."""', "", False),
        ("toy/stage.py", "Runs.", "Goes.", False),
        ("toy/stage.py", "helper.SCALE + 1", "(\n helper.SCALE\n + 1)", False),
        ("toy/plot.py", "1", "2", False),
        ("libraries/gadget.py", "1", "2", False),
        ("toy/unused.py", "1", "2", False),
        ("toy/data/other.txt", "1", "2", False),
        ("libraries/maker-1.dist-info/METADATA", "+cpu", "+cu130", False),
        ("toy/stage.py", "+ 1", "- 1", True),
        ("toy/stage.py", "+ 1", "+ 1.0", True),
        ("toy/stage.py", "+ 1", "+ '1'", True),
        ("toy/__init__.py", "1", "2", True),
        ("toy/registered.py", "1", "2", True),
        ("toy/inner/helper.py", "2", "3", True),
        ("toy/data/t.txt", "1", "2", True),
        ("top_level_module.py", "1", "2", True),
        ("table.txt", "1", "2", True),
        ("namespace_package/sibling.py", "1", "2", True),
        ("namespace_package/nested/leaf.py", "1", "2", True),
        ("libraries/maker-1.dist-info/METADATA", "1.0", "1.1", True),
    ],
)
def test_fingerprint_covers_only_what_shapes_results(
    fingerprint_files, file, old, new, changes_fingerprint
):
    assert old in FILES[file]
    edited_files = FILES | {file: FILES[file].replace(old, new)}
    assert (fingerprint_files(FILES) != fingerprint_files(edited_files)) == changes_fingerprint


def test_misspelled_module_has_no_fingerprint():
    with pytest.raises(ModuleNotFoundError):
        hash_code_dependencies("voiceloop.audio.recordign")


@pytest.mark.slow
def test_copy_of_package_has_same_fingerprint(tmp_path):
    package = Path(code_fingerprints.__file__).parents[1]
    shutil.copytree(package, tmp_path / "voiceloop", ignore=shutil.ignore_patterns("bundled"))
    module = "voiceloop.align.corpus_alignment"
    code = (
        f"from {code_fingerprints.__name__} import *; print(compute_code_fingerprint({module!r}))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output.strip() == compute_code_fingerprint(module)


def test_aligners_do_not_depend_on_each_other():
    assert "voiceloop/align/ctc.py" not in hash_code_dependencies("voiceloop.align.mfa_alignment")
    assert "voiceloop/align/mfa.py" not in hash_code_dependencies("voiceloop.align.ctc_alignment")
