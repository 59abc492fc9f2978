"""The stage that scores the samples and writes the report."""

import logging
from typing import Any

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.evaluation.provenance import RunProvenance, get_effective_settings
from voiceloop.pipeline.config import PipelineConfig, resolve_params
from voiceloop.pipeline.workspace import Workspace, start_stage

logger = logging.getLogger(__name__)


def resolve_evaluate_settings(config: PipelineConfig) -> dict[str, Any]:
    """Return every param of `config` that has an effect, since the report lists them all."""
    return get_effective_settings(resolve_params(config))


def run_evaluate(config: PipelineConfig, workspace: Workspace) -> None:
    """Write the metrics and the report of the samples in `workspace`, which `config` made."""
    # Slow to import, and the first stage needs only the settings.
    from voiceloop.evaluation.run_evaluation import evaluate_run

    with start_stage("evaluate", "Scoring the samples"):
        metrics = evaluate_run(
            samples_directory=workspace.samples_directory,
            reports_directory=workspace.reports_directory,
            dataset_directory=workspace.dataset_directory,
            corpus=StoredCorpus(workspace.corpus_directory),
            loss_curves={
                f"phase {number}": workspace.get_phase_report_directory(number) / "loss.csv"
                for number in (1, 2)
            },
            provenance=RunProvenance.from_params(
                resolve_params(config), workspace.fingerprints_directory
            ),
            cache=ResultCache(workspace.cache_directory / "evaluate"),
        )
        intervals = metrics.pop("intervals")
        for name, value in metrics.items():
            logger.info("%s: %s%s", name, value, f" {intervals[name]}" if name in intervals else "")
        logger.info("Open %s to listen.", workspace.reports_directory / "index.html")
