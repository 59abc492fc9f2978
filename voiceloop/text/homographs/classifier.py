"""A log-linear classifier over a homograph's senses.

Each word has weights of its own. All words share the weights of a part of speech, so that a verb is
recognized by its context even where training saw the word only as a noun.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from voiceloop.text.homographs.features import SentenceContext
from voiceloop.text.homographs.senses import HomographSense, load_senses
from voiceloop.text.terms import SpokenTerm

WEIGHTS_PATH = Path(__file__).with_name("weights.json")

_SHARED_SENSE_NAMES = ("verb", "adjective", "name")


def resolve_homographs(terms: Sequence[SpokenTerm]) -> list[SpokenTerm]:
    """Return a sentence's `terms`, with phones for each homograph that had none."""
    resolved = list(terms)
    indices = [
        index for index, term in enumerate(terms) if not term.phones and term.text in load_senses()
    ]
    if indices:
        context = SentenceContext(terms)
        for index in indices:
            best_sense = max(
                load_senses()[terms[index].text],
                key=lambda sense: _score_sense(sense, context, index),
            )
            resolved[index] = replace(terms[index], phones=best_sense.phones)
    return resolved


def extract_feature_groups(
    sense: HomographSense, context: SentenceContext, index: int
) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the kind, weight table and features of each term of the score of `sense`.

    The homograph is the term at `index` in `context`.
    """
    grammar = context.extract_grammar_features(index)
    has_s_suffix = sense.is_inflected or (sense.word.endswith("s") and sense.name == "verb")
    if sense.name == "verb" or (sense.name in _SHARED_SENSE_NAMES and not has_s_suffix):
        yield "shared", sense.name, grammar
    if sense.name == "verb":
        yield "form", "verb with s" if has_s_suffix else "verb without s", ["bias", *grammar]
    if sense.name != load_senses()[sense.word][0].name:  # the first sense is the baseline
        sense_table = f"{sense.word}/{sense.name}"
        yield "bias", sense_table, ["bias", "bias with s"] if sense.is_inflected else ["bias"]
        yield "own", sense_table + "/s" * sense.is_inflected, grammar
        yield "topic", sense_table, context.extract_topic_features(index)


def _score_sense(sense: HomographSense, context: SentenceContext, index: int) -> int:
    tables = (
        (_load_weights().get(table, {}), row)
        for _, table, row in extract_feature_groups(sense, context, index)
    )
    return sum(table.get(feature, 0) for table, features in tables for feature in features)


@cache
def _load_weights() -> dict[str, dict[str, int]]:
    weights: dict[str, dict[str, int]] = json.loads(WEIGHTS_PATH.read_bytes())
    return weights
