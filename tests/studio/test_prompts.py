from itertools import pairwise
from pathlib import Path

import pytest

import voiceloop
from voiceloop.studio.prompts import PROMPT_LANGUAGES, load_prompts
from voiceloop.text.frontend import phonemize_text
from voiceloop.text.language_codes import resolve_language
from voiceloop.text.language_detection import detect_other_language


def extract_units(texts):
    phone_lists = [
        [phone for word in phonemize_text(text, "en-us") for phone in word.unstressed_phones]
        for text in texts
    ]
    return {phone for phones in phone_lists for phone in phones}, {
        pair for phones in phone_lists for pair in pairwise(phones)
    }


def test_every_sentence_has_unique_name(prompts, sentences):
    assert sorted(text for _, text in prompts) == sorted(sentences)


def test_twenty_sentences_have_every_phone(prompts, sentences):
    assert extract_units(text for _, text in prompts[:20])[0] == extract_units(sentences)[0]


@pytest.mark.parametrize("count", [10, 30, 60])
def test_prefix_has_best_coverage_and_questions(prompts, sentences, count):
    prefix = [text for _, text in prompts[:count]]
    others = [sentences[start : start + count] for start in range(0, 400, 100)]
    assert len(extract_units(prefix)[1]) > max(len(extract_units(other)[1]) for other in others)
    assert sum(text.endswith("?") for text in prefix) >= count // 6


@pytest.mark.slow
def test_each_language_has_own_names_and_no_test_sentence():
    names = []
    for code in PROMPT_LANGUAGES[1:]:
        language = resolve_language(code)
        prompts = load_prompts(language)
        path = Path(voiceloop.__file__).parent / "evaluation" / "sentences" / f"{code}.txt"
        test_sentences = path.read_text("utf-8").splitlines()
        assert (len(prompts), len(set(test_sentences))) == (60, 40)
        assert not set(prompts.values()) & set(test_sentences)
        assert sum(text.endswith("?") for text in list(prompts.values())[:30]) >= 5
        assert not [text for text in prompts.values() if detect_other_language(text, language)]
        names += prompts
    assert len(set(names)) == len(names) and "".join(names).isascii()
