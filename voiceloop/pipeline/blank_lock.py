"""A dvc.lock for a project that has never run. As a script, this writes one if there is none.

`dvc exp run` first checks out every output, and warns about each that has no hash in dvc.lock. It
silently skips one whose hash is not in its cache, so each output gets a hash of zeros.
"""

from pathlib import Path

import yaml

from voiceloop.pipeline.project import StageDefinitions, list_declared_outputs, read_stages

SHAPES_RESULTS = False


def render_blank_lock(stages: StageDefinitions) -> str:
    """Render a lock for `stages` without their real commands, so that DVC runs each of them."""
    entries = {
        name: {
            "cmd": "not run yet",
            "outs": [
                {"path": path, "hash": "md5", "md5": "0" * 32}
                for path in list_declared_outputs({name: stage})
            ],
        }
        for name, stage in stages.items()
    }
    return yaml.safe_dump({"schema": "2.0", "stages": entries}, sort_keys=False)


if __name__ == "__main__" and not (lock_path := Path("dvc.lock")).exists():
    lock_path.write_text(render_blank_lock(read_stages(Path())))
