"""Adds the project template to a wheel or an sdist. pyproject.toml has everything else."""

import shutil
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

sys.path.insert(0, str(Path(__file__).parent))

from voiceloop.pipeline import template


class BuildWithTemplate(build_py):
    def run(self):
        super().run()
        if self.editable_mode:
            return
        directory = Path(self.build_lib, "voiceloop", template.PACKAGED_DIRECTORY_NAME)
        shutil.rmtree(directory, ignore_errors=True)  # an earlier build's
        scripts = template.STAGE_SCRIPTS.glob("*.py")
        files = {f"stages/{path.name}": path.read_text(encoding="utf-8") for path in scripts}
        for name, text in (files | template.read_template()).items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(text.encode())


class SdistWithDefaults(sdist):
    def make_release_tree(self, base_dir, files):
        super().make_release_tree(base_dir, files)
        params_path = Path(base_dir, "params.yaml")
        params_path.unlink()  # it is a hard link to the checkout's
        params_path.write_bytes(template.read_default_params().encode())


setup(cmdclass={"build_py": BuildWithTemplate, "sdist": SdistWithDefaults})
