"""The front end's accuracy on homographs.

Usage: python -m benchmarks.homographs [WikipediaHomographData] [--failures]
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

from voiceloop.text.frontend import phonemize_text
from voiceloop.text.homographs import examples
from voiceloop.text.homographs.examples import HomographExample
from voiceloop.text.homographs.senses import HOMOGRAPH_LANGUAGE

HELD_OUT_PATH = Path(__file__).with_name("homographs-held-out.txt")


def find_misclassified_examples(cases: Iterable[HomographExample]) -> list[HomographExample]:
    """Return the `cases` whose homograph gets other phones, or is not among the spoken words."""
    misclassified = []
    for example in cases:
        words = phonemize_text(example.text, HOMOGRAPH_LANGUAGE)
        index = example.find_word_index([word.text for word in words])
        if index is None or words[index].phones != example.sense.phones:
            misclassified.append(example)
    return misclassified


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, nargs="?", help="a clone of WikipediaHomographData")
    parser.add_argument("--failures", action="store_true", help="print each wrong case")
    options = parser.parse_args()
    test_sets = {"everyday sentences": list(examples.read_labelled_examples(HELD_OUT_PATH))}
    if options.checkout:
        test_sets["Wikipedia's eval split"] = list(
            examples.read_wikipedia_examples(options.checkout, "eval")
        )
    for name, cases in test_sets.items():
        misclassified = find_misclassified_examples(cases)
        for example in misclassified if options.failures else ():
            print(f"{example.word} is {example.sense.name} in: {example.text}")
        correct_count = len(cases) - len(misclassified)
        print(f"{name}: {correct_count} of {len(cases)} ({correct_count / len(cases):.1%})")


if __name__ == "__main__":
    main()
