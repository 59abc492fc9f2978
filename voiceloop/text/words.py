"""Pronounced words: the front end's output, and the input of the aligner and the model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

STRESS_MARKS = "ˌˈ"


@dataclass(frozen=True)
class PronouncedWord:
    """A word whose `phones` carry stress marks. `punctuation` is the break after it, if any."""

    text: str
    phones: tuple[str, ...]
    punctuation: str = ""

    @property
    def unstressed_phones(self) -> list[str]:
        """The phones without their stress marks."""
        return [phone.lstrip(STRESS_MARKS) for phone in self.phones]


def serialize_words(words: Iterable[PronouncedWord]) -> str:
    """Serialize `words` as one table cell: a line each, with tabs between the fields."""
    return "\n".join(f"{word.text}\t{' '.join(word.phones)}\t{word.punctuation}" for word in words)


def deserialize_words(cell: str) -> list[PronouncedWord]:
    """Parse a `cell` that `serialize_words` wrote."""
    rows: Sequence[list[str]] = [line.split("\t") for line in cell.split("\n") if line]
    return [
        PronouncedWord(text, tuple(phones.split()), punctuation)
        for text, phones, punctuation in rows
    ]
