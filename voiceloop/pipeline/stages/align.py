"""The stage that finds when each phone starts and ends."""

from dataclasses import dataclass

from voiceloop.align.config import CtcSettings, MfaSettings
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.pipeline.config import PipelineConfig
from voiceloop.pipeline.workspace import Workspace, start_stage
from voiceloop.runtime.settings import parse_settings


@dataclass(frozen=True, kw_only=True)
class AlignSettings:
    language: str
    aligner: MfaSettings | CtcSettings
    fallback_aligner: CtcSettings  # for a machine that MFA has no build for
    uses_pretrained_model: bool


def resolve_align_settings(config: PipelineConfig) -> AlignSettings:
    """Validate and return the stage's settings from `config`."""
    mfa = parse_settings(MfaSettings, config.mfa, "mfa")
    ctc = parse_settings(CtcSettings, config.ctc, "ctc")
    return AlignSettings(
        language=config.language,
        aligner=mfa if config.aligner == "mfa" else ctc,
        fallback_aligner=ctc,
        uses_pretrained_model=config.base is not None,
    )


def run_align(config: PipelineConfig, workspace: Workspace) -> None:
    """Write the alignments of the corpus in `workspace`, by the aligner of `config`."""
    with start_stage("align", "Aligning phones with the audio"):
        settings, corpus = resolve_align_settings(config), StoredCorpus(workspace.corpus_directory)
        phones_path, output_directory = workspace.phones_path, workspace.alignments_directory
        if settings.uses_pretrained_model and not corpus.has_precomputed_features:
            # This imports PyTorch, which MFA does not need.
            from voiceloop.align.pretrained import align_with_pretrained_model

            cache = ResultCache(workspace.cache_directory / "pretrained")
            align_with_pretrained_model(corpus, phones_path, output_directory, cache)
        else:
            # MFA's installer needs the `pipeline` extra, which `fit` does without.
            from voiceloop.align.corpus_alignment import align_corpus

            align_corpus(
                corpus,
                phones_path,
                output_directory,
                settings.language,
                settings.aligner,
                ResultCache(workspace.cache_directory / config.aligner),
                settings.fallback_aligner,
            )
