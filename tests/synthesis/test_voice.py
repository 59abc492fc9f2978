import itertools

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from voiceloop import Speech, VoiceLoopError
from voiceloop.evaluation.acoustic_metrics import estimate_f0
from voiceloop.evaluation.speech_recognition import compute_wer, transcribe_audio
from voiceloop.text.lexicon import read_lexicon

TEXT = "The morning train was late again."


def measure_pitch_semitones(speech, start=0, end=None):
    f0 = estimate_f0(speech.samples, speech.sample_rate, 10)
    f0 = f0[round(start * 100) : end and round(end * 100)]
    return 12 * np.log2(np.median(f0[f0 > 0]))


def join_words(speech):
    return " ".join(word.text for word in speech.words)


def join_phones(speech):
    return "".join(phone for item in speech.attention for phone in item.phones)


def speak_ssml(voice, body):
    return voice.speak(f"<speak>{body}</speak>", ssml=True)


@pytest.mark.parametrize("speaker", ["slt", "bdl"])
@pytest.mark.slow
def test_bundled_voice_is_intelligible(voice, speaker):
    speech = voice.speak("Dr. Brown paid $20 for the old house in 1905.", speaker)
    assert speech.samples.dtype == np.float32 and speech.sample_rate == voice.sample_rate
    assert (
        join_words(speech)
        == "doctor brown paid twenty dollars for the old house in nineteen oh five"
    )
    assert (
        compute_wer([join_words(speech)], [transcribe_audio(speech.samples, speech.sample_rate)])
        < 0.2
    )


@pytest.mark.parametrize(
    "text", ["a", "I", "B", "Hello", "the old man walked down to the river " * 38]
)
@pytest.mark.slow
def test_text_of_any_length_is_spoken_completely(voice, text):
    speech = voice.speak(text)
    assert join_words(speech).lower() == text.lower().strip()
    times = [time for word in speech.words for time in (word.start, word.end)]
    assert times == sorted(times) and times[-1] < speech.seconds
    for word in speech.words:
        assert word.end - word.start >= 0.03
    assert np.abs(speech.samples).max() > 0.05


def test_rate_and_pitch_are_independent(voice):
    baseline, fast, high = (voice.speak(TEXT, **style) for style in ({}, {"rate": 2}, {"pitch": 4}))
    assert (
        fast.seconds == pytest.approx(baseline.seconds / 2, abs=0.02)
        and high.seconds == baseline.seconds
    )
    assert fast.words[-1].end == pytest.approx(baseline.words[-1].end / 2)
    assert measure_pitch_semitones(fast) - measure_pitch_semitones(baseline) == pytest.approx(
        0, abs=0.5
    )
    assert measure_pitch_semitones(high) - measure_pitch_semitones(baseline) == pytest.approx(
        4, abs=0.5
    )


def test_blend_pitch_lies_between_its_speakers(voice):
    low, blend, high = (
        voice.speak(TEXT, speaker) for speaker in ("bdl", {"bdl": 2, "slt": 2}, "slt")
    )
    assert (
        measure_pitch_semitones(low) + 1
        < measure_pitch_semitones(blend)
        < measure_pitch_semitones(high) - 1
    )
    np.testing.assert_array_equal(voice.speak(TEXT, "slt=0.5, bdl=0.5").samples, blend.samples)


def test_stream_is_lazy_and_equals_speak(voice):
    assert join_words(next(voice.stream(itertools.cycle(["Go on. "])))) == "go on"
    text = "One. Two.\n\nThree."
    speech = voice.speak(text)
    np.testing.assert_array_equal(
        Speech.join(list(voice.stream(iter(text)))).samples, speech.samples
    )
    one, two, three = speech.words
    assert 0.3 < two.start - one.end < three.start - two.end - 0.2


def test_unspeakable_characters_are_reported(voice):
    with pytest.warns(UserWarning, match="'🙂' '中'"):
        assert join_words(voice.speak("Hello 🙂 中 there")) == "hello there"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": " ... "}, "nothing to speak"),
        ({"text": "🙂🙂"}, "cannot say '🙂'"),
        ({"speaker": "sl"}, "did you mean 'slt'"),
        ({"speaker": "slt=much"}, "cannot read the blend"),
        ({"speaker": {"slt": 0}}, "give weights above 0"),
        ({"rate": 4.1}, "use 0.25 to 4"),
        ({"volume": 21}, "use -60 to 20 dB"),
        ({"sample_rate": 0}, "use 8000 to 96000 Hz"),
        ({"pitch": float("nan")}, "out of range"),
        ({"lexicon": {"a": "/h3llo/"}}, "'3' in .* is not IPA"),
    ],
)
def test_invalid_argument_is_named(voice, arguments, message):
    with pytest.raises(VoiceLoopError, match=message):
        voice.speak(**{"text": TEXT} | arguments)


@pytest.mark.parametrize("extension", ["WAV", "FLAC", "OGG", "MP3"])
def test_extension_selects_format(voice, extension, tmp_path):
    speech = voice.speak(TEXT)
    speech.save(tmp_path / f"a.{extension}")
    info = soundfile.info(tmp_path / f"a.{extension}")
    assert info.format == extension and info.duration == pytest.approx(speech.seconds, abs=0.1)


def test_notebook_gets_audio_player(voice):
    assert (
        voice.speak("Hi")
        ._repr_html_()
        .startswith('<audio controls src="data:audio/wav;base64,UklGR')
    )


def test_lexicon_file_is_applied(voice, tmp_path):
    lines = "\ufeff# mine\r\nSQL = sequel\r\n\r\nnguyen\t/wɪn/\r\nC++,see plus plus,\r\n"
    (tmp_path / "list.txt").write_bytes(lines.encode())
    speech = voice.speak("“SQL,” in Nguyen's C++.", lexicon=tmp_path / "list.txt")
    assert join_words(speech) == "sequel in nguyen's see plus plus"
    assert "l_ɪnwɪnz" in join_phones(speech)


@pytest.mark.parametrize(
    ("text", "message"), [("a = b\nword", "line 2"), ("a=b\na=c", "second sound")]
)
def test_invalid_lexicon_is_rejected(tmp_path, text, message):
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(VoiceLoopError, match=message):
        read_lexicon(tmp_path / "list.txt")


@pytest.mark.filterwarnings("ignore:left out")
def test_markup_in_plain_text_is_spoken(voice):
    assert "break" in join_words(voice.speak('Wait <break time="2s"/> here'))


def test_ssml_without_elements_equals_plain_text(voice):
    text = "Dr. Smith is in. Come, sit."
    np.testing.assert_array_equal(speak_ssml(voice, text).samples, voice.speak(text).samples)


def test_ssml_readings_stay_in_their_sentence(voice):
    speech = speak_ssml(
        voice,
        'Dial <say-as interpret-as="digits">42</say-as>, ask <sub alias="the boss">CEO</sub> '
        'for <phoneme ph="təˈmɑːtoʊ">tomato</phoneme>. Go.',
    )
    assert join_words(speech) == "dial four two ask the boss for tomato go"
    assert (
        "tˈuː_" in join_phones(speech)
        and "təmˈɑːtoʊ_" in join_phones(speech)
        and len(speech.attention) == 2
    )
    assert (
        " ".join(w.written for w in speech.words if w.written) == "Dial 42, ask CEO for tomato. Go."
    )


def test_ssml_breaks_have_their_duration(voice):
    speech = speak_ssml(voice, '<break time="1s"/>One.<break time="1500ms"/>two<break time="2s"/>')
    one, two = speech.words
    gaps = one.start, two.start - one.end, speech.seconds - two.end
    assert gaps == pytest.approx((1, 1.5, 2), abs=0.13)


def test_ssml_prosody_changes_only_its_words(voice):
    baseline = voice.speak("We were all alone now.")
    speech = speak_ssml(voice, 'We were <prosody rate="50%" pitch="+5st">all alone</prosody> now.')
    lengths = [[word.end - word.start for word in item.words] for item in (speech, baseline)]
    assert np.divide(*lengths) == pytest.approx([1, 1, 2, 2, 1])
    raised, plain = (
        measure_pitch_semitones(item, item.words[2].start, item.words[3].end)
        for item in (speech, baseline)
    )
    assert raised - plain == pytest.approx(5, abs=0.7)


def test_ssml_voice_changes_speaker(voice):
    speech = speak_ssml(
        voice, '<voice name="bdl">Are you well?</voice> <voice name="slt">I am well.</voice>'
    )
    assert (
        measure_pitch_semitones(speech, speech.words[3].start)
        > measure_pitch_semitones(speech, 0, speech.words[2].end) + 2
    )


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("Hello", "put it all in <speak>"),
        ("<speak>a & b</speak>", "not well formed"),
        ('<!DOCTYPE s [<!ENTITY e SYSTEM "secret.txt">]><speak>&e;</speak>', "declares entities"),
        ("<speak><brake/></speak>", "did you mean 'break'"),
        ('<speak>a<break time="999s"/></speak>', "out of range"),
        ('<speak><prosody volum="loud">a</prosody></speak>', "unknown attribute"),
        ("<speak>a" + '<break time="60s"/>' * 11 + "</speak>", "add up to over 600 s"),
        (f'<speak><sub alias="{"a " * 501}">a</sub></speak>', "at most 1000"),
        (f'<speak><phoneme ph="{"ta" * 51}">a</phoneme></speak>', "at most 100,"),
        ("<speak><sub>a</sub></speak>", "has no alias"),
        ("<speak>" + "<s>" * 2000 + "a" + "</s>" * 2000 + "</speak>", "elements deep"),
    ],
    ids=lambda text: text[:30],
)
def test_invalid_ssml_is_rejected(voice, document, message):
    with pytest.raises(VoiceLoopError, match=message):
        voice.speak(document, ssml=True)


@settings(max_examples=20)
@given(
    st.lists(
        st.sampled_from(
            [
                " go ",
                ", ",
                ". ",
                "<break/>",
                "<s>go</s>",
                '<voice name="bdl">go</voice>',
                '<sub alias="go">x</sub>',
            ]
        ),
        max_size=5,
    )
)
@pytest.mark.slow
def test_ssml_loses_no_word(voice, parts):
    body = "".join(parts) + " go"
    assert join_words(speak_ssml(voice, body)).split() == ["go"] * body.count("go")


def test_priming_changes_first_frames_and_is_not_spoken(voice):
    plain, primed = (
        voice.speak("We left early.", prime=prime) for prime in (None, "Are you sure?")
    )
    assert [word.text for word in primed.words] == [word.text for word in plain.words]
    assert primed.seconds == pytest.approx(plain.seconds, abs=0.2)
    assert np.abs(primed.frames[:10] - plain.frames[:10]).max() > 0.05
    with pytest.raises(VoiceLoopError, match="prime has 0 words"):
        voice.speak("Hello.", prime="...")


def test_operator_that_is_read_is_not_reported_as_left_out(voice):
    assert voice.speak("If x >= 2 or a < b, stop.").left_out == []
