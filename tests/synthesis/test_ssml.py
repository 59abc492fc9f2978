"""The semantics of SSML 1.1. test_voice.py covers breaks, readings and invalid documents."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop import VoiceLoopError
from voiceloop.evaluation.acoustic_metrics import estimate_f0
from voiceloop.synthesis.language_selection import LanguageSelector
from voiceloop.synthesis.planning import LeftOutWarning
from voiceloop.synthesis.script import ScriptBuilder
from voiceloop.synthesis.ssml.reader import read_ssml
from voiceloop.synthesis.style import LanguageChoice, SpeakingStyle
from voiceloop.text.lexicon import PronunciationLexicon

CONFIG = SimpleNamespace(
    speakers=["a"], languages=["en-us"], get_speaker_language=lambda _: "en-us"
)


def speak_ssml(voice, body, **options):
    return voice.speak(f"<speak>{body}</speak>", ssml=True, **options)


def read_entries(body, root="", has_pitch=True, **style):
    builder = ScriptBuilder(LanguageSelector(CONFIG), PronunciationLexicon({}, "en-us"))
    document = f"<speak {root}>{body}</speak>"
    return read_ssml(
        document,
        builder,
        SpeakingStyle((1.0,), **style, language=LanguageChoice("en-us")),
        ["a"],
        has_pitch,
    )[1]


def nest_prosody(attribute, values):
    opening = "".join(f'<prosody {attribute}="{value}">' for value in values)
    return opening + "go" + "</prosody>" * len(values)


def measure_level_db(speech, word):
    start, end = (round(time * speech.sample_rate) for time in (word.start, word.end))
    return 20 * np.log10(speech.samples[start:end].std())


def measure_median_f0(speech):
    f0 = estimate_f0(speech.samples, speech.sample_rate, 10)
    return np.median(f0[f0 > 0])


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ('Hello <mark name="m0"/> there.', "hello there"),
        ("It is <emphasis>very</emphasis> hot.", "it is very hot"),
        ('<prosody volume="soft">Good night.</prosody>', "good night"),
        ('<prosody pitch="+0Hz">Hello.</prosody>', "hello"),
        ('<s xml:lang="en-US">Hello.</s>', "hello"),
        ('<lang xml:lang="en-US">Hello.</lang>', "hello"),
        (
            '<say-as interpret-as="date" format="dmy">03/04/2021</say-as>',
            "the third of april twenty twenty one",
        ),
        ('<p xml:lang="en-GB">03/04/2021</p>', "the third of april twenty twenty one"),
        ('<meta name="a" content="b"/><metadata><x>no</x></metadata><w>Go</w> on', "go on"),
        ("?", "question mark"),
    ],
)
def test_standard_ssml_is_spoken(voice, body, expected_text):
    speech = speak_ssml(voice, body)
    assert " ".join(word.text for word in speech.words) == expected_text and not speech.left_out


@pytest.mark.parametrize(
    ("attribute", "values", "expected"),
    [
        ("rate", ["50%", "50%"], 1),
        ("rate", ["x-slow", "default"], 2),
        ("rate", ["50%", "+50%"], 1.5),
        ("rate", ["1000%"], 4),
        ("volume", ["+6dB", "-2.5dB"], 0.5),
        ("volume", ["+6dB", "soft"], -9),
        ("volume", ["silent", "+6dB"], -math.inf),
        ("volume", ["10"], -23),
        ("pitch", ["+2st", "+100%"], 15),
        ("pitch", ["+5st", "low"], -1),
    ],
)
def test_nested_prosody_combines(attribute, values, expected):
    (entry,) = read_entries(nest_prosody(attribute, values), rate=2, volume=-3, pitch=1)
    assert getattr(entry.style, attribute) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("values", "expected"),
    [(["150Hz"], 150), (["+20Hz", "-50Hz"], 170), (["120Hz", "+50%"], 180), (["9Hz"], 100)],
)
def test_nested_pitches_in_hertz_combine(values, expected):
    (entry,) = read_entries(nest_prosody("pitch", values))
    assert 200 * 2 ** (entry.style.compute_pitch_shift(200) / 12) == pytest.approx(expected)


def test_pitch_in_hertz_sets_measured_f0(voice):
    baseline, fixed, raised = (
        measure_median_f0(
            speak_ssml(
                voice, f'<prosody pitch="{pitch}">We were all alone now.</prosody>', speaker="slt"
            )
        )
        for pitch in ("+0Hz", "140Hz", "+40Hz")
    )
    assert (fixed, raised) == pytest.approx((140, baseline + 40), rel=0.04)


def test_volume_and_emphasis_change_only_their_words(voice):
    baseline = voice.speak("We were alone here now.", volume=-12)
    body = 'We <prosody volume="-10dB">were</prosody> alone <emphasis>here</emphasis> now.'
    speech = speak_ssml(voice, body, volume=-12)
    pairs = list(zip(speech.words, baseline.words, strict=True))
    gains = [
        measure_level_db(speech, changed) - measure_level_db(baseline, original)
        for changed, original in pairs
    ]
    assert gains == pytest.approx([0, -10, 0, 2, 0], abs=1.2)
    stretches = [
        (changed.end - changed.start) / (original.end - original.start)
        for changed, original in pairs
    ]
    assert stretches == pytest.approx([1, 1, 1, 1 / 0.85, 1], abs=0.01)


def test_emphasis_shifts_no_pitch_in_spectral_voice():
    assert [
        read_entries("<emphasis>go</emphasis>", has_pitch=has_pitch)[0].style.pitch
        for has_pitch in (1, 0)
    ] == [
        1.5,
        0,
    ]


def test_marks_have_times_and_change_no_audio(voice):
    body = "{}<break time='1s'/>{}Dr. {}Lee has $5 {}million. {}Go{}<break time='1s'/>{}"
    speech = speak_ssml(voice, body.format(*(f'<mark name="{index}"/>' for index in range(7))))
    assert speech.to_bytes() == speak_ssml(voice, body.replace("{}", "")).to_bytes()
    words_by_text = {word.text: word for word in speech.words}
    starts = [words_by_text[text].start for text in ("doctor", "lee", "five", "go")]
    assert [mark.name for mark in speech.marks] == list("0123456")
    assert [mark.time for mark in speech.marks] == pytest.approx(
        [0, *starts, words_by_text["go"].end, speech.seconds], abs=0.13
    )
    assert [mark.time for mark in speech.marks[1:5]] == pytest.approx(starts)


def test_ignored_markup_is_reported_and_its_text_spoken(voice):
    body = (
        '<audio src="bell.wav">Ding<desc>a bell</desc></audio> '
        '<voice gender="male"><prosody range="high">dong</prosody></voice>'
    )
    with pytest.warns(LeftOutWarning):
        speech = voice.speak(f"<speak>{body}</speak>", ssml=True)
    assert [word.text for word in speech.words] == ["ding", "dong"]
    assert speech.left_out == ["<audio>", "<voice gender>", "<prosody range>"]


def test_long_phoneme_elements_split_utterances(voice):
    speech = speak_ssml(voice, f'<phoneme ph="{"tɑ" * 40}">a</phoneme> ' * 2, rate=4)
    assert len(speech.attention) == 2


@given(
    st.sampled_from(["rate", "pitch", "volume"]),
    st.lists(st.from_regex(r"[+-]?[0-9]{1,12}(\.[0-9])?(%|st|Hz|dB|)", fullmatch=True), max_size=3),
    st.integers(1, 16),
)
@pytest.mark.slow
def test_any_prosody_is_rejected_or_within_limits(attribute, values, repeats):
    try:
        (entry,) = read_entries(nest_prosody(attribute, values * repeats))
    except VoiceLoopError as error:
        assert "cannot read" in str(error)
    else:
        style = entry.style
        assert (
            0.25 <= style.rate <= 4
            and style.volume <= 20
            and abs(style.compute_pitch_shift(100)) <= 12
        )


@given(
    st.lists(st.sampled_from(["go ", ". ", ", ", "<break/>", "<s>on</s>", "$5 ", "M"]), max_size=9)
)
def test_marks_are_complete_and_ordered(parts):
    body = "".join(
        f'<mark name="{index}"/>' if part == "M" else part for index, part in enumerate(parts)
    )
    names = [anchor.name for entry in read_entries(body + "end") for anchor in entry.anchors]
    assert names == [str(index) for index, part in enumerate(parts) if part == "M"]
