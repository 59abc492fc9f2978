"""Adding to a finished audio file the metadata that its encoder does not write."""

import base64
from typing import BinaryIO

from mutagen import MutagenError, flac, id3, mp4, oggopus, oggvorbis, wave

from voiceloop.audio.covers import COVER_REQUIREMENT, get_cover_media_type
from voiceloop.audio.writers import AudioMetadata
from voiceloop.runtime.errors import VoiceLoopError

_ID3_FRAMES = {"title": id3.TIT2, "artist": id3.TPE1, "album": id3.TALB, "track": id3.TRCK}
_MAX_NERO_CHAPTERS = 255


def complete_metadata(file: BinaryIO, format: str, metadata: AudioMetadata) -> None:
    """Add the rest of `metadata` to `file`, which is in `format` and open for update."""
    media_type = get_cover_media_type(metadata.cover or b"")
    if metadata.cover and not media_type:
        raise VoiceLoopError(f"the cover cannot be embedded: give {COVER_REQUIREMENT}")
    if format in ("m4a", "m4b") and len(metadata.chapters) > _MAX_NERO_CHAPTERS:
        _remove_nero_chapters(file)
    file.seek(0)
    try:
        if format in ("mp3", "aac", "wav"):
            _write_id3(file, format, metadata, media_type or "")
        elif metadata.cover and media_type:
            _write_cover(file, format, metadata.cover, media_type)
    except MutagenError as error:
        if isinstance(error.__context__, OSError):  # such as a full disk, which callers report
            raise error.__context__ from None
        raise


def _remove_nero_chapters(file: BinaryIO) -> None:
    """Disable the truncated `chpl` list, which some players prefer to the whole chapter track."""
    file.seek(mp4.Atoms(file).path(b"moov", b"udta", b"chpl")[-1].offset + 4)
    file.write(b"free")


def _write_id3(file: BinaryIO, format: str, metadata: AudioMetadata, media_type: str) -> None:
    frames: list[id3.Frame] = [
        _ID3_FRAMES[key](encoding=id3.Encoding.UTF16, text=text)
        for key, text in metadata.tags.items()
    ]
    if metadata.cover:
        picture_type = id3.PictureType.COVER_FRONT
        frames.append(id3.APIC(mime=media_type, type=picture_type, data=metadata.cover))
    if not frames:
        return
    tags: id3.ID3 | None
    if format == "wav":
        (audio := wave.WAVE(file)).add_tags()
        tags = audio.tags
    else:
        tags = id3.ID3()
    assert tags is not None
    for frame in frames:
        tags.add(frame)
    file.seek(0)
    tags.save(file, v2_version=3)  # more players read it than 2.4


def _write_cover(file: BinaryIO, format: str, image: bytes, media_type: str) -> None:
    picture = flac.Picture()
    picture.data, picture.mime, picture.type = image, media_type, id3.PictureType.COVER_FRONT
    audio: flac.FLAC | mp4.MP4 | oggopus.OggOpus | oggvorbis.OggVorbis
    if format == "flac":
        (audio := flac.FLAC(file)).add_picture(picture)
    elif format in ("ogg", "opus"):
        audio = oggopus.OggOpus(file) if format == "opus" else oggvorbis.OggVorbis(file)
        audio["metadata_block_picture"] = base64.b64encode(picture.write()).decode()
    else:
        is_png = media_type == "image/png"
        image_format = mp4.MP4Cover.FORMAT_PNG if is_png else mp4.MP4Cover.FORMAT_JPEG
        audio = mp4.MP4(file)
        audio["covr"] = [mp4.MP4Cover(image, image_format)]
    file.seek(0)
    audio.save(file)
