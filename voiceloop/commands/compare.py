"""The `compare` command."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from voiceloop.runtime.errors import VoiceLoopError, report_missing_extra
from voiceloop.runtime.files import write_atomically
from voiceloop.runtime.git import exclude_from_git

if TYPE_CHECKING:
    from voiceloop.evaluation.comparison import ExperimentComparison

logger = logging.getLogger(__name__)

_MAX_SENTENCE_COUNT = 300


def run_compare_command(
    *experiments: str,
    output_path: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    sentence_count: Annotated[int, Parameter(name="--sentences")] = 20,
) -> None:
    """Say how experiments differ from the first, and write a page for listening to them.

    Args:
        experiments: Two or more, each a DVC experiment, a git revision, `workspace`, a project or
            its reports directory.
        output_path: The page to write, such as page.html.
        sentence_count: How many sentences the page has.
    """
    if not experiments:
        raise VoiceLoopError("name two experiments or more, such as `compare HEAD workspace`")
    if len(experiments) == 1:
        raise VoiceLoopError(f"name an experiment to compare {experiments[0]} with")
    if not 1 <= sentence_count <= _MAX_SENTENCE_COUNT:
        raise VoiceLoopError(
            f"--sentences is {sentence_count}, and must be from 1 to {_MAX_SENTENCE_COUNT}"
        )
    with ExitStack() as stack, report_missing_extra("pipeline", "comparing"):
        from voiceloop.evaluation.comparison import compare_experiments
        from voiceloop.evaluation.comparison_page import render_comparison_page
        from voiceloop.evaluation.experiments import open_experiment

        if output_path:
            _validate_output_path(output_path)
        results = [open_experiment(name, stack) for name in experiments]
        comparison = compare_experiments(results)
        print(_format_comparison(comparison))
        if output_path:
            page = render_comparison_page(comparison, results, sentence_count)
            exclude_from_git(output_path)  # the page embeds recordings
            with write_atomically(output_path) as temporary_path:
                temporary_path.write_text(page, encoding="utf-8")
            logger.info("Open %s to listen.", output_path)


def _validate_output_path(output_path: Path) -> None:
    from voiceloop.pipeline.project import find_overlapping_output

    if output_path.suffix.lower() not in (".html", ".htm"):
        raise VoiceLoopError(f"{output_path} would be a web page: end its name with .html")
    if stage_output := find_overlapping_output(output_path):
        raise VoiceLoopError(f"{stage_output} belongs to the pipeline: write the page elsewhere")


def _format_comparison(comparison: ExperimentComparison) -> str:
    from tabulate import tabulate

    params_table = "No param that had an effect differs."
    if comparison.params:
        param_rows = [[name, *values] for name, values in comparison.params.items()]
        params_table = tabulate(param_rows, ["param", *comparison.names], disable_numparse=True)
    headings = ["metric", comparison.names[0]]
    for name in comparison.names[1:]:
        headings += [name, "change ±chance"]
    metric_rows = []
    for metric, (baseline_cell, *cells) in comparison.metrics.items():
        row = [metric, f"{baseline_cell.value} {baseline_cell.interval}"]
        for cell in cells:
            verdict = cell.verdict.upper() if cell.is_significant else cell.verdict
            row += [f"{cell.value} {cell.interval}", f"{cell.change} {verdict}"]
        metric_rows.append(row)
    metrics_table = tabulate(metric_rows, headings, disable_numparse=True)
    summary = "\n".join(comparison.notes + comparison.conclusions)
    return f"{params_table}\n\n{metrics_table}\n\n{summary}"
