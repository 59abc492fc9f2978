"""Reading transcripts and Festival prompt lists, and normalising text for comparison."""

import re
import unicodedata
from pathlib import Path
from stat import S_ISREG

from voiceloop.text.decoding import decode_text

# RTF, PDF, binary data, and the runs of accents that Cyrillic or Greek code pages decode to.
_NON_TEXT_PATTERN = re.compile(r"\A(\{\\rtf|%PDF)|[\0-\1\3-\6]|[À-ÿ]{5}")
_PHONE_TIMING_PATTERN = re.compile(r"\d+(\.\d+)?\s+\d+(\.\d+)?\s+\S")
_CAPTION_TIMESTAMP_PATTERN = re.compile(r"\[\d+:\d\d[\d:.,]*\]|\d:\d\d[\d:.,]* *-->")
_EDGE_TIMESTAMP_PATTERN = re.compile(r"^\W*\d+:\d\d\b|\d:\d\d\W*$")
_PROMPT_PATTERN = re.compile(r'\(\s*([^\s"]+)\s*"(.*)"\s*\)')
# Russian lists put + before a stressed vowel, which a phonemizer would read as "plus".
_STRESS_MARK_PATTERN = re.compile(r"\+(?=[аеёиоуыэюя])", re.IGNORECASE)


class UnusableTextError(Exception):
    """A text file cannot be used. The message names the file, the cause and the fix."""


def read_lines(path: Path) -> list[str]:
    """Return the lines of the text file `path`, or raise `UnusableTextError`."""
    try:
        if not S_ISREG(path.stat().st_mode):  # opening a FIFO would block
            raise UnusableTextError(f"{path.name} is not an ordinary file")
        text = decode_text(path.read_bytes())
    except OSError as error:
        raise UnusableTextError(f"{path.name} cannot be read ({error.strerror})") from None
    if _NON_TEXT_PATTERN.search(text):
        raise UnusableTextError(
            f"{path.name} is not plain text in a known encoding; save it as UTF-8 (in Excel, "
            '"CSV UTF-8")'
        )
    # Concatenated files keep their byte-order marks.
    return re.split(r"\r\n?|\n", text.replace("\ufeff", "").replace("\N{NO-BREAK SPACE}", " "))


def read_transcript(path: Path) -> str:
    """Return the text of `path` as one line, or raise `UnusableTextError`."""
    lines = [line.strip() for line in read_lines(path) if line.strip()]
    if sum(bool(_PHONE_TIMING_PATTERN.match(line)) for line in lines) > max(1, len(lines) / 2):
        raise UnusableTextError(f"{path.name} holds timings; write the words in a .txt file")
    return " ".join(lines)


def has_timestamps(lines: list[str]) -> bool:
    """Return whether `lines` are captions. One line with a bare time may be a spoken sentence."""
    return (
        any(map(_CAPTION_TIMESTAMP_PATTERN.search, lines))
        or sum(bool(_EDGE_TIMESTAMP_PATTERN.search(line)) for line in lines) > 1
    )


def parse_prompts(lines: list[str]) -> list[tuple[int, str, str]]:
    """Return the line number, id and text of each of `lines` that has the form `( id "text" )`."""
    prompts = []
    for line_number, line in enumerate(lines, 1):
        if match := _PROMPT_PATTERN.match(line.strip()):
            text = _STRESS_MARK_PATTERN.sub("", re.sub(r'\\(["\\])', r"\1", match[2]))
            prompts.append((line_number, match[1], text.strip()))
    return prompts


def parse_librispeech_transcripts(lines: list[str]) -> list[tuple[int, str, str]]:
    """Return the line number, id and text of each of `lines`, from a `*.trans.txt` file.

    Upper-case text becomes sentence case, since IT and US would otherwise be spelled out.
    """
    transcripts = []
    for line_number, line in enumerate(lines, 1):
        if fields := line.split(maxsplit=1):
            text = "".join(fields[1:]).strip()
            if text.isupper():
                text = re.sub(r"\bi\b", "I", text.capitalize())
            transcripts.append((line_number, fields[0], text))
    return transcripts


def has_words(text: str) -> bool:
    """Return whether `text` contains a letter or a digit."""
    return any(character.isalnum() for character in text)


def normalize_nfc(name: str) -> str:
    """Return `name` stripped and in Unicode NFC: macOS decomposes accents, and editors do not."""
    return unicodedata.normalize("NFC", name).strip()


def normalize_for_comparison(text: str) -> str:
    """Return `text` without case, spaces and punctuation."""
    return "".join(filter(str.isalnum, normalize_nfc(text).casefold()))
