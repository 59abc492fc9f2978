"""The agreement of `normalize_text` with LJSpeech's spoken column.

Usage: python -m benchmarks.normalization LJSpeech-1.1/metadata.csv [--rows even] [--failures]
"""

import argparse
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from voiceloop.text.english import numbers
from voiceloop.text.english.abbreviations import MONTHS, list_expansions
from voiceloop.text.normalize import normalize_text


def read_differing_rows(metadata: Path, rows: str) -> list[tuple[str, str]]:
    """Read the raw and spoken text of the "even" or "odd" `rows` (from 0) where they differ."""
    lines = metadata.read_text(encoding="utf-8").splitlines()[rows == "odd" :: 2]
    columns = (line.split("|") for line in lines)
    return [(raw, spoken) for _, raw, spoken in columns if raw != spoken]


def convert_days_to_ordinals(spoken: str) -> str:
    """Rewrite "November twenty-two" in `spoken` to VoiceLoop's "November twenty second"."""
    days = {
        numbers.verbalize_cardinal(str(day)): numbers.verbalize_ordinal(str(day))
        for day in range(31, 0, -1)
    }
    months = "|".join(month.title() for month in MONTHS.values())
    written = "|".join(day.replace(" ", "-") for day in days)
    return re.sub(
        rf"\b({months}) ({written})(?![\w-]| \w+ty\b)",
        lambda match: f"{match[1]} {days[match[2].replace('-', ' ')]}",
        spoken,
    )


def extract_words(text: str) -> list[str]:
    """Return the words of `text` in lower case, without accents and without "and"."""
    folded = unicodedata.normalize("NFKD", text).lower()
    folded = "".join(character for character in folded if not unicodedata.combining(character))
    return [word for word in re.findall(r"[a-z0-9]+", folded) if word != "and"]


def _list_accepted_forms(piece: str) -> Iterator[list[str]]:
    """Yield the words of `piece`, then its expansions if it is an abbreviation."""
    yield extract_words(piece)
    yield from map(extract_words, list_expansions(piece))
    if re.fullmatch(r"[A-Z]{2,}s?", piece):
        yield list(piece.lower())


def matches_reference(hypothesis: str, reference: str) -> bool:
    """Return whether `hypothesis` has the words of `reference`, with any valid expansions."""
    hypothesis_words = extract_words(hypothesis)
    end_indices = {0}
    for piece in re.findall(r"\b(?:i\.e|e\.g)\b|[^\W_]+", reference):
        end_indices = {
            start + len(form)
            for form in _list_accepted_forms(piece)
            for start in end_indices
            if hypothesis_words[start : start + len(form)] == form
        }
    return len(hypothesis_words) in end_indices


def find_mismatches(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the hypothesis and the reference of each of `pairs` on which they disagree."""
    readings = (
        (" ".join(span.spoken for span in normalize_text(raw, "en-us")), spoken)
        for raw, spoken in pairs
    )
    return [reading for reading in readings if not matches_reference(*reading)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("metadata", type=Path)
    parser.add_argument("--rows", choices=["even", "odd"], default="odd")
    parser.add_argument("--failures", action="store_true", help="print each disagreement")
    options = parser.parse_args()
    pairs = read_differing_rows(options.metadata, options.rows)
    strict_mismatches = find_mismatches(pairs)
    ordinal_mismatches = find_mismatches(
        [(raw, convert_days_to_ordinals(spoken)) for raw, spoken in pairs]
    )
    if options.failures:
        for hypothesis, reference in ordinal_mismatches:
            print(f"VoiceLoop: {hypothesis}\nLJSpeech:  {reference}\n")
    for name, mismatches in (
        ("as the corpus has them", strict_mismatches),
        ("with days as ordinals", ordinal_mismatches),
    ):
        match_count = len(pairs) - len(mismatches)
        print(
            f"{options.rows} rows {name}: "
            f"{match_count} of {len(pairs)} ({match_count / len(pairs):.1%})"
        )


if __name__ == "__main__":
    main()
