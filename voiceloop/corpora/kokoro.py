"""Synthetic speech at 24 kHz, with punctuation and questions: our sentences from Kokoro-82M."""

import json
import re
from collections.abc import Mapping
from itertools import batched, cycle, islice
from pathlib import Path

import numpy as np
import soundfile

from voiceloop.data.records import Utterance
from voiceloop.runtime.files import get_user_cache_directory, write_atomically
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.hugging_face import download_model_file
from voiceloop.runtime.onnx_sessions import open_onnx_session
from voiceloop.runtime.parallel import map_in_parallel
from voiceloop.text import espeak

_REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
# By the first letter of a voice's name.
_LANGUAGES = {"a": "en-us", "b": "en-gb", "e": "es", "f": "fr-fr", "i": "it", "p": "pt-br"}
_SENTENCE_FILES = {  # all model-written
    "en": "demo_sentences.txt",
    **{code: f"kokoro_sentences/{code}.txt" for code in ("es", "fr", "it", "pt")},
}
_SAMPLE_RATE = 24_000
_STYLE_WIDTH = 256  # a voice's file has a row of this width for each token count
_SENTENCES_PER_JOB = 40  # each job loads the model once


def get_kokoro_language(voice: str) -> str:
    """Return the espeak code of Kokoro's `voice`."""
    return _LANGUAGES[voice[0]]


def synthesize_kokoro_corpus(
    sentence_counts: Mapping[str, int], voice_directory: Path | None
) -> list[Utterance]:
    """Synthesize into the cache the next `sentence_counts[voice]` sentences with each voice.

    `voice_directory` holds the voices' `.bin` files. If it is None, they are downloaded.
    """
    sentences_by_language = {
        language: cycle((Path(__file__).parent / name).read_text(encoding="utf-8").splitlines())
        for language, name in _SENTENCE_FILES.items()
    }
    directory = get_user_cache_directory() / "kokoro"
    directory.mkdir(parents=True, exist_ok=True)
    all_utterances, jobs = [], []
    for voice, sentence_count in sentence_counts.items():
        sentences = sentences_by_language[get_kokoro_language(voice)[:2]]
        utterances = [
            Utterance(
                f"{index:04}", voice, text, directory / f"{voice}-{compute_fingerprint(text)}.flac"
            )
            for index, text in enumerate(islice(sentences, sentence_count))
        ]
        if pending := [utterance for utterance in utterances if not utterance.audio.exists()]:
            model_paths = (
                download_model_file(_REPOSITORY, "onnx/model.onnx"),
                download_model_file(_REPOSITORY, "tokenizer.json"),
                voice_directory / f"{voice}.bin"
                if voice_directory
                else download_model_file(_REPOSITORY, f"voices/{voice}.bin"),
            )
            batches = batched(pending, _SENTENCES_PER_JOB, strict=False)
            jobs += [(*model_paths, batch) for batch in batches]
        all_utterances += utterances
    list(map_in_parallel(_synthesize_batch, jobs, len(jobs), "Kokoro reads the sentences"))
    return all_utterances


def _synthesize_batch(
    model_path: Path, tokenizer_path: Path, style_path: Path, utterances: tuple[Utterance, ...]
) -> None:
    session = open_onnx_session(model_path)
    vocabulary = json.loads(tokenizer_path.read_bytes())["model"]["vocab"]
    styles = np.fromfile(style_path, np.float32).reshape(-1, 1, _STYLE_WIDTH)
    for utterance in utterances:
        symbols = _convert_to_ipa(utterance.text, get_kokoro_language(utterance.speaker))
        token_ids = [vocabulary[symbol] for symbol in symbols if symbol in vocabulary]
        inputs = {
            "input_ids": [[0, *token_ids, 0]],
            "style": styles[len(token_ids)],
            "speed": [1.0],
        }
        samples = session.run(None, inputs)[0][0].clip(-1, 1)
        with write_atomically(utterance.audio) as temporary_path:
            soundfile.write(temporary_path, samples, _SAMPLE_RATE)


def _convert_to_ipa(text: str, language: str) -> str:
    backend = espeak.load_backend(language)
    return " ".join(
        backend.text_to_phonemes(clause).replace("_", "").strip() + punctuation
        for clause, punctuation in re.findall(r"([^,.?!;:]+)([,.?!;:]?)", text)
    )
