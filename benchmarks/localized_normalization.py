"""Agreement of the text rules with NeMo's test cases, in the languages other than English.

    git clone https://github.com/NVIDIA/NeMo-text-processing
    python -m benchmarks.localized_normalization NeMo-text-processing

The odd lines of each file were read while the rules were written. The even ones are held out.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from voiceloop.text.frontend import normalize_sentences

# NeMo's directory names. It has no Dutch, and its Russian cases have arbitrary inflections.
_LANGUAGES = {"de": "de", "es": "es", "fr": "fr-fr", "it": "it", "pt": "pt-br", "ru": "ru"}
_SPOKEN_FIRST = "de", "ru"
_KINDS = "cardinal", "ordinal", "decimal", "fraction", "date", "time", "money", "measure"


def read_cases(path: Path, is_held_out: bool) -> Iterator[tuple[str, list[str]]]:
    """Yield each written text of one half of the file at `path`, and its accepted readings."""
    for line in path.read_text("utf-8").splitlines()[is_held_out::2]:
        first, *others = line.split("~")
        if others:
            yield (others[0], [first]) if path.parents[1].name in _SPOKEN_FIRST else (first, others)


def extract_letters(text: str) -> str:
    """Return the letters of `text` in lower case, since the references split words otherwise."""
    return re.sub(r"[\W_]", "", text.lower().replace("ё", "е"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--show-tuning-errors", action="store_true")
    arguments = parser.parse_args()
    for name, language in _LANGUAGES.items():
        directory = arguments.repository / "tests/nemo_text_processing" / name
        results: dict[str, list[bool]] = {}
        for kind in _KINDS:
            for path in directory.glob(f"data_text_normalization/test_cases_{kind}.txt"):
                for written, references in read_cases(path, not arguments.show_tuning_errors):
                    sentences = normalize_sentences(written, language)
                    spoken = " ".join(term.text for terms in sentences for term in terms)
                    is_equal = extract_letters(spoken) in map(extract_letters, references)
                    results.setdefault(kind, []).append(is_equal)
                    if arguments.show_tuning_errors and not is_equal:
                        print(f"  {written} | {spoken} | {references[0]}")
        results["all"] = [result for kind_results in results.values() for result in kind_results]
        print(name, *(f"{kind} {sum(row)}/{len(row)}" for kind, row in results.items()), sep="  ")


if __name__ == "__main__":
    main()
