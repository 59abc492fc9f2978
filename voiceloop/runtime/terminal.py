"""Showing log messages, progress events and errors in a terminal."""

import io
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from voiceloop.runtime.errors import exit_on_user_error
from voiceloop.runtime.progress import ProgressEvent, send_progress_to
from voiceloop.runtime.telemetry import disable_telemetry

if TYPE_CHECKING:
    from tqdm import tqdm

SHAPES_RESULTS = False

BAR_DELAY_SECONDS = 2.0  # a shorter task gets no bar, and does not pay for importing tqdm


class ProgressBars(logging.Handler):
    """Draws a bar for each long task on standard error, and prints log records above the bars."""

    def __init__(self) -> None:
        super().__init__()
        self._start_times: dict[str, float] = {}
        self._bars: dict[str, tqdm] = {}

    def show_event(self, event: ProgressEvent) -> None:
        """Create, update or close the bar of `event`'s task."""
        now = time.monotonic()
        elapsed = now - self._start_times.setdefault(event.task, now)
        is_running = not event.is_final and event.completed != event.total
        if event.task not in self._bars and is_running and elapsed >= BAR_DELAY_SECONDS:
            from tqdm import tqdm

            self._bars[event.task] = tqdm(
                desc=event.task,
                total=event.total,
                initial=event.completed,
                unit=event.unit,
                unit_scale=event.unit == "B" or isinstance(event.completed, float),
                mininterval=1,
            )
        if (bar := self._bars.get(event.task)) is not None:
            bar.set_postfix_str(event.detail, refresh=False)
            bar.update(event.completed - bar.n)
            if event.is_final:
                self._bars.pop(event.task).close()
        if event.is_final:
            del self._start_times[event.task]

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "" if record.levelno < logging.WARNING else f"{record.levelname.lower()}: "
        for bar in self._bars.values():
            bar.clear()
        print(prefix + self.format(record), file=sys.stderr, flush=True)

    def close(self) -> None:
        while self._bars:
            self._bars.popitem()[1].close()
        super().close()


def configure_output_encoding() -> None:
    """Make standard output accept any script.

    A pipe or a file gets UTF-8, where Windows would choose a code page that lacks IPA. A terminal
    gets escapes for what it cannot show.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


@contextmanager
def report_to_terminal() -> Iterator[None]:
    """Run a command or a stage in the block: show its messages and progress, and exit on errors."""
    disable_telemetry()
    configure_output_encoding()
    logger = logging.getLogger("voiceloop")
    previous_level = logger.level
    with exit_on_user_error(), closing(ProgressBars()) as bars, send_progress_to(bars.show_event):
        logger.setLevel(logging.INFO)
        logger.addHandler(bars)
        try:
            yield
        finally:
            logger.removeHandler(bars)
            logger.setLevel(previous_level)
