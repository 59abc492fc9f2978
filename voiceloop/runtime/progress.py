"""Progress as events. Code emits them, and the terminal, the studio or a caller shows them."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Self

SHAPES_RESULTS = False


@dataclass(frozen=True, kw_only=True)
class ProgressEvent:
    """The state of one task, sent when it starts, advances and ends.

    Attributes:
        stage: The pipeline stage that runs the task, such as `train_phase2`, if there is one.
        task: A description for people, such as `Analysing recordings`.
        completed: The amount done, in `unit`.
        total: The amount expected, or None if that is unknown.
        unit: What is counted. `B` is bytes.
        detail: A short status, such as the current loss.
        is_final: Whether this is the task's last event. It is also sent after a failure.
    """

    stage: str | None
    task: str
    completed: float = 0
    total: float | None = None
    unit: str = "it"
    detail: str = ""
    is_final: bool = False


type ProgressCallback = Callable[[ProgressEvent], object]

_callback: ContextVar[ProgressCallback | None] = ContextVar("progress_callback", default=None)
_stage: ContextVar[str | None] = ContextVar("progress_stage", default=None)


def send_progress_to(callback: ProgressCallback | None) -> AbstractContextManager[object]:
    """Send the events of tasks that this thread starts in the block to `callback`, or nowhere."""
    return _set_variable(_callback, callback)


def enter_stage(name: str) -> AbstractContextManager[object]:
    """Give the tasks that start in the block the stage `name`."""
    return _set_variable(_stage, name)


@contextmanager
def _set_variable[T](variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


class ProgressTask:
    """A task that reports its progress. Use it in a `with` block.

    Args:
        description: What the task does, for people.
        total: The amount expected, if it is known.
        unit: What is counted. `B` is bytes.
        completed: The amount done already, as when training resumes.
    """

    def __init__(
        self, description: str, total: float | None, *, unit: str = "it", completed: float = 0
    ) -> None:
        self._callback = _callback.get()
        self._event = ProgressEvent(
            stage=_stage.get(), task=description, completed=completed, total=total, unit=unit
        )

    @property
    def completed(self) -> float:
        return self._event.completed

    def advance(self, amount: float = 1, *, detail: str | None = None) -> None:
        """Add `amount` to the work done, and replace the status with any `detail`."""
        detail = self._event.detail if detail is None else detail
        self._emit_event(replace(self._event, completed=self.completed + amount, detail=detail))

    def _emit_event(self, event: ProgressEvent) -> None:
        self._event = event
        if self._callback:
            self._callback(event)

    def __enter__(self) -> Self:
        self._emit_event(self._event)
        return self

    def __exit__(self, *_: object) -> None:
        self._emit_event(replace(self._event, is_final=True))


def track_progress[T](
    items: Iterable[T], description: str, total: int | None = None, *, unit: str = "it"
) -> Iterator[T]:
    """Yield `items` as a task called `description`. `total` defaults to their length."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with ProgressTask(description, total, unit=unit) as task:
        for item in items:
            yield item
            task.advance()
