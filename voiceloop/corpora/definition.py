"""The type of an entry in `CORPORA`, and the logic that all published corpora share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from voiceloop.corpora.archives import ArchiveExtractor, extract_to_cache, list_corpus_files
from voiceloop.corpora.ingest import ingest_recordings
from voiceloop.corpora.transcripts import UnusableTextError
from voiceloop.data.cache import ResultCache
from voiceloop.data.records import CorpusManifest
from voiceloop.runtime.errors import VoiceLoopError

type IngestFunction = Callable[[CorpusManifest, Path, ResultCache], None]


@dataclass(frozen=True)
class LocalCopy:
    """The user's `source`. Extracted files exist until the block of `open_corpus` ends.

    Attributes:
        path: A directory or a file.
        extract_archive: Extracts an archive into a private temporary directory.
    """

    path: Path
    extract_archive: ArchiveExtractor

    def list_files(self) -> list[Path]:
        """Return every file of the copy, extracting it if it is an archive or holds only such."""
        return list_corpus_files([self.path.resolve()], self.extract_archive)

    def find_part(self, name: str) -> LocalCopy | None:
        """Return the entry `name` of this directory as a copy of its own, if it exists."""
        return replace(self, path=self.path / name) if (self.path / name).exists() else None


@dataclass(frozen=True, kw_only=True)
class CorpusDefinition[Options]:
    """How a corpus is configured, listed and ingested.

    Attributes:
        options_type: The dataclass of `corpora.<name>` in params. Every field has a default.
        list_utterances: Takes the local copy, or None if `source` holds none, and the options.
        ingest: Takes the manifest, the output directory and a cache, and writes what
            `StoredCorpus` reads.
    """

    options_type: type[Options]
    list_utterances: Callable[[LocalCopy | None, Options], CorpusManifest]
    ingest: IngestFunction = ingest_recordings


def define_published_corpus[Options](
    *,
    name: str,
    options_type: type[Options],
    download: Callable[[Options], list[Path]],
    list_files: Callable[[list[Path], Options], CorpusManifest],
    layout: str,
    ingest: IngestFunction = ingest_recordings,
) -> CorpusDefinition[Options]:
    """Define a corpus that is read from a local copy, or else downloaded.

    Args:
        name: What error messages call the corpus.
        options_type: As in `CorpusDefinition`.
        download: Downloads the corpus, and returns the paths of its files.
        list_files: Builds the manifest from the files of a download or a local copy.
        layout: The expected files, for the error when a copy has none of them.
        ingest: As in `CorpusDefinition`.
    """

    def list_utterances(local_copy: LocalCopy | None, options: Options) -> CorpusManifest:
        files = local_copy.list_files() if local_copy else download(options)
        try:
            manifest = list_files(files, options)
        except UnusableTextError as error:
            raise VoiceLoopError(str(error)) from None
        if not manifest.utterances:
            origin = f"source {local_copy.path}" if local_copy else "the download"
            raise VoiceLoopError(
                f"{origin} has no transcribed {name} recordings of the chosen speakers: "
                f"expected {layout}; for other recordings, set corpus to folder"
            )
        return manifest

    return CorpusDefinition(
        options_type=options_type, list_utterances=list_utterances, ingest=ingest
    )


def list_downloaded_files(*archives: Path, unused_suffixes: tuple[str, ...] = ()) -> list[Path]:
    """Extract the public downloads `archives` into the cache, and return their files.

    `unused_suffixes` is passed to `extract_to_cache`.
    """
    return list_corpus_files(archives, partial(extract_to_cache, unused_suffixes=unused_suffixes))
