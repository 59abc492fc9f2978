import jiwer
import pandas as pd
import pytest

from voiceloop.evaluation.sample_metrics import collect_metric_scores
from voiceloop.evaluation.speech_recognition import (
    compute_wer,
    count_errors,
    count_word_errors,
    list_error_metrics,
    spell_out_transcript,
    transcribe_clips,
)


def test_word_errors_match_jiwer():
    references, hypotheses = ["a b c", "d e", "f g h i"], ["a c", "", "f x h i j k"]
    scores = count_word_errors(references, hypotheses)
    assert (scores.amounts, scores.totals) == ([1, 2, 3], [3, 2, 4])
    assert scores.value == pytest.approx(jiwer.wer(references, hypotheses))


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected_wer"),
    [
        ("Don't stop, now!", "dont stop", 1 / 3),
        ("A b c d e f g", "a b c d e f x y", 2 / 7),
        ("two words", "", 1),
        ("ten percent tomorrow", "ten per cent to morrow", 0),
        ("a well-known café", "a well known cafe", 0),
        ("log in to get into it", "log in to get into it", 0),
        ("ten percent", "ten per sent", 1),
    ],
)
def test_pipeline_and_benchmarks_share_wer_definition(reference, hypothesis, expected_wer):
    assert compute_wer([reference], [hypothesis]) == pytest.approx(expected_wer)
    columns = "mcd_db f0_rmse_hz voicing_error frame_count recorded_frame_count pitch_spread"
    row = dict.fromkeys([*columns.split(), "recorded_pitch_spread"], 1.0)
    row |= {
        "text": reference,
        "said": reference,
        "voice": hypothesis,
        "finished": True,
        "language": "en-us",
    }
    scores = collect_metric_scores(pd.DataFrame([row]), {})
    assert scores["wer"].value == pytest.approx(expected_wer)


def test_character_errors_match_jiwer():
    references, hypotheses = ["das haus ist alt", "ja"], ["das maus is alt", ""]
    scores = count_errors(references, hypotheses, ["de"] * 2)
    assert scores["cer"].value == pytest.approx(jiwer.cer(references, hypotheses))


def test_each_language_counts_towards_the_metrics_that_it_has():
    assert list_error_metrics("en-gb") == list_error_metrics("ru") == ("wer", "cer")
    scores = count_errors(["a b", "你好 吗", "x"], ["a c", "你 好马", "y"], ["de", "cmn", "jbo"])
    assert (scores["wer"].amounts, scores["wer"].totals) == ([1], [2])
    assert (scores["cer"].amounts, scores["cer"].totals) == ([1, 1], [3, 3])


def test_marks_that_are_letters_count():
    assert count_errors(["がき"], ["かき"], ["ja"])["cer"].value == 0.5


def test_digits_are_spelled_out():
    assert spell_out_transcript("Es sind 12 Äpfel.", "de") == "es sind zwölf äpfel"


def test_several_languages_get_their_own_metrics():
    columns = "mcd_db f0_rmse_hz voicing_error frame_count recorded_frame_count pitch_spread"
    table = pd.DataFrame({"said": ["ja", "si"], "voice": ["ja", "no"], "language": ["de", "es"]})
    table[[*columns.split(), "recorded_pitch_spread"]] = 1.0
    scores = collect_metric_scores(table.assign(text=table.said, finished=True), {})
    assert [scores[name].value for name in ("cer", "cer_de", "cer_es")] == [0.5, 0, 1]


@pytest.mark.slow
def test_joined_clips_get_their_own_words(voice):
    texts = ["We sold 25 apples at the market.", "The train was late again.", "Please sit down."]
    clips = [voice.speak(text).samples for text in texts]
    transcripts = transcribe_clips(clips, voice.sample_rate, "en-us", "base")
    assert transcripts == [spell_out_transcript(text, "en-us") for text in texts]
