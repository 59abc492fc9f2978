"""Character encoding detection for users' text files."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE


def decode_text(data: bytes) -> str:
    """Decode `data` by its byte-order mark, or as UTF-8, or as Windows-1252, as Excel saves it."""
    if data in (BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE):  # the library misreads an empty document
        return ""
    if data.isascii():  # skips a slow import in `synth --file`
        return data.decode()
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
