"""The stage that reads or downloads a corpus, and stores its audio at one rate and level."""

import shutil
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from voiceloop.corpora.listing import build_manifest, split_by_language
from voiceloop.corpora.registry import CORPORA, open_corpus, parse_corpus_options
from voiceloop.corpora.source_recordings import get_source_recordings
from voiceloop.data.cache import ResultCache
from voiceloop.data.records import CorpusManifest
from voiceloop.pipeline.config import PipelineConfig
from voiceloop.pipeline.project import get_project_root
from voiceloop.pipeline.workspace import Workspace, start_stage
from voiceloop.prepare.language_check import check_transcript_language
from voiceloop.prepare.preparation import prepare_pending_recordings


@dataclass(frozen=True, kw_only=True)
class DownloadSettings:
    corpus: str
    options: object
    language: str
    checks_language: bool  # a published corpus's language is known to whoever chose it


def resolve_download_settings(config: PipelineConfig) -> DownloadSettings:
    """Validate and return the stage's settings from `config`."""
    return DownloadSettings(
        corpus=config.corpus,
        options=parse_corpus_options(config.corpus, config.corpus_options),
        language=config.language,
        checks_language=config.corpus == "folder" or config.base is not None,
    )


def open_configured_corpus(config: PipelineConfig) -> AbstractContextManager[CorpusManifest]:
    """List the corpus of `config`. Its audio files exist until the block ends."""
    source = get_project_root() / config.source.expanduser()
    return open_corpus(config.corpus, source, config.corpus_options)


def run_download(
    config: PipelineConfig, workspace: Workspace, manifest: CorpusManifest | None = None
) -> None:
    """Store the corpus of `config` in `workspace`. A given `manifest` replaces `config.source`."""
    settings = resolve_download_settings(config)
    with (
        start_stage("download", "Reading the recordings"),
        open_configured_corpus(config) if manifest is None else nullcontext(manifest) as recordings,
    ):
        clips_directory = workspace.cache_directory / "prepared"
        clips = _prepare_clips(recordings, settings, clips_directory)
        cache = ResultCache(workspace.cache_directory / "download")
        CORPORA[settings.corpus].ingest(clips, workspace.corpus_directory, cache)
        shutil.rmtree(clips_directory, ignore_errors=True)  # only an interrupted run needs them


def _prepare_clips(
    recordings: CorpusManifest, settings: DownloadSettings, clips_directory: Path
) -> CorpusManifest:
    """Check the language of `recordings`, and cut the long ones into `clips_directory`."""
    parts = split_by_language(recordings, settings.language)
    if settings.checks_language:
        for language, part in parts.items():
            check_transcript_language(part, language)
    if not get_source_recordings(recordings):
        return recordings
    prepared_parts = [
        prepare_pending_recordings(part, language, clips_directory / str(index))
        for index, (language, part) in enumerate(parts.items())
    ]
    utterances = [utterance for part in prepared_parts for utterance in part.utterances]
    rejects = [reject for part in prepared_parts for reject in part.rejects]
    clips = build_manifest([*utterances, *rejects])
    return replace(clips, speaker_languages=recordings.speaker_languages, notice=recordings.notice)
