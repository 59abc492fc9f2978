"""Normalized words, before grapheme-to-phoneme conversion."""

import re
from dataclasses import dataclass, field, replace

from voiceloop.text.spans import NormalizedSpan

PUNCTUATION = ",.?!;:"


@dataclass(frozen=True)
class SpokenTerm:
    """A normalized word. If `phones` is None, they come from its context and from espeak."""

    text: str
    punctuation: str = ""
    phones: tuple[str, ...] | None = None
    is_capitalized: bool = field(default=False, compare=False)  # as written: "Polish", not "polish"


def parse_terms(spoken: str) -> list[SpokenTerm]:
    """Parse `spoken`, which has the format of `NormalizedSpan.spoken`."""
    pairs = ((piece.rstrip(PUNCTUATION), piece) for piece in spoken.split())
    return [SpokenTerm(text, piece[len(text) :][:1]) for text, piece in pairs]


def extract_span_terms(span: NormalizedSpan) -> list[SpokenTerm]:
    """Return the terms of `span`, with `is_capitalized` set from its written form."""
    terms = parse_terms(span.spoken)
    if span.written.islower():
        return terms
    capitalized_words = {word.lower() for word in re.findall(r"\b[A-Z][a-z]\w*", span.written)}
    return [
        replace(term, is_capitalized=True) if term.text in capitalized_words else term
        for term in terms
    ]
