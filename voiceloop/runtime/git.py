"""Running git, and keeping private files out of whatever repository they are written into."""

import os
import re
import subprocess
from pathlib import Path

SHAPES_RESULTS = False


def run_git(directory: Path, *arguments: str | Path) -> str:
    """Return the output of git with `arguments` in `directory`.

    It is empty if git fails, as it does outside a repository, or if git is not installed.
    """
    command = ["git", "--literal-pathspecs", *arguments]
    try:
        result = subprocess.run(command, cwd=directory, capture_output=True)
    except FileNotFoundError:
        return ""
    return "" if result.returncode else os.fsdecode(result.stdout).removesuffix("\n")


def exclude_from_git(*paths: Path) -> None:
    """Keep `git add -A` from staging `paths`: files or directories, which need not exist yet.

    The rules go in `.git/info/exclude`, which is private to the clone, and which applying a DVC
    experiment does not revert. A path outside any repository, or a repository's root, is skipped.
    """
    repositories: dict[Path, str] = {}
    patterns: dict[Path, set[bytes]] = {}
    for path in map(Path.resolve, paths):
        parent = next((parent for parent in path.parents if parent.is_dir()), path)
        if parent not in repositories:
            repositories[parent] = run_git(parent, "rev-parse", "--show-toplevel")
        if root := repositories[parent]:
            patterns.setdefault(Path(root), set()).add(_make_pattern(path.relative_to(root)))
    for repository, required_patterns in patterns.items():
        exclude_path = repository / run_git(repository, "rev-parse", "--git-path", "info/exclude")
        exclude_path.parent.mkdir(exist_ok=True)
        with exclude_path.open("ab+") as file:
            file.seek(0)
            if missing_patterns := required_patterns - set(file.read().splitlines()):
                file.write(b"\n".join([b"", *sorted(missing_patterns), b""]))


def _make_pattern(path: Path) -> bytes:
    escaped = re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", os.fsencode(path.as_posix()))
    return b"/" + re.sub(rb"[\r\n]", b"?", escaped)
