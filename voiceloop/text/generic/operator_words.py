"""The languages whose only addition to the generic rules is their words for operators."""

from voiceloop.text.generic.language import (
    EspeakLanguage,
    parse_comparison_words,
    parse_operator_words,
)


class PolishLanguage(EspeakLanguage):
    """Polish."""

    comparison_words = parse_comparison_words(
        "różne od, mniejsze lub równe, większe lub równe, mniejsze niż, większe niż"
    )
    operator_words = parse_operator_words("minus, plus, razy, przez, równa się, do potęgi, do, i")


class SwedishLanguage(EspeakLanguage):
    """Swedish."""

    comparison_words = parse_comparison_words("skilt från, högst, minst, mindre än, större än")
    operator_words = parse_operator_words(
        "minus, plus, gånger, delat med, är, upphöjt till, till, och"
    )


class UkrainianLanguage(EspeakLanguage):
    """Ukrainian."""

    comparison_words = parse_comparison_words(
        "не дорівнює, менше або дорівнює, більше або дорівнює, менше, більше"
    )
    operator_words = parse_operator_words(
        "мінус, плюс, помножити на, поділити на, дорівнює, у степені, —, і"
    )
