"""Speech recognition, and the one definition of word and character error rates (WER and CER)."""

import os
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import jiwer
import numpy as np

from voiceloop.audio.resampling import resample_audio
from voiceloop.evaluation.metric_scores import MetricScores
from voiceloop.evaluation.speech_conventions import SAMPLE_RATE, UNSPACED_ISO_CODES
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.hugging_face import download_transformers_model
from voiceloop.text.frontend import normalize_sentences
from voiceloop.text.language_codes import to_iso_code
from voiceloop.text.languages import get_language

ASR_MODEL_NAME = "facebook/wav2vec2-base-960h"
DEFAULT_WHISPER_SIZE = "small"

_ACCENT_PATTERN = re.compile("[\u0300-\u036f]")  # the combining marks of other scripts are letters


def uses_whisper(language: str) -> bool:
    """Return whether the espeak code `language` needs Whisper. English has wav2vec 2.0."""
    return not get_language(language).has_recognizer


def list_error_metrics(language: str) -> tuple[str, ...]:
    """Return those of `wer` and `cer` that can be measured in the espeak code `language`."""
    iso_code = to_iso_code(language)
    if uses_whisper(language):
        from transformers.models.whisper.tokenization_whisper import LANGUAGES  # slow to import

        if iso_code not in LANGUAGES or iso_code == "yue":  # only the largest sizes have Cantonese
            return ()
    return ("cer",) if iso_code in UNSPACED_ISO_CODES else ("wer", "cer")


def transcribe_clips(
    clips: Sequence[np.ndarray], sample_rate: int, language: str, whisper_size: str | None = None
) -> list[str]:
    """Return the words of each of the float `clips`, as the text front end would spell them.

    Args:
        clips: Speech in `language`, an espeak code for which `list_error_metrics` is not empty.
        sample_rate: The rate of every clip.
        language: Selects the recognizer, and the rules that spell out Whisper's digits.
        whisper_size: Use this Whisper, even for English.
    """
    if not (whisper_size or uses_whisper(language)):
        return [transcribe_audio(clip, sample_rate) for clip in clips]
    from voiceloop.evaluation.whisper_recognition import transcribe_with_whisper

    size = whisper_size or DEFAULT_WHISPER_SIZE
    texts = transcribe_with_whisper(clips, sample_rate, language, size)
    return [spell_out_transcript(text, language) for text in texts]


def transcribe_joined_clips(
    samples: np.ndarray, lengths: Sequence[int], sample_rate: int, language: str
) -> list[str]:
    """Apply `transcribe_clips` to the clips of `lengths` that are concatenated in `samples`."""
    return transcribe_clips(np.split(samples, np.cumsum(lengths)[:-1]), sample_rate, language)


def spell_out_transcript(text: str, language: str) -> str:
    """Return the lower-case words with which a voice would read `text` in `language`."""
    try:
        terms = [term for terms in normalize_sentences(text, language) for term in terms]
    except VoiceLoopError:  # a recognizer may write what espeak cannot read, such as kanji
        return text.lower()
    return " ".join(term.text for term in terms).lower()


@cache
def _load_model() -> tuple[Any, Any]:
    model_directory = download_transformers_model(ASR_MODEL_NAME)
    # oneDNN would cache 1,024 kernels, each for one clip length, which comes to gigabytes.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
    # These are slow to import, and cached transcripts do not need them.
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    processor = transformers.Wav2Vec2Processor.from_pretrained(model_directory)
    model = transformers.Wav2Vec2ForCTC.from_pretrained(model_directory)
    if torch.backends.mkldnn.is_available():
        for layer in model.modules():
            if isinstance(layer, torch.nn.Linear):
                _convert_to_onednn(layer)
    return processor, model


def _convert_to_onednn(layer: Any) -> None:
    """Make a linear `layer` use oneDNN: the same float32 products, twice as fast on AMD."""
    from torch.nn.functional import linear

    weight, bias = layer.weight.detach().to_mkldnn(), layer.bias.detach().to_mkldnn()
    del layer.weight
    layer.forward = lambda inputs: linear(inputs.to_mkldnn(), weight, bias).to_dense()


def transcribe_audio(samples: np.ndarray, sample_rate: int) -> str:
    """Transcribe English float `samples` at `sample_rate`, in lower case.

    It takes one clip at a time, because this model's output changes when a batch pads the clips.
    """
    import torch

    processor, model = _load_model()
    padded = np.pad(resample_audio(samples, sample_rate, SAMPLE_RATE), SAMPLE_RATE // 10)
    inputs = processor(padded, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values
    with torch.inference_mode():
        return processor.decode(model(inputs).logits[0].argmax(-1)).lower()


def count_word_errors(references: Sequence[str], hypotheses: Sequence[str]) -> MetricScores:
    """Count each sentence's word errors and reference words.

    Case, punctuation and accents are ignored. So is the recognizer's splitting of a word, as in
    "per cent" and "to morrow", which is no fault of the speech.

    Args:
        references: The words that each sentence should have.
        hypotheses: The recognizer's transcript of each sentence.
    """
    error_counts, word_counts = [], []
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        reference_words, hypothesis_words = _normalize_pair(reference, hypothesis)
        edits = jiwer.process_words(" ".join(reference_words), " ".join(hypothesis_words))
        error_counts.append(edits.substitutions + edits.deletions + edits.insertions)
        word_counts.append(len(reference_words))
    return MetricScores.from_arrays(error_counts, word_counts, references)


def count_character_errors(references: Sequence[str], hypotheses: Sequence[str]) -> MetricScores:
    """Count each sentence's character errors and reference characters, spaces included.

    The arguments, and what is ignored, are those of `count_word_errors`.
    """
    error_counts, character_counts = [], []
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        reference_text, hypothesis_text = map(" ".join, _normalize_pair(reference, hypothesis))
        edits = jiwer.process_characters(reference_text, hypothesis_text)
        error_counts.append(edits.substitutions + edits.deletions + edits.insertions)
        character_counts.append(len(reference_text))
    return MetricScores.from_arrays(error_counts, character_counts, references)


def count_errors(
    references: Sequence[str], hypotheses: Sequence[str], languages: Sequence[str]
) -> dict[str, MetricScores]:
    """Return `wer` and `cer`, each over the sentences whose item of `languages` has that metric."""
    scores = {}
    for name, count in ("wer", count_word_errors), ("cer", count_character_errors):
        pairs = [
            [text if "wer" in metrics else "".join(text.split()) for text in pair]
            for *pair, language in zip(references, hypotheses, languages, strict=True)
            if name in (metrics := list_error_metrics(language))
        ]
        if pairs:
            scores[name] = count(*zip(*pairs, strict=True))
    return scores


def compute_wer(references: Sequence[str], hypotheses: Sequence[str]) -> float:
    """Divide all word errors in `hypotheses` by all words of `references`."""
    return count_word_errors(references, hypotheses).value


def _normalize_pair(reference: str, hypothesis: str) -> tuple[list[str], list[str]]:
    reference_words = _normalize_words(reference)
    return reference_words, _merge_split_words(_normalize_words(hypothesis), reference_words)


def _normalize_words(text: str) -> list[str]:
    """Split `text` into lower-case words without punctuation or accents."""
    text = _ACCENT_PATTERN.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return "".join(
        character
        for character in unicodedata.normalize("NFC", text)
        if unicodedata.category(character)[0] != "P"
    ).split()


def _merge_split_words(hypothesis_words: list[str], reference_words: list[str]) -> list[str]:
    """Merge adjacent words that form a reference word, unless the reference has them apart too."""
    vocabulary, bigrams = set(reference_words), set(pairwise(reference_words))
    merged: list[str] = []
    for word in hypothesis_words:
        if merged and merged[-1] + word in vocabulary and (merged[-1], word) not in bigrams:
            merged[-1] += word
        else:
            merged.append(word)
    return merged
