"""Training of the homograph classifier.

Usage: python -m voiceloop.text.homographs.training WikipediaHomographData [--folds 5]
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import cyclopts
import numpy as np
from scipy import optimize, sparse

from voiceloop.text.english import vocabulary
from voiceloop.text.frontend import normalize_sentences
from voiceloop.text.homographs import classifier, examples
from voiceloop.text.homographs.examples import HomographExample
from voiceloop.text.homographs.features import CLOSED_CLASSES, SentenceContext
from voiceloop.text.homographs.senses import HOMOGRAPH_LANGUAGE, load_senses
from voiceloop.text.terms import SpokenTerm

EVERYDAY_EXAMPLES_PATH = Path(__file__).with_name("everyday.txt")

# The standard deviation of each kind of weight's Gaussian prior, chosen by cross-validation.
_PRIOR_DEVIATIONS = {"shared": 1.0, "form": 0.7, "bias": 3.0, "own": 1.0, "topic": 1.0}
_EVERYDAY_WEIGHT = 4.0
_WEIGHT_QUANTUM = 0.02  # weights are stored as whole multiples of this
_MIN_QUANTIZED_WEIGHT = 3  # smaller weights are dropped

LocatedExample = tuple[HomographExample, list[SpokenTerm], int]


@dataclass(frozen=True)
class DesignMatrix:
    """One row of `features` for each sense of each example, with each example's row indices."""

    features: sparse.csr_array
    columns: list[tuple[str, str, str]]  # kind, table, feature
    first_rows: np.ndarray
    correct_rows: np.ndarray


def learn_vocabulary(sentences: Sequence[Sequence[SpokenTerm]]) -> dict[str, str]:
    """Guess a part of speech for each word that occurs twice in lower case in `sentences`."""
    counts: Counter[str] = Counter()
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for terms in sentences:
        classes = [CLOSED_CLASSES.get(term.text, "open") for term in terms]
        for index, term in enumerate(terms):
            if term.is_capitalized or not (term.text.isalpha() and term.text.islower()):
                continue
            counts[term.text] += 1
            left_class = classes[index - 1] if index and not terms[index - 1].punctuation else ""
            right_class = (
                classes[index + 1] if index + 1 < len(terms) and not term.punctuation else ""
            )
            if left_class in ("modal", "do", "subject", "singular") or (
                left_class == "to" and right_class in ("article", "possessive", "object", "it")
            ):
                votes[term.text]["verb"] += 2
            elif left_class in ("article", "possessive", "of", "preposition", "degree"):
                is_modifier = right_class == "open" or left_class == "degree"
                votes[term.text]["modifier" if is_modifier else "noun"] += 1 if is_modifier else 2
    return {
        word: votes[word].most_common(1)[0][0] if votes[word] else "other"
        for word, count in sorted(counts.items())
        if count > 1
    }


def build_design_matrix(
    located_examples: Sequence[LocatedExample],
) -> DesignMatrix:
    """Build the sparse feature matrix of `located_examples`."""
    columns: dict[tuple[str, str, str], int] = {}
    indices, row_ends, first_rows, correct_rows = [], [0], [], []
    for example, terms, index in located_examples:
        context, candidates = SentenceContext(terms), load_senses()[example.word]
        first_rows.append(len(row_ends) - 1)
        correct_rows.append(first_rows[-1] + candidates.index(example.sense))
        for sense in candidates:
            for kind, table, features in classifier.extract_feature_groups(sense, context, index):
                indices += [
                    columns.setdefault((kind, table, feature), len(columns)) for feature in features
                ]
            row_ends.append(len(indices))
    matrix = sparse.csr_array((np.ones(len(indices)), indices, row_ends))
    return DesignMatrix(matrix, list(columns), np.array(first_rows), np.array(correct_rows))


def fit_weights(design: DesignMatrix, example_weights: np.ndarray) -> np.ndarray:
    """Fit quantized MAP weights to `design`, with examples weighted by `example_weights`."""
    deviations = np.array([_PRIOR_DEVIATIONS[kind] for kind, _, _ in design.columns])
    sense_counts = np.diff(design.first_rows, append=design.features.shape[0])

    def compute_loss(standardized_weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = design.features @ (standardized_weights * deviations)
        log_totals = np.logaddexp.reduceat(scores, design.first_rows)
        errors = np.exp(scores - log_totals.repeat(sense_counts))
        errors[design.correct_rows] -= 1
        gradient = (errors * example_weights.repeat(sense_counts)) @ design.features * deviations
        value = (
            example_weights @ (log_totals - scores[design.correct_rows])
            + standardized_weights @ standardized_weights / 2
        )
        return value, gradient + standardized_weights

    options = {"maxiter": 80, "maxcor": 5}
    result = optimize.minimize(
        compute_loss, 0 * deviations, jac=True, method="L-BFGS-B", options=options
    )
    quantized = np.rint(result.x * deviations / _WEIGHT_QUANTUM).astype(int)
    return np.where(abs(quantized) >= _MIN_QUANTIZED_WEIGHT, quantized, 0)


def cross_validate(
    design: DesignMatrix, example_weights: np.ndarray, fold_count: int
) -> np.ndarray:
    """Return whether each example is classified correctly by weights fitted on the other folds."""
    fold_indices = np.random.default_rng(0).permutation(len(example_weights)) % fold_count
    is_correct = np.zeros(len(example_weights), bool)
    for is_held_out in (fold_indices == fold_index for fold_index in range(fold_count)):
        scores = np.split(
            design.features @ fit_weights(design, example_weights * ~is_held_out),
            design.first_rows[1:],
        )
        is_correct[is_held_out] = (
            design.first_rows + [row.argmax() for row in scores] == design.correct_rows
        )[is_held_out]
    return is_correct


def locate_example(
    example: HomographExample,
) -> LocatedExample | None:
    """Return `example`, its sentence's terms and its index in them, or None if it is absent."""
    sentences = list(normalize_sentences(example.text, HOMOGRAPH_LANGUAGE))
    index = example.find_word_index([term.text for term in chain(*sentences)])
    for terms in sentences if index is not None else ():
        assert index is not None
        if index < len(terms):
            return example, terms, index
        index -= len(terms)
    return None


def train_classifier(checkout: Path, /, *, folds: int | None = None) -> None:
    """Train the homograph classifier, and write its weights and the vocabulary into the package.

    Args:
        checkout: A clone of WikipediaHomographData.
        folds: Also cross-validate within the training data, with this many folds.
    """
    wikipedia_examples = _locate_examples(examples.read_wikipedia_examples(checkout, "train"))
    everyday_examples = _locate_examples(examples.read_labelled_examples(EVERYDAY_EXAMPLES_PATH))
    located_examples = wikipedia_examples + everyday_examples
    sentences = [terms for _, terms, _ in located_examples]
    vocabulary.write_parts_of_speech(learn_vocabulary(sentences))
    design = build_design_matrix(located_examples)
    is_wikipedia = np.arange(len(located_examples)) < len(wikipedia_examples)
    example_weights = np.where(is_wikipedia, 1, _EVERYDAY_WEIGHT)
    if folds:
        is_correct = cross_validate(design, example_weights, folds)
        print(
            f"cross-validated: {is_correct[is_wikipedia].mean():.1%} of Wikipedia, "
            f"{is_correct[~is_wikipedia].mean():.1%} of everyday.txt"
        )
    tables: dict[str, dict[str, int]] = defaultdict(dict)
    weights = fit_weights(design, example_weights)
    for (_, table, feature), weight in zip(design.columns, weights, strict=True):
        if weight:
            tables[table][feature] = int(weight)
    lines = (
        f'"{name}":{json.dumps(tables[name], separators=(",", ":"))}' for name in sorted(tables)
    )
    classifier.WEIGHTS_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    print(f"{sum(map(len, tables.values())):,} weights from {len(located_examples):,} examples")


def _locate_examples(labelled_examples: Iterable[HomographExample]) -> list[LocatedExample]:
    return list(filter(None, map(locate_example, labelled_examples)))


if __name__ == "__main__":
    cyclopts.run(train_classifier)
