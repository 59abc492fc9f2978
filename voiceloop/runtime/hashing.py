"""Hashes that identify settings and the contents of files."""

import hashlib
from pathlib import Path


def compute_fingerprint(*parts: object) -> str:
    """Hash `parts`: bytes, the contents of files and directories, and anything else by `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            for file in sorted(part.rglob("*")) if part.is_dir() else [part]:
                if file.is_file() and "__pycache__" not in file.parts:
                    with file.open("rb") as stream:
                        digest.update(hashlib.file_digest(stream, "sha256").digest())
        else:
            data = part if isinstance(part, bytes) else repr(part).encode()
            digest.update(hashlib.sha256(data).digest())
    return digest.hexdigest()[:32]
