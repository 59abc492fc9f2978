import numpy as np
import pytest

from benchmarks.questions import measure_question_rise_rate
from voiceloop.synthesis.intonation import (
    LOG_SEMITONE,
    apply_question_peak,
    find_question_rise_token,
    has_question_peak,
)
from voiceloop.text.frontend import phonemize_text
from voiceloop.text.inventory import PAUSE, PhoneInventory
from voiceloop.text.tokens import tokenize_words
from voiceloop.voicefile.world_columns import LOG_F0, VOICING


@pytest.mark.parametrize(
    ("text", "should_rise"),
    [
        *[(text, True) for text in ("Is it a lemon?", "You sold it?", "Don't you know why?")],
        *[("When you go, can I come?", True), ("Are you there, Tom?", True)],
        *[(text, False) for text in ("It is a lemon.", "What's that?", "And why not?")],
        *[("Where are you, Tom?", False), ("If so, to whom does it go?", False)],
    ],
)
def test_only_yes_or_no_question_rises(text, should_rise):
    words = phonemize_text(text, "en-us")
    assert (
        find_question_rise_token(words, tokenize_words(words, PhoneInventory([PAUSE])), "en-us")
        is not None
    ) == should_rise


@pytest.mark.parametrize(
    ("language", "text", "expected_word"),
    [
        ("de", "Kommst du morgen?", "morgen"),
        ("de", "Und mit wem kommst du?", None),
        ("de", "Wenn du gehst, kannst du anrufen?", "anrufen"),
        ("nl", "Kom je morgen?", "morgen"),
        ("nl", "Hoe laat is het?", None),
        ("fr-fr", "Est-ce que tu viens demain ?", "demain"),
        ("fr-fr", "Qu'est-ce que tu fais ?", None),
        ("fr-fr", "D'où viens-tu ?", None),
        ("es", "¿Vienes mañana?", "mañana"),
        ("es", "¿Por qué no vienes?", None),
        ("it", "Vieni domani?", "domani"),
        ("it", "Dov'è la stazione?", None),
        ("pt-br", "Você vem amanhã?", "amanhã"),
        ("pt", "O que aconteceu?", None),
        ("ru", "Ты придёшь завтра?", "придёшь"),
        ("ru", "Он купил хлеб?", "купил"),
        ("ru", "Далеко ли вокзал?", "далеко"),
        ("ru", "Это твой билет?", "билет"),
        ("ru", "А где вокзал?", None),
        ("fi", "Tuletko huomenna?", None),
    ],
)
def test_question_accent_is_on_focus_word(language, text, expected_word):
    words = phonemize_text(text, language)
    tokens = tokenize_words(words, PhoneInventory([PAUSE]))
    token = find_question_rise_token(words, tokens, language)
    spans = zip(words, tokens.word_spans, strict=True)
    assert next((word.text for word, span in spans if token in range(*span)), None) == expected_word


def test_question_peak_falls_after_its_vowel():
    times, frames = np.arange(200) / 100, np.zeros((200, 63))
    frames[:, VOICING] = 1
    apply_question_peak(frames, times, 1.0, 1.1)
    semitones = frames[:, LOG_F0] / LOG_SEMITONE
    assert (semitones.argmax(), round(semitones.max()), round(semitones[-1])) == (110, 7, -3)
    assert not semitones[:85].any()
    assert [has_question_peak(code) for code in ("ru", "pt-br", "pt")] == [True, True, False]


@pytest.mark.parametrize("speaker_index", [0, 1, 2, -1])
@pytest.mark.slow
def test_questions_end_with_higher_f0_than_statements(voice, speaker_index):
    assert measure_question_rise_rate(voice, voice.speakers[speaker_index]) >= 0.8
