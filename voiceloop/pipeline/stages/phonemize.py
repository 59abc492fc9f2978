"""The stage that converts transcripts to phones."""

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.dataset.phonemize import phonemize_corpus
from voiceloop.pipeline.config import PipelineConfig
from voiceloop.pipeline.workspace import Workspace, start_stage
from voiceloop.text.espeak import pronounce_clause


def resolve_phonemize_settings(config: PipelineConfig) -> str:
    """Validate and return the language of `config`."""
    pronounce_clause(["a"], config.language)  # raises for a language that espeak lacks
    return config.language


def run_phonemize(config: PipelineConfig, workspace: Workspace) -> None:
    """Write the phones of the corpus in `workspace`, in the language of `config`."""
    with start_stage("phonemize", "Converting transcripts to phones"):
        corpus = StoredCorpus(workspace.corpus_directory)
        phonemize_corpus(corpus, workspace.phones_path, resolve_phonemize_settings(config))
