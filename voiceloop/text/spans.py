"""The alignment between written and spoken text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NormalizedSpan:
    """One or more whitespace-separated pieces of a text, and their spoken words.

    `spoken` may be empty. Its words are lower case, except that a single capital is a letter to
    be read by name, and each may end in one of `, . ? ! ; :` to mark a prosodic break.
    """

    written: str
    spoken: str
