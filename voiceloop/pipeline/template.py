"""The template of a project, whose only copy is at the top of the repository.

setup.py puts that copy into a wheel, and imports this module before any library is installed.
"""

from pathlib import Path

from voiceloop.runtime.git import run_git

SHAPES_RESULTS = False

PACKAGED_DIRECTORY_NAME = "template"  # within the package, in a wheel
_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_PACKAGED_TEMPLATE = _PACKAGE_DIRECTORY / PACKAGED_DIRECTORY_NAME
TEMPLATE_DIRECTORY = (
    _PACKAGED_TEMPLATE if _PACKAGED_TEMPLATE.is_dir() else _PACKAGE_DIRECTORY.parent
)
STAGE_SCRIPTS = TEMPLATE_DIRECTORY / "stages"  # users' projects import this name

_COPIED_FILES = "dvc.yaml", ".dvcignore", ".dvc/.gitignore", "data/source/README.md"


def read_template() -> dict[str, str]:
    """Return the text of each file of the template, by its path within a project."""
    files = {name: (TEMPLATE_DIRECTORY / name).read_text("utf-8") for name in _COPIED_FILES}
    return files | {"params.yaml": read_default_params()}


def read_default_params() -> str:
    """Return params.yaml. A checkout gives the committed one, as `dvc exp run -S` rewrites it."""
    is_checkout = (TEMPLATE_DIRECTORY / ".git").exists()
    if is_checkout and (text := run_git(TEMPLATE_DIRECTORY, "show", "HEAD:params.yaml")):
        return f"{text}\n"
    return (TEMPLATE_DIRECTORY / "params.yaml").read_text("utf-8")
