"""Checking the types of the public API's arguments, for callers that run no type checker."""

import reprlib
from types import UnionType

from voiceloop.runtime.errors import VoiceLoopError

SHAPES_RESULTS = False


class ArgumentTypeError(VoiceLoopError, TypeError):
    """An argument has the wrong type. The message names its parameter."""


def make_argument_type_error(parameter: str, value: object, expected: str) -> ArgumentTypeError:
    """Make the error for `value`, which was given as `parameter` in place of `expected`."""
    shown = " ".join(reprlib.repr(value).split())
    return ArgumentTypeError(
        f"{parameter} is {shown}, of type {type(value).__name__}: give {expected}"
    )


def check_argument_type(
    parameter: str, value: object, expected_type: type | UnionType, expected: str
) -> None:
    """Raise `ArgumentTypeError` unless `value` has `expected_type`, which `expected` describes.

    A bool does not count as a number.
    """
    if not isinstance(value, expected_type) or (type(value) is bool) != (expected_type is bool):
        raise make_argument_type_error(parameter, value, expected)
