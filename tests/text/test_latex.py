import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.text.frontend import normalize_sentences
from voiceloop.text.languages import get_language
from voiceloop.text.latex import render_math
from voiceloop.text.normalize import find_unspeakable_characters

MATH_WORDS = get_language("en-us").math_words
FRAGMENTS = [*"{}[]^_|ax<-& 1", r"\frac", r"\sqrt", r"\sum", r"\left", r"\text{", r"\\", "23"]


def get_spoken_text(text, language="en-us"):
    sentences = normalize_sentences(text, language)
    return " | ".join(" ".join(term.text for term in terms) for terms in sentences)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (r"It is $\frac{3}{4}$, so $2x \leq 10$", "it is three over four so two X is at most ten"),
        (r"\(x^2 = 9\)", "X squared equals nine"),
        (r"\(\frac{1}{2}\) cup", "one half cup"),
        (r"$2\frac34$", "two and three quarters"),
        (r"\(\sqrt{9}\), \(\sqrt[3]{8}\)", "the square root of nine the cube root of eight"),
        (r"\({10}^{3}\) or $10^{-3}$", "ten cubed or ten to the minus third"),
        (r"$e^{i\pi} = -1$", "E to the power of I pi equals minus one"),
        ("$3-2$ or $2m + 3s$", "three minus two or two M plus three S"),
        ("let $a$ be $2ab^2$", "let A be two A B squared"),
        ("$x_1 * x_2 < 5!$", "X sub one times X sub two is less than five factorial"),
        ("$|x|$", "the absolute value of X"),
        (r"$\sum_{k=1}^{n} k$", "the sum from K equals one to N K"),
        (r"$5 \text{ cm}^2$ at $90^\circ$", "five square centimeters at ninety degrees"),
        (r"$\boxed{1{,}000}$ is $5\%$", "one thousand is five percent"),
        (r"$\alpha + β$", "alpha plus beta"),
        ("So\n\\[\nE = mc^2\n\\]\nDone.", "so | E equals M C squared | done"),
        ("Price: $$\n- Good.", "price dollars dollars | good"),
        ("$$\nX = 1\n$$\n\nDone.", "X equals one | done"),
    ],
)
def test_formula_is_read_as_words(written, expected):
    assert get_spoken_text(written) == expected


def test_other_language_reads_formula_with_its_own_words():
    assert get_spoken_text(r"$\frac{3}{4} \leq 10^3$", "de") == (
        "drei durch vier kleiner oder gleich zehn hoch drei"
    )


def test_symbol_without_word_is_reported():
    assert find_unspeakable_characters(render_math(r"\(\sqrt{9}\)", {}), "de") == ["√"]


@pytest.mark.parametrize(
    "text",
    ["$5 or $10", "$5-$10", "$5 or R$ 6", r"\[sic\] \[1\]", "$HOME/$USER", f"$${'{' * 900}$$"],
    ids=lambda text: text[:20],
)
def test_text_that_is_not_formula_is_unchanged(text):
    assert render_math(text, MATH_WORDS) == text


@given(st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=15).map("".join))
def test_malformed_formula_keeps_its_digits(source):
    rendered = render_math(rf"\({source}\)", {}).translate(str.maketrans("¹²³∛", "1233"))
    assert [digit for digit in rendered if digit.isdecimal()] == [
        digit for digit in source if digit.isdecimal()
    ]
