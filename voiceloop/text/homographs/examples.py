"""Sentences that are labelled with a homograph's sense."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.frontend import normalize_sentences
from voiceloop.text.homographs.senses import HOMOGRAPH_LANGUAGE, HomographSense, load_senses

_LABEL = re.compile(r"([A-Za-z]+)/([a-z]+)")


@dataclass(frozen=True)
class HomographExample:
    """A labelled homograph, which starts at character `start` of `text`."""

    text: str
    start: int
    sense: HomographSense

    @property
    def word(self) -> str:
        return self.sense.word + "s" * self.sense.is_inflected

    def find_word_index(self, words: list[str]) -> int | None:
        """Return the homograph's index in `words`, the text's spoken words, or None."""
        preceding_sentences = normalize_sentences(self.text[: self.start], HOMOGRAPH_LANGUAGE)
        occurrence = sum(term.text == self.word for terms in preceding_sentences for term in terms)
        indices = [index for index, word in enumerate(words) if word == self.word]
        return indices[occurrence] if occurrence < len(indices) else None


def read_wikipedia_examples(checkout: Path, split: str) -> Iterator[HomographExample]:
    """Read `split`, "train" or "eval", from a `checkout` of WikipediaHomographData."""
    paths = sorted((checkout / "data" / split).glob("*.tsv"))
    if not paths:
        raise VoiceLoopError(
            f"{checkout} has no data/{split}: give a clone of WikipediaHomographData"
        )
    for path in paths:
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                sense = next(
                    sense
                    for sense in load_senses()[row["homograph"]]
                    if sense.wordid == row["wordid"]
                )
                start = len(row["sentence"].encode()[: int(row["start"])].decode(errors="ignore"))
                yield HomographExample(row["sentence"], start, sense)


def read_labelled_examples(path: Path) -> Iterator[HomographExample]:
    """Read lines such as "Close/v the door." from `path`. A label is a prefix of a sense's name."""
    for line in path.read_text("utf-8").splitlines():
        for match in () if line.startswith("#") else _LABEL.finditer(line):
            (sense,) = (
                sense
                for sense in load_senses()[match[1].lower()]
                if sense.name.startswith(match[2])
            )
            start = len(_LABEL.sub(r"\1", line[: match.start()]))
            yield HomographExample(_LABEL.sub(r"\1", line), start, sense)
