"""Logging the metrics of a training run through DVCLive, for `dvc plots`."""

import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch import Tensor

SHAPES_RESULTS = False

_MAX_ROW_COUNT = 100
_MIN_STEPS_PER_ROW = 10  # writing a row waits for the device


class MetricsLog:
    """Averages metrics on their device, and writes a row of means for each interval of steps.

    The rows are part of `state_dict`, and `write_to` starts by writing them again. So a resumed
    run has each step once, even if DVC deleted the files or the run outlived its checkpoint.

    Args:
        total_steps: The number of updates in the whole run.
    """

    def __init__(self, total_steps: int) -> None:
        self._total_steps = total_steps
        self._interval = max(total_steps // _MAX_ROW_COUNT, _MIN_STEPS_PER_ROW)
        self._rows: list[tuple[int, dict[str, float]]] = []
        self._sums: dict[str, Tensor | float] = {}
        self._counts: dict[str, Tensor | float] = {}
        self._live: Any = None
        self._timer_step, self._timer_start = 0, 0.0

    @contextmanager
    def write_to(self, directory: Path | None, step_count: int) -> Iterator[None]:
        """Log to `directory` during the block, from `step_count` on. None logs nothing."""
        if directory is None:
            yield
            return
        from dvclive import Live  # only the pipeline's extra has it

        plots_directory = str(directory / "plots")

        class CurveWriter(Live):
            """Keeps its summary apart, since dvc.yaml plots every file in `directory`."""

            plots_dir = plots_directory

        with (
            tempfile.TemporaryDirectory() as summary_directory,
            CurveWriter(summary_directory, save_dvc_exp=False, dvcyaml=None) as self._live,
        ):
            for row in self._rows:
                self._write_row(*row)
            self._timer_step, self._timer_start = step_count, time.perf_counter()
            yield
        self._live = None

    def add_updates(
        self,
        step_count: int,
        sums: Mapping[str, Tensor],
        *,
        learning_rate: float,
        update_count: Tensor | int = 1,
    ) -> None:
        """Record `sums`, the metrics summed over `update_count` updates ending at `step_count`."""
        if self._live is None:
            return
        for name, value in sums.items():
            self._sums[name] = self._sums.get(name, 0) + value
            self._counts[name] = self._counts.get(name, 0) + update_count
        is_new_interval = step_count // self._interval > self._timer_step // self._interval
        if not is_new_interval and step_count < self._total_steps:
            return
        means = {
            name: float(value / self._counts[name])
            for name, value in self._sums.items()
            if self._counts[name]  # every update may have been skipped
        }
        end_time = time.perf_counter()  # after `float`, which waits for the device
        speed = (step_count - self._timer_step) / (end_time - self._timer_start)
        self.add_row(
            step_count, means | {"learning_rate": learning_rate, "steps_per_second": speed}
        )
        self._sums, self._counts = {}, {}
        self._timer_step, self._timer_start = step_count, end_time

    def add_row(self, step_count: int, values: dict[str, float]) -> None:
        """Log `values` at `step_count`, without averaging."""
        if self._live is not None:
            self._rows.append((step_count, values))
            self._write_row(step_count, values)

    def _write_row(self, step_count: int, values: dict[str, float]) -> None:
        self._live.step = step_count
        for name, value in values.items():
            self._live.log_metric(name, value)
        self._live.next_step()

    def state_dict(self) -> dict[str, Any]:
        return {
            "rows": self._rows,
            "sums": {name: float(value) for name, value in self._sums.items()},
            "counts": {name: float(value) for name, value in self._counts.items()},
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._rows, self._sums, self._counts = state["rows"], state["sums"], state["counts"]
