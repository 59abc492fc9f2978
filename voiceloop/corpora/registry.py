"""The corpora by name. Each is one module with a `CorpusDefinition`, and one entry here."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from voiceloop.corpora.archives import open_private_extractor
from voiceloop.corpora.definition import CorpusDefinition, LocalCopy
from voiceloop.corpora.file_discovery import list_visible_entries
from voiceloop.data.records import CorpusManifest
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.registry import Registry
from voiceloop.runtime.settings import parse_settings

CORPORA = Registry[CorpusDefinition[Any]](
    "corpus",
    {
        "demo": "voiceloop.corpora.demo:DEMO_CORPUS",
        "folder": "voiceloop.corpora.folder.corpus:FOLDER_CORPUS",
        "base": "voiceloop.corpora.base:BASE_CORPUS",
        "arctic": "voiceloop.corpora.arctic:ARCTIC_CORPUS",
        "blizzard": "voiceloop.corpora.blizzard:BLIZZARD_CORPUS",
        "librispeech": "voiceloop.corpora.librispeech:LIBRISPEECH_CORPUS",
        "libritts": "voiceloop.corpora.libritts:LIBRITTS_CORPUS",
        "ljspeech": "voiceloop.corpora.ljspeech:LJSPEECH_CORPUS",
        "loop": "voiceloop.corpora.loop:LOOP_CORPUS",
        "vctk": "voiceloop.corpora.vctk:VCTK_CORPUS",
    },
)


def parse_corpus_options(name: str, options: Mapping[str, object]) -> Any:
    """Validate `options`, the section `corpora.<name>` of params, and return its dataclass."""
    return parse_settings(CORPORA[name].options_type, dict(options), f"corpora.{name}")


@contextmanager
def open_corpus(name: str, source: Path, options: Mapping[str, object]) -> Iterator[CorpusManifest]:
    """Yield the manifest of a corpus. Its audio must be read inside the block.

    Args:
        name: A key of `CORPORA`.
        source: A local copy, or a directory with only a `README.md` for none. An archive is
            extracted into a private temporary directory, which is removed when the block ends.
        options: The section `corpora.<name>` of params.
    """
    parsed_options, source = parse_corpus_options(name, options), source.expanduser()
    with open_private_extractor([source]) as extract_archive:
        local_copy = LocalCopy(source, extract_archive) if _has_local_copy(source) else None
        yield CORPORA[name].list_utterances(local_copy, parsed_options)


def _has_local_copy(source: Path) -> bool:
    if not source.exists():
        raise VoiceLoopError(f"source {source} does not exist: set it to a directory or an archive")
    if not source.is_dir():
        return True
    entry_names = [entry.name for entry in list_visible_entries(source)]
    if not entry_names:  # more likely an unmounted disk than a request to download
        raise VoiceLoopError(
            f"source {source} is empty: set it to a copy, or to data/source for no copy"
        )
    return entry_names != ["README.md"]
