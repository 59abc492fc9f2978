"""The stage that rejects, trims and splits utterances, and computes their statistics."""

from voiceloop.corpora.errors import TooManyRejectsError
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.dataset.build import DatasetConfig, build_dataset
from voiceloop.dataset.sources import DatasetSources
from voiceloop.pipeline.base_voice import load_base_voice
from voiceloop.pipeline.config import PipelineConfig
from voiceloop.pipeline.workspace import Workspace, start_stage
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.settings import parse_settings

# A base voice needs little speech, and a few minutes have so few clips that each is a large share.
_MAX_REJECTED_WITH_BASE = 0.5


def resolve_dataset_settings(config: PipelineConfig) -> tuple[DatasetConfig, str, bool]:
    """Validate and return the section `dataset`, `language` and `continue_base` of `config`."""
    section = dict(config.dataset)
    if section["max_rejected"] == "auto":
        del section["max_rejected"]
        if config.is_fit:
            section["max_rejected"] = _MAX_REJECTED_WITH_BASE
    return parse_settings(DatasetConfig, section, "dataset"), config.language, config.continue_base


def run_dataset(config: PipelineConfig, workspace: Workspace) -> None:
    """Write the dataset in `workspace`, within the limits of `config`."""
    with start_stage("dataset", "Building the dataset"):
        dataset_config, language, continue_base = resolve_dataset_settings(config)
        sources = DatasetSources(
            StoredCorpus(workspace.corpus_directory),
            workspace.phones_path,
            workspace.alignments_directory,
            workspace.features_directory,
            language,
        )
        base = load_base_voice(config)
        base_config = base.config if base else None
        try:
            build_dataset(
                sources,
                workspace.dataset_directory,
                dataset_config,
                base_config,
                continue_base=continue_base,
            )
        except TooManyRejectsError as error:
            if not workspace.is_project:
                raise
            raise VoiceLoopError(f"{error}, or raise dataset.max_rejected") from error
