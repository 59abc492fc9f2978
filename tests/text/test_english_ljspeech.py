import pytest

from benchmarks.normalization import (
    convert_days_to_ordinals,
    find_mismatches,
    matches_reference,
    read_differing_rows,
)


@pytest.fixture(scope="module")
def held_out_pairs(shared_directory):
    return read_differing_rows(shared_directory / "reference" / "ljspeech-metadata.csv", "odd")


def compute_agreement(pairs):
    return 1 - len(find_mismatches(pairs)) / len(pairs)


@pytest.mark.xfail(strict=True, reason='the corpus reads "May 3" as "May three", and we do not')
def test_agreement_with_unmodified_corpus(held_out_pairs):
    assert compute_agreement(held_out_pairs) >= 0.85


def test_agreement_when_days_are_ordinals(held_out_pairs):
    assert (
        compute_agreement(
            [(raw, convert_days_to_ordinals(spoken)) for raw, spoken in held_out_pairs]
        )
        >= 0.85
    )


def test_comparison_ignores_only_case_punctuation_conjunctions_and_abbreviations():
    assert matches_reference(
        "mister lee of the F B I, one hundred two", "Mr. Lee of the FBI one hundred and two"
    )
    assert not matches_reference("doctor lee", "Mr. Lee")
    assert not matches_reference("may third", "May three")
    assert not matches_reference("one two", "one")


def test_only_days_become_ordinals():
    assert convert_days_to_ordinals("May twenty-two, two men") == "May twenty second, two men"
    assert convert_days_to_ordinals("May nineteen sixty-three") == "May nineteen sixty-three"
