import numpy as np
import pytest

from benchmarks.homographs import HELD_OUT_PATH, find_misclassified_examples
from voiceloop.text import espeak
from voiceloop.text.frontend import SpokenTerm, phonemize_text, pronounce_terms
from voiceloop.text.homographs import examples, training
from voiceloop.text.homographs.senses import load_senses
from voiceloop.text.lexicon import PronunciationLexicon
from voiceloop.text.normalize import normalize_text

CASES = [
    ("Close the door.", "close", "klˈoʊz"),
    ("Please close the garage.", "close", "klˈoʊz"),
    ("Use the stairs.", "use", "jˈuːz"),
    ("Excuse me.", "excuse", "ɛkskjˈuːz"),
    ("Record a message.", "record", "ɹᵻkˈɔːɹd"),
    ("Wind the clock.", "wind", "wˈaɪnd"),
    ("I read it yesterday.", "read", "ɹˈɛd"),
    ("The pipe is made of lead.", "lead", "lˈɛd"),
    ("My aunt lives nearby.", "lives", "lˈɪvz"),
    ("She speaks Polish.", "polish", "pˈoʊlɪʃ"),
    ("She is an associate professor.", "associate", "ɐsˈoʊsiət"),
    ("The IT team in the US uses AI.", "uses", "jˈuːzᵻz"),
]


def get_phones(words, text):
    return next("".join(word.phones) for word in words if word.text == text)


def pronounce_with_lexicon(entries, text):
    lexicon = PronunciationLexicon(entries, "en-us")
    terms = [term for span in normalize_text(text, "en-us") for term in lexicon.get_terms(span)]
    return pronounce_terms(terms, "en-us")


@pytest.mark.parametrize(("text", "word", "phones"), CASES)
def test_training_and_synthesis_select_expected_sense(text, word, phones):
    assert get_phones(phonemize_text(text, "en-us"), word) == phones
    assert get_phones(pronounce_with_lexicon({}, text), word) == phones


@pytest.mark.parametrize(
    "min_accuracy",
    [0.9, pytest.param(0.92, marks=pytest.mark.xfail(strict=True, reason="the goal is not met"))],
)
def test_held_out_accuracy(min_accuracy):
    cases = list(examples.read_labelled_examples(HELD_OUT_PATH))
    training_texts = {
        example.text for example in examples.read_labelled_examples(training.EVERYDAY_EXAMPLES_PATH)
    }
    assert training_texts.isdisjoint([*(case.text for case in cases), *(case[0] for case in CASES)])
    assert len(find_misclassified_examples(cases)) <= (1 - min_accuracy) * len(cases)


def test_explicit_phones_override_classifier():
    assert (
        get_phones(pronounce_with_lexicon({"close": "/kloʊs/"}, "Close the door."), "close")
        == "kloʊs"
    )
    terms = [SpokenTerm("close", phones=("k", "oʊ")), SpokenTerm("it")]
    assert get_phones(pronounce_terms(terms, "en-us"), "close") == "koʊ"


def test_other_accents_and_front_ends_keep_their_own_phones():
    assert "əʊ" in get_phones(phonemize_text("Close the door.", "en-gb"), "close")
    other = phonemize_text("Close it.", "en-us", lambda clause, _: [("x",)] * len(clause))
    assert get_phones(other, "close") == "x"


def test_senses_differ_and_have_only_phones_that_espeak_gives():
    words = [*load_senses(), "how", "this"]
    espeak_phones = {
        phone.lstrip("ˈˌ")
        for word in words
        for phone in espeak.pronounce_clause([word], "en-us")[0]
    }
    for senses in load_senses().values():
        assert len({sense.phones for sense in senses}) == len(senses) > 1
        assert {phone.lstrip("ˈˌ") for sense in senses for phone in sense.phones} <= espeak_phones


def test_shared_verb_weights_generalize_to_unseen_word(tmp_path):
    lines = ["We record/v it.", "A record/n fell.", "We permit/v it.", "A permit/n fell."]
    (tmp_path / "few.txt").write_text("\n".join([*lines, "We insult/v it.", "An insult/n fell."]))
    design = training.build_design_matrix(
        [
            training.locate_example(example)
            for example in examples.read_labelled_examples(tmp_path / "few.txt")
        ]
    )
    scores = design.features @ training.fit_weights(design, np.array([5, 5, 5, 5, 0, 0]))
    noun, verb = scores.reshape(-1, 2)[4:].T
    assert (verb > noun).tolist() == [True, False]


def test_wikipedia_offsets_count_bytes(tmp_path):
    (tmp_path / "data" / "eval").mkdir(parents=True)
    rows = "homograph\twordid\tsentence\tstart\tend\nuse\tuse_nou\tZoë, use its use.\t14\t17\n"
    (tmp_path / "data" / "eval" / "use.tsv").write_text(rows, "utf-8")
    (example,) = examples.read_wikipedia_examples(tmp_path, "eval")
    assert (example.start, example.sense.name) == (13, "noun")
    assert example.find_word_index(["zoe", "use", "its", "use"]) == 3
