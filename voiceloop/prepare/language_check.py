"""Identifying the language of transcripts, and refusing those in another than the voice's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from voiceloop.audio.decoder import UnusableAudioError
from voiceloop.corpora.source_recordings import get_source_recordings
from voiceloop.data.records import CorpusManifest
from voiceloop.runtime.errors import VoiceLoopError, report_missing_extra
from voiceloop.text.language_codes import to_espeak_code, to_iso_code

_PASSAGE_CHARACTERS = 300
_MAX_PASSAGE_COUNT = 40
_MIN_IDENTIFIED_CHARACTERS = 100
# Single English sentences reach 150, and ten sentences of another language exceed 100,000.
_MIN_PROBABILITY_RATIO = 1000


class LanguageMismatchError(UnusableAudioError):
    """Whisper identifies a recording as `detected_language`, and not as the expected one."""

    def __init__(self, detected_language: str) -> None:
        super().__init__(f"another language: it sounds like {detected_language}")
        self.detected_language = detected_language


def check_transcript_language(manifest: CorpusManifest, language: str) -> None:
    """Raise `VoiceLoopError` if most text of `manifest` is not in `language`, an espeak code.

    No audio is read, so an accent cannot cause a refusal. Text that is too short to identify, and
    a `language` that the identifier lacks, pass.
    """
    iso_code = detect_transcript_language(manifest, language)
    if iso_code and iso_code != to_iso_code(language):
        detected_language = to_espeak_code(iso_code)
        raise VoiceLoopError(
            f"the transcripts are in the language {detected_language}, but the voice speaks "
            f"{language}: use recordings in {language}, or set the language to {detected_language}"
        )


def detect_transcript_language(manifest: CorpusManifest, expected_language: str) -> str | None:
    """Return the ISO 639 code of the text of `manifest`, or None if it has too little.

    The espeak code `expected_language` is preferred, unless most text is plainly in another.
    """
    with report_missing_extra("fit", "checking the language of transcripts"):
        identifier = _load_identifier()
        passages = _sample_passages(list(_iter_texts(manifest)))
    expected_code = to_iso_code(expected_language)
    other_codes: Counter[str] = Counter()
    for passage in passages:
        ranking = identifier.rank(passage.lower())
        best_code, best_probability = ranking[0]
        # A language that the identifier lacks can be mistaken for any other, and so stays.
        if best_probability > _MIN_PROBABILITY_RATIO * dict(ranking).get(expected_code, 1):
            other_codes[best_code] += 1
    if other_codes.total() > len(passages) / 2:
        return other_codes.most_common(1)[0][0]
    return expected_code if len(passages[0]) >= _MIN_IDENTIFIED_CHARACTERS else None


@cache
def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _iter_texts(manifest: CorpusManifest) -> Iterator[str]:
    recordings = get_source_recordings(manifest)
    yield from (utterance.text for utterance in manifest.utterances)
    yield from (recording.text for recording in recordings if not recording.scripts)
    for path in sorted({path for recording in recordings for path in recording.scripts}):
        from voiceloop.prepare.script import read_script

        yield from read_script(path)


def _sample_passages(texts: Sequence[str]) -> list[str]:
    """Return evenly spaced passages of `texts`."""
    text = " ".join(" ".join(texts).split())
    stride = max(len(text) // _MAX_PASSAGE_COUNT, _PASSAGE_CHARACTERS)
    # A short remainder would count as a passage that cannot be identified.
    starts = range(0, max(len(text) - _PASSAGE_CHARACTERS // 2, 1), stride)
    return [text[start : start + _PASSAGE_CHARACTERS] for start in starts]
