"""Resumable, verified downloads into the user's cache."""

import hashlib
import re
import shutil
import time
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import requests
from filelock import FileLock

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import get_user_cache_directory, report_full_disk
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.progress import ProgressTask

_RETRY_DELAYS_SECONDS = (1, 2, 4, 8, 16)
_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 16
_HASH_ALGORITHMS_BY_LENGTH = {32: "md5", 64: "sha256"}
_PARTIAL_FILE_NAME = ".partial"
_URL_ADVICE = "check the corpus's url in params, or set source to a local copy"


class AccessDeniedError(VoiceLoopError):
    """The server requires credentials, or refused those given."""


def get_download_path(url: str, checksum: str | None, file_name: str = "") -> Path:
    """Validate `url` and `checksum`, and return the path at which `download_file` stores it."""
    if re.match(r"([^/]*//)?[^/]*@", url):
        raise VoiceLoopError("a corpus's url holds a login: remove it, since params get committed")
    if not re.match(r"https?://[^/]", url):
        raise VoiceLoopError(f"{url!r} is not an http or https URL: {_URL_ADVICE}")
    if checksum is None:
        checksum = compute_fingerprint(url)
    if len(checksum) not in _HASH_ALGORITHMS_BY_LENGTH or re.search("[^0-9a-fA-F]", checksum):
        raise VoiceLoopError(f"checksum {checksum!r} for {url}: give a SHA-256 or MD5 in hex")
    file_name = file_name or PurePosixPath(urlsplit(url).path).name or "download"
    return get_user_cache_directory() / "downloads" / checksum.lower() / file_name


def download_file(
    url: str, checksum: str | None, credentials: tuple[str, str] | None = None, file_name: str = ""
) -> Path:
    """Return the cached copy of `url`, downloading and verifying it if necessary.

    Args:
        url: An http or https URL.
        checksum: The file's SHA-256 or MD5 in hex, or None to skip verification.
        credentials: A user name and a password for HTTP basic authentication.
        file_name: The name to store it under, for a URL that ends in none.
    """
    path = get_download_path(url, checksum, file_name)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_path = path.with_name(_PARTIAL_FILE_NAME)
    with FileLock(path.with_name(".lock")), report_full_disk(path):
        if not path.exists():
            _download_with_retries(url, partial_path, credentials, path.name)
            if checksum is not None:
                _verify_checksum(url, partial_path, checksum)
            partial_path.replace(path)
    return path


def download_parts(urls: dict[str, str], checksums: dict[str, str], param_name: str) -> list[Path]:
    """Download each part of a corpus. `urls` and `checksums` are keyed by the part's name.

    `param_name` is the param in which a user adds a missing checksum.
    """
    for name in urls:  # before any download, so that a typo is reported at once
        if name not in checksums:
            raise VoiceLoopError(
                f"no checksum is known for {name!r}: choose from {', '.join(checksums)}, "
                f"or set {param_name}.{name}"
            )
    return [download_file(url, checksums[name]) for name, url in urls.items()]


def _verify_checksum(url: str, path: Path, expected: str) -> None:
    with path.open("rb") as stream:
        actual = hashlib.file_digest(stream, _HASH_ALGORITHMS_BY_LENGTH[len(expected)]).hexdigest()
    if actual != expected.lower():
        path.unlink()
        raise VoiceLoopError(
            f"{url} has the checksum {actual}, not {expected}, and was deleted: run again, "
            f"{_URL_ADVICE}"
        )


def _download_with_retries(
    url: str, partial_path: Path, credentials: tuple[str, str] | None, description: str
) -> None:
    partial_path.touch()
    max_size, failure_count = partial_path.stat().st_size, 0
    while True:
        try:
            return _resume_download(url, partial_path, credentials, description)
        except requests.RequestException as error:
            # A long download may disconnect many times, so only attempts without progress count.
            if partial_path.stat().st_size > max_size:
                max_size, failure_count = partial_path.stat().st_size, 0
            if failure_count == len(_RETRY_DELAYS_SECONDS):
                # The exception's text can quote a signed URL from a redirect.
                response = error.response
                cause = type(error).__name__ if response is None else f"HTTP {response.status_code}"
                raise VoiceLoopError(
                    f"could not download {url} ({cause}): run again to resume, {_URL_ADVICE}"
                ) from None
            time.sleep(_RETRY_DELAYS_SECONDS[failure_count])
            failure_count += 1


def _check_free_space(url: str, partial_path: Path, total_bytes: int, offset: int) -> None:
    """Raise unless the rest of a download, and the files that it extracts to, fit on the disk."""
    required_bytes = 2 * total_bytes - offset  # compressed audio hardly grows when extracted
    if required_bytes > (free_bytes := shutil.disk_usage(partial_path.parent).free):
        raise VoiceLoopError(
            f"downloading and extracting {url} needs {required_bytes / 1e9:.1f} GB, and "
            f"{get_user_cache_directory()} has {free_bytes / 1e9:.1f} GB free: free some space, "
            "or set VOICELOOP_CACHE to a directory on another disk"
        )


def _resume_download(
    url: str, partial_path: Path, credentials: tuple[str, str] | None, description: str
) -> None:
    offset = partial_path.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
    # requests drops the credentials when a redirect leads to another host or port.
    with requests.get(
        url, headers=headers, auth=credentials, stream=True, timeout=_TIMEOUT_SECONDS
    ) as response:
        status = response.status_code
        if status == 416:  # no bytes lie past `offset`; the checksum tells if the file is complete
            return
        if 400 <= status < 500 and status not in (408, 429):
            error_type = AccessDeniedError if status in (401, 403) else VoiceLoopError
            raise error_type(f"could not download {url} (HTTP {status}): {_URL_ADVICE}")
        response.raise_for_status()
        if status != 206:  # the server ignored the range
            offset = 0
        content_length = response.headers.get("Content-Length", "")
        total_bytes = offset + int(content_length) if content_length.isdecimal() else None
        if total_bytes:
            _check_free_space(url, partial_path, total_bytes, offset)
        with (
            partial_path.open("ab" if offset else "wb") as file,
            ProgressTask(description, total_bytes, unit="B", completed=offset) as task,
        ):
            # `response.raw` would raise urllib3's errors in place of requests'.
            for chunk in response.iter_content(_CHUNK_BYTES):
                file.write(chunk)
                task.advance(len(chunk))
