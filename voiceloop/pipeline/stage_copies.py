"""Copying an installed stage into a project, where its user can edit it."""

import ast
import os
import textwrap
from pathlib import Path

from voiceloop.pipeline.template import STAGE_SCRIPTS
from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error
from voiceloop.runtime.files import write_atomically

SHAPES_RESULTS = False

_STAGE_MODULES = Path(__file__).parent / "stages"


def list_copyable_stages() -> list[str]:
    """List the scripts' names, but for `fingerprint`, which hashes the package around it."""
    return sorted({path.stem for path in STAGE_SCRIPTS.glob("[!_]*.py")} - {"fingerprint"})


def render_stage_copy(name: str) -> str:
    """Return the module of the stage `name`, followed by its script's `__main__` block."""
    if name not in list_copyable_stages():
        raise make_unknown_name_error("stage", name, list_copyable_stages())
    *imports, main_block = ast.parse((STAGE_SCRIPTS / f"{name}.py").read_bytes()).body
    assert isinstance(main_block, ast.If)
    module_name = f"voiceloop.pipeline.stages.{name}"
    statements = [node for node in imports if getattr(node, "module", None) != module_name]
    body = textwrap.indent("\n".join(map(ast.unparse, statements + main_block.body)), "    ")
    module_text = (_STAGE_MODULES / f"{name}.py").read_text("utf-8")
    # The terminal shows only the package's loggers, and the copy's name is `__main__`.
    module_text = module_text.replace("getLogger(__name__)", f'getLogger("{module_name}")')
    return f'{module_text}\n\nif __name__ == "__main__":\n{body}\n'


def plan_stage_copies(project_directory: Path, names: tuple[str, ...]) -> dict[Path, str]:
    """Return the text for each of the stages `names`, by its unused path in the project."""
    copies = {project_directory / f"stages/{name}.py": render_stage_copy(name) for name in names}
    for path in copies:
        if os.path.lexists(path):
            raise VoiceLoopError(f"{path} exists already: move it away to get a new copy")
    return copies


def write_stage_copies(copies: dict[Path, str]) -> None:
    """Write the `copies` that `plan_stage_copies` returned."""
    for path, text in copies.items():
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(text.encode())
