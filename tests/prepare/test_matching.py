import random
from pathlib import Path

import pytest

from voiceloop.corpora.transcripts import normalize_for_comparison
from voiceloop.prepare.matching import match_script
from voiceloop.prepare.phrases import TranscribedPhrase
from voiceloop.prepare.script import ScriptIndex, read_script

SCRIPTS = Path(__file__).with_name("scripts")
SENTENCES = (SCRIPTS / "control-script.txt").read_text().splitlines()
BOOK = [
    "I",
    "The ferry left at dawn, with 42 people aboard.",
    "Nobody had told the captain about the fog.",
    "By noon, Mr. Reid could not see the bow.",
    "They dropped anchor and waited for the wind.",
]


def match_texts(*groups, lines=BOOK):
    """Return each segment's text or rejection category. `|` separates a group's phrases."""
    phrases = [[TranscribedPhrase((0, 1), text, 5, 0) for text in g.split("|")] for g in groups]
    segments = match_script(phrases, ScriptIndex(lines, "en-us"), "en-us")
    return [segment.reason.partition(":")[0] or segment.text for segment in segments]


def test_reader_may_skip_repeat_and_add_remarks():
    first = "the ferry left at dawn with forty-two people aboard"
    remark, last = "Hang on, the phone is ringing.", "By noon Mister Read could not see the bow"
    expected = [BOOK[1], BOOK[1], "not in the script", BOOK[3]]
    assert match_texts(first, first, remark, last) == expected


@pytest.mark.parametrize(
    "misreading",
    [
        "Nobody had told the captain about the storm.",
        "Nobody had not told the captain about the fog.",
        "Nobody had told the about the fog.",
        "Nobody had told the captain about the fog, eh?",
        "So nobody had told the captain about the fog.",
        "Nobody had told the captain about the fob, eh?",
    ],
)
def test_misreading_or_extra_edge_word_is_rejected(misreading):
    assert match_texts(misreading) == ["differs from the script"]


def test_edge_word_recognized_as_two_is_accepted():
    assert match_texts("No buddy had told the captain about the fog.") == [BOOK[2]]


def test_remark_rejects_only_its_own_phrase():
    expected = [BOOK[2], "not in the script"]
    assert match_texts(f"{BOOK[2]}|Sorry, let me get some water.") == expected


def test_clip_with_unrecognized_ending_is_rejected():
    assert match_texts("Nobody had told the captain", BOOK[3]) == ["doubtful", BOOK[3]]


def test_unread_heading_is_not_included():
    assert match_texts(BOOK[1]) == [BOOK[1]]


@pytest.mark.parametrize("name", ["zoom.vtt", "teams.vtt", "youtube.vtt", "stamped.txt"])
def test_captions_match_every_sentence(name):
    texts = match_texts(*SENTENCES, lines=read_script(SCRIPTS / name))
    assert [*map(normalize_for_comparison, texts)] == [*map(normalize_for_comparison, SENTENCES)]


@pytest.mark.parametrize("seed", range(10))
def test_line_breaks_do_not_move_clip_edges(seed):
    generator = random.Random(seed)
    sentences = [sentence.lower().replace(",", "").replace(".", "") for sentence in SENTENCES]
    text = "".join(word + generator.choice("  \n") for word in " ".join(sentences).split())
    assert match_texts(*SENTENCES, lines=text.splitlines()) == sentences
