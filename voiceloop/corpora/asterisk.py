"""Asterisk's core sounds: one speaker's telephone prompts in G.722, with a list of their texts."""

import re
from pathlib import Path

import av
import numpy as np
import soundfile

from voiceloop.corpora.listing import build_manifest
from voiceloop.corpora.transcripts import read_lines
from voiceloop.data.records import CorpusManifest, Utterance
from voiceloop.runtime.files import get_user_cache_directory, write_atomically
from voiceloop.runtime.hashing import compute_fingerprint

_SAMPLE_RATE = 16_000
# A text with brackets describes a sound, and the names of letters are not written as spoken.
_PROMPT_PATTERN = re.compile(r"(?!;|letters/|phonetic/)([\w/-]+): *([^\[(<]+)")


def list_asterisk(files: list[Path], speaker: str) -> CorpusManifest:
    """List the prompts in `files` as those of `speaker`, decoding their audio into the cache."""
    utterances, available_files = [], set(files)
    for text_path in (path for path in files if path.match("core-sounds-*.txt")):
        for match in filter(None, map(_PROMPT_PATTERN.fullmatch, read_lines(text_path))):
            name, text = match[1], match[2].strip()
            if (
                path := text_path.parent / f"{name}.g722"
            ) in available_files and path.stat().st_size:
                utterances.append(
                    Utterance(name.replace("/", "-"), speaker, text, _convert_to_flac(path))
                )
    return build_manifest({utterance.id: utterance for utterance in utterances}.values())


def _convert_to_flac(path: Path) -> Path:
    """Return a cached FLAC copy of `path`. G.722 has no header by which to recognise it."""
    flac_path = get_user_cache_directory() / "asterisk" / f"{compute_fingerprint(path)}.flac"
    if not flac_path.exists():
        flac_path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(path), format="g722") as container:
            blocks = [frame.to_ndarray()[0] for frame in container.decode(audio=0)]
        with write_atomically(flac_path) as temporary_path:
            soundfile.write(temporary_path, np.concatenate(blocks), _SAMPLE_RATE)
    return flac_path
