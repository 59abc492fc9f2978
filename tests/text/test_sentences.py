import re
from itertools import islice, pairwise, repeat

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from voiceloop.text.sentences import MAX_SENTENCE_CHARS, Sentence, split_sentences

FRAGMENTS = [*'.?!" \n\r。\ufeff', "\r\n", "Dr.", "The", "cat", "3", "U.S.", ". "]
FRAGMENTS += [*"-*#|>:[_`", "**", "- ", "1. ", "---"]
texts = st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


def get_sentence_texts(text, language="en-us"):
    return [sentence.text for sentence in split_sentences([text], language)]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en-us", "One.|Two?|Three!|Four"),
        ("en-us", "all lower case.|still splits."),
        ("en-us", "Dr. Lee met J. R. Smith, e.g. Monday.|Fine."),
        ("en-us", "The U.S. Army left the U.S.|Then it came back."),
        ("en-us", "See No. 5.|No.|Never."),
        ("en-us", "It costs $3.50 at example.com.|Go."),
        ("en-us", "“Stop.”|He did.|“Why?” she asked."),
        ("en-us", "Meet at 5 p.m. on Main St.|We can visit St. Paul."),
        ("en-us", "So do I.|Tom does not."),
        ("en-us", "Come in.|Sit down."),
        ("en-us", "Well... maybe...|Yes."),
        ("en-us", "1. Mix it.|2. Bake it."),
        ("en-us", "Bring ink, etc.|Paper is provided."),
        ("en-us", "I said no.|5 people left."),
        ("de", "Am 3. Mai kam er.|Es waren 3.|Gut."),
        ("ru", "А. С. Пушкин жил в 1830 г. в селе.|Да."),
        ("fr-fr", "« Bonjour. »|Il partit."),
    ],
)
def test_sentence_ends(language, expected):
    assert get_sentence_texts(expected.replace("|", " "), language) == expected.split("|")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Steps:\n1. Open the lid\n2. Add water", "Steps:|1. Open the lid|2. Add water"),
        ("1. **Open the lid**\n2. **Add water**", "1. Open the lid|2. Add water"),
        ("## Setup ##\ninstall it.", "Setup|install it."),
        ("# 3 tips\n\nSleep well.", "3 tips|Sleep well."),
        ("Title\n=====\ntext", "Title|text"),
        ("**Tools**\nhammer", "Tools|hammer"),
        ("Score 5\n* 3 apples", "Score 5|3 apples"),
        ("- one\n  goes on\n- [x] two", "one goes on|two"),
        ("Buy these:\nrice\nBeans\ntea", "Buy these:|rice|Beans|tea"),
        ("Chapter 2\n30 men came.", "Chapter 2|30 men came."),
        ("| a | b |\n|---|:-:|\n| 1 | 2 |\nDone.", "a, b|1, 2|Done."),
        ("> Quoted\n> words", "Quoted words"),
        ("```python\nx = 1\n```\nDone", "x = 1|Done"),
        ("See [the guide](https://example.org/a_(b)) now.", "See the guide now."),
        ("[One. Two](http://example.org) ![a cat](c.png)", "[One.|Two a cat"),
        ("**Note:** use `ls` with *care* and __tact__", "Note: use ls with care and tact"),
        ("2 * 3 * 4, 2**3 and a_b_c", "2 * 3 * 4, 2**3 and a_b_c"),
        ("It is\n-5 outside", "It is -5 outside"),
        ("It was an impor-\ntant deci-\r\nsion.", "It was an important decision."),
        ("The citi- zens agreed.", "The citizens agreed."),
        ("a well-\nknown Anglo-\nSaxon", "a well-known Anglo-Saxon"),
        ("pre- and post-war, wait- what", "pre- and post-war, wait- what"),
    ],
)
def test_layout(text, expected):
    assert get_sentence_texts(text) == expected.split("|")


def test_hard_wrapped_lines_join_before_names_and_numbers():
    lines = [
        "He walked for a long time down the road to see",
        "John, who stayed there with us until day",
        "12.",
    ]
    assert get_sentence_texts("\n".join(lines)) == [" ".join(lines)]


def test_full_stops_without_spaces():
    assert get_sentence_texts("你好。再见！", "cmn") == ["你好。", "再见！"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_only_blank_lines_end_paragraphs(newline):
    text = "\ufeffTitle\n \n\nOne hard\nwrapped line.\nTwo.\n".replace("\n", newline)
    assert list(split_sentences([text], "en-us")) == [
        Sentence("Title", True),
        Sentence("One hard wrapped line.", False),
        Sentence("Two.", True),
    ]


@pytest.mark.parametrize("chunk", ["word ", "x", "Hello there. "])
def test_infinite_stream_yields_bounded_sentences(chunk):
    sentences = list(islice(split_sentences(repeat(chunk), "en-us"), 3))
    assert [0 < len(sentence.text) <= MAX_SENTENCE_CHARS + 10 for sentence in sentences] == [
        True
    ] * 3


def test_long_sentence_is_split_between_words():
    parts = get_sentence_texts("banana " * 1000)
    assert len(parts) == 4
    assert " ".join(parts).split() == ["banana"] * 1000


@given(texts, st.lists(st.integers(0, 60)))
def test_output_is_independent_of_chunking(text, offsets):
    chunks = [text[start:end] for start, end in pairwise([0, *sorted(offsets), None])]
    assert list(split_sentences(chunks, "en-us")) == list(split_sentences([text], "en-us"))


@given(texts, st.sampled_from(["en-us", "ru"]))
def test_only_markup_is_removed(text, language):
    assume(not re.search(r"\]|```|~~~", text))  # these can hide an address or a language's name
    content_pattern = re.compile(r"[^\W_]|[.?!]")
    assert content_pattern.findall(
        "".join(get_sentence_texts(text, language))
    ) == content_pattern.findall(text)
