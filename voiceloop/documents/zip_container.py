"""Opening the zip archive of an EPUB or DOCX file, with a limit on what is unpacked."""

import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voiceloop.documents.document import MAX_MARKUP_BYTES
from voiceloop.documents.html_parser import check_tag_count
from voiceloop.runtime.errors import VoiceLoopError

_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    ValueError,
)


class ZipContainer:
    """Reads the text members of `archive`, which is the file `path`, and counts their size."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive, self.path = archive, path
        self.member_names = archive.namelist()
        self._names_by_key = {_normalize_name(name): name for name in self.member_names}
        self._byte_count = self._tag_count = 0

    def find_member(self, name: str) -> str | None:
        """Return the member that `name` means. Books made on Windows or macOS ignore case."""
        if name in self._archive.NameToInfo:
            return name
        return self._names_by_key.get(_normalize_name(name))

    def verify_names(self) -> None:
        """Fail if a member seems absent only because the archive's index is corrupt."""
        for member in self._archive.infolist():
            self._archive.open(member).close()

    def read_member(self, name: str) -> bytes:
        """Return the contents of the member `name`."""
        member = self._archive.getinfo(self.find_member(name) or name)
        self._byte_count += member.file_size
        if self._byte_count > MAX_MARKUP_BYTES:
            raise VoiceLoopError(
                f"{self.path} unpacks to over {MAX_MARKUP_BYTES >> 20} MiB of text: divide it"
            )
        contents = self._unpack_member(member)
        self._tag_count += contents.count(b"<")
        check_tag_count(self._tag_count)
        return contents

    def read_image(self, name: str, max_bytes: int) -> bytes | None:
        """Return the member `name`, or None if it is absent, corrupt or over `max_bytes`."""
        with suppress(*_CORRUPTION_ERRORS):
            member = self._archive.getinfo(self.find_member(name) or name)
            if member.file_size <= max_bytes:
                return self._unpack_member(member)
        return None

    def _unpack_member(self, member: zipfile.ZipInfo) -> bytes:
        # Both formats allow only these, and zipfile unpacks the others without a bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile
        with self._archive.open(member) as file:
            return file.read(member.file_size + 1)  # an understated size fails the checksum


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


@contextmanager
def open_zip_container(path: Path, format_name: str) -> Iterator[ZipContainer]:
    """Open `path`, and report a failure in the block as damage to a file of `format_name`."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield ZipContainer(archive, path)
        except _CORRUPTION_ERRORS as error:
            cause = f" ({error.args[0]})" if type(error) is KeyError else ""
            raise VoiceLoopError(
                f"{path} is damaged or is not {format_name}{cause}: copy it again"
            ) from None
