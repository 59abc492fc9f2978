"""Quotes, voice tags, italics and scene breaks, checked on planned utterances."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop import VoiceLoopError
from voiceloop.documents.html_text import read_html
from voiceloop.documents.markdown import read_markdown
from voiceloop.documents.plain_book import parse_plain_book


def plan_entries(voice, text, **options):
    utterances = voice.plan_utterances(text, "slt", **options)
    return [entry for utterance in utterances for entry in utterance.entries]


def get_words_of(voice, speaker, text, **options):
    index = voice.speakers.index(speaker)
    entries = plan_entries(voice, text, **options)
    return " ".join(entry.term.text for entry in entries if entry.style.speaker_weights[index])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Go home," she said. "It is late. Hurry!" He went.', "go home it is late hurry"),
        ("“Why?” she asked. He said, “Because.”", "why because"),
        ("‘Don’t go,’ said Tom’s aunt. He didn’t.", "don't go"),
        ("'I can't,' he said. The dogs' bowls were gone.", "i can't"),
        ("‘The boys’ hats are here. Take them,’ she said.", "the boys hats are here take them"),
        ("‘We are goin’ home,’ he said.", "we are goin home"),
        ("She said 'yes' and left. He stayed.", "yes"),
        ("'Tis the rock 'n' roll of 'em all. It's Jo's.", ""),
        ("'Tis late,' he said.", "tis late"),
        ("« Come in ! » he said. «Sit», she said.", "come in sit"),
        ("»Come in«, he said. „Sit“, she said. ‹Now›, he said.", "come in sit now"),
        ("“He said ‘no’ to me,” she said.", "he said no to me"),
        ("“Wait”—he turned—“here.” Fine.", "wait here"),
        ('It was 6" wide. Then it grew.', ""),
        ('"Pay $5," he said.', "pay five dollars"),
        ("“First part.\n\n“Second part.” She left.", "first part second part"),
        ('"First part.\n\n"Second part." She left.', "first part second part"),
        ("“First.\n\nSecond.\n\nThird.” She left.", "first second third"),
        ("« First.\n\n» Second. » She left.", "first second"),
        ("“Never closed.\n\nShe left. “Bye.”", "never closed bye"),
        ("“Never closed.\n\nShe left.", "never closed"),
    ],
)
def test_dialogue_speaker_reads_exactly_the_quotations(voice, text, expected):
    assert get_words_of(voice, "bdl", text, dialogue_speaker="bdl").lower() == expected


@given(st.lists(st.sampled_from([*"\"'“”‘’«»„.,—", " ", "\n\n", "go", "cats"]), max_size=20))
def test_dialogue_speaker_changes_no_word(voice, parts):
    text = "Well " + "".join(parts)
    plain, split = (plan_entries(voice, text, dialogue_speaker=name) for name in (None, "bdl"))
    assert [entry.term.text for entry in split] == [entry.term.text for entry in plain]


def test_voice_tags_span_paragraphs_and_chapters_and_override_quotes(voice):
    document = read_markdown(
        '# One\n\nPlain <voice name="kathleen">first.\n\n"Second."\n\n# Two\n\n'
        'Third <voice name="heart">inner</voice> outer.</voice> Plain "quoted."'
    )
    assert [block.chapter for block in document.blocks if block.chapter] == ["One", "Two"]
    words = {
        speaker: get_words_of(voice, speaker, document, dialogue_speaker="bdl")
        for speaker in ("slt", "kathleen", "heart", "bdl")
    }
    assert words == {
        "slt": "one plain plain",
        "kathleen": "first second two third outer",
        "heart": "inner",
        "bdl": "quoted",
    }


def test_ssml_voice_overrides_quotes(voice):
    text = '<speak><voice name="heart">"One."</voice> "Two."</speak>'
    assert get_words_of(voice, "bdl", text, ssml=True, dialogue_speaker="bdl") == "two"


def test_unknown_voice_tag_fails_before_any_synthesis(voice):
    with pytest.raises(VoiceLoopError, match="nobody"):
        voice.stream(read_html('<p>Fine.<p><voice name="nobody">No.</voice>'))


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("It is *very* very late.", "very"),
        ("1. Pay *$5* now, **please**.", "five dollars"),
        ("Take $\\frac{1}{2}$ of _that_ cake.", "that"),
        ("It was *mine*—not yours.", "mine"),
        ("It is un*believ*able now.", "unbelievable"),
        ("# XVIII. The *Last* Day", "last"),
        ("A note.[^1]\n\n[^1]: See *this* page.", "this"),
        ("*" + "long " * 12 + "letter.*", ""),
    ],
)
def test_italics_are_stressed(voice, markdown, expected):
    entries = plan_entries(voice, read_markdown(markdown))
    stressed = [entry for entry in entries if entry.style.rate < 1 and entry.style.pitch > 0]
    assert " ".join(entry.term.text for entry in stressed) == expected


@pytest.mark.parametrize(
    ("read", "source"),
    [
        (read_markdown, "One.\n\nTwo.\n\n* * *\n\nThree."),
        (read_html, "<p>One.<p>Two.<p>⁂<p>Three."),
        (parse_plain_book, "One.\r\n\r\nTwo.\r\n\r\n  * * *\r\n\r\nThree."),
    ],
)
def test_scene_break_is_a_long_pause(voice, read, source):
    pauses = [utterance.padding_seconds[0] for utterance in voice.plan_utterances(read(source))]
    assert pauses == [0, 0.7, 1.7]
