"""Installing the Montreal Forced Aligner from conda-forge, without conda."""

import asyncio
import logging
import platform
import sys
from pathlib import Path
from typing import NamedTuple

import rattler
from filelock import FileLock

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import get_user_cache_directory
from voiceloop.runtime.hashing import compute_fingerprint

logger = logging.getLogger(__name__)

_PACKAGE_SPECS = (
    "montreal-forced-aligner==3.3.9",
    "kalpy==0.9.0",  # MFA allows 0.10, and fails with it
    "python=3.11",
    'kaldi[build="cpu*"]',
    "sqlite>=3.45",  # or the solver picks one that fails when MFA opens its database
)


class MfaInstallation(NamedTuple):
    """MFA's own interpreter, and the directories that it needs on `PATH`."""

    python_path: Path
    binary_directories: list[Path]  # Kaldi's programs, and on Windows its libraries


def is_mfa_supported() -> bool:
    """Return whether MFA has a build here. On Linux, conda-forge has kalpy for x86-64 alone."""
    return platform.system() != "Linux" or platform.machine() == "x86_64"


def ensure_mfa_installed() -> MfaInstallation:
    """Return the installation in the user's cache, creating it on the first call."""
    prefix = get_user_cache_directory() / f"mfa-{compute_fingerprint(_PACKAGE_SPECS)[:8]}"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")):
        marker_path = prefix / ".installed"
        if not marker_path.exists():
            logger.info("Installing the Montreal Forced Aligner into %s", prefix)
            try:
                asyncio.run(_install_packages(prefix))
            except Exception as error:  # rattler's errors share no narrower base class
                cause = " ".join(str(error).split())
                raise VoiceLoopError(
                    f"could not install the Montreal Forced Aligner ({cause}): "
                    "check that conda-forge can be reached, or train with `-S aligner=ctc`"
                ) from error
            marker_path.touch()
    if sys.platform == "win32":
        names = ".", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin"
        return MfaInstallation(prefix / "python.exe", [prefix / name for name in names])
    return MfaInstallation(prefix / "bin/python", [prefix / "bin"])


async def _install_packages(prefix: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"], list(_PACKAGE_SPECS), virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())
