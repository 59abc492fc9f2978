"""Cover images, which audio files embed as JPEG or PNG."""

from pathlib import Path

from voiceloop.runtime.errors import VoiceLoopError

MAX_COVER_BYTES = 15 << 20  # a FLAC metadata block holds under 16 MiB
COVER_REQUIREMENT = f"a JPEG or PNG image of at most {MAX_COVER_BYTES >> 20} MiB"

_SIGNATURES = {b"\xff\xd8\xff": "image/jpeg", b"\x89PNG\r\n\x1a\n": "image/png"}


def get_cover_media_type(image: bytes) -> str | None:
    """Return the media type of `image`, or None if it cannot be a cover."""
    media_types = (name for signature, name in _SIGNATURES.items() if image.startswith(signature))
    return next(media_types, None) if len(image) <= MAX_COVER_BYTES else None


def read_cover(path: Path) -> bytes:
    """Return the contents of the image at `path`, or raise an error if it cannot be a cover."""
    if not path.is_file():
        raise VoiceLoopError(f"there is no cover image {path}: check the path")
    with path.open("rb") as file:
        image = file.read(MAX_COVER_BYTES + 1)
    if not get_cover_media_type(image):
        raise VoiceLoopError(f"{path} cannot be a cover: give {COVER_REQUIREMENT}")
    return image
