"""Errors that a user can correct, and how a command reports them."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

SHAPES_RESULTS = False


class VoiceLoopError(Exception):
    """Invalid input or settings. The message is one line: the value, the cause and the fix."""


def make_unknown_name_error(kind: str, name: object, choices: Iterable[str]) -> VoiceLoopError:
    """Make the error for a `name` that is not among `choices`. `kind` says what it names."""
    known_names = list(choices)
    matches = get_close_matches(str(name), known_names, n=1)
    hint = f"did you mean {matches[0]!r}? The choices are" if matches else "choose from"
    return VoiceLoopError(f"unknown {kind} {name!r}: {hint} {', '.join(known_names)}")


@contextmanager
def report_missing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import in the block into advice to install `extra`, which `purpose` needs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise VoiceLoopError(
            f'{purpose} needs {error.name}: run `pip install ".[{extra}]"` in the project'
        ) from None


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    """Exit with one line and a non-zero status if the block fails on input or on the system."""
    try:
        yield
    except (VoiceLoopError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
