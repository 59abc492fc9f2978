"""The `score` command."""

import json
import math
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from voiceloop.commands.extras import require_extra
from voiceloop.evaluation.thresholds import MetricThreshold, find_threshold_violations
from voiceloop.prepare.config import WhisperSize
from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error

if TYPE_CHECKING:
    from voiceloop.evaluation.voice_scoring import ScoringResult

_METRIC_NAMES = "wer", "cer", "mos", "similarity", "unfinished"
_REQUIRED_LIBRARIES = "torch", "transformers", "jiwer", "distillmos", "resemblyzer"
_VIOLATION_STATUS = 1
_ERROR_STATUS = 2
_MAX_PRINTED_SENTENCES = 5
_LIMIT_LIST = Parameter(consume_multiple=1, show_default=False)


def run_score_command(
    *,
    voice_path: Annotated[Path | None, Parameter(name="--voice")] = None,
    speaker: str | None = None,
    language: str | None = None,
    whisper: WhisperSize | None = None,
    sentences_path: Annotated[Path | None, Parameter(name="--sentences")] = None,
    recordings_path: Annotated[Path | None, Parameter(name="--recordings")] = None,
    upper_limits: Annotated[tuple[str, ...], _LIMIT_LIST, Parameter(name="--max")] = (),
    lower_limits: Annotated[tuple[str, ...], _LIMIT_LIST, Parameter(name="--min")] = (),
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Have a voice read sentences, measure it, and check the metrics against your limits.

    Args:
        voice_path: A voice file or a models directory. The default is the bundled voice.
        speaker: The default is the voice's own default.
        language: A code such as de or en-gb. The default is the speaker's own.
        whisper: Whisper's size. The default is small, and for English wav2vec 2.0 in its place.
        sentences_path: A file with a sentence on each line. The default is a built-in list.
        recordings_path: Recordings of the person, for measuring similarity.
        upper_limits: The most allowed, such as wer=0.1 or wer=10%. The metrics are wer, cer, mos,
            similarity and unfinished. The exit status is 1 past a limit, and 2 if the voice could
            not be scored.
        lower_limits: The least allowed, such as mos=4.2.
        as_json: Print the result as JSON, with every sentence.
    """
    with _exit_with_error_status():
        thresholds = [MetricThreshold.parse("max", text) for text in upper_limits]
        thresholds += [MetricThreshold.parse("min", text) for text in lower_limits]
        limited_metrics = [threshold.metric for threshold in thresholds]
        result = _validate_and_score(
            voice_path, speaker, language, whisper, sentences_path, recordings_path, limited_metrics
        )
        print((_format_json if as_json else _format_table)(result, thresholds))
    if violations := find_threshold_violations(result.metrics, thresholds):
        for violation in violations:
            print(f"failed: {violation}", file=sys.stderr)
        sys.exit(_VIOLATION_STATUS)


@contextmanager
def _exit_with_error_status() -> Iterator[None]:
    """Give any failure status 2, since the usual status 1 would read as a violated limit."""
    try:
        yield
    except (VoiceLoopError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(_ERROR_STATUS)
    except Exception:
        traceback.print_exc()
        sys.exit(_ERROR_STATUS)


def _validate_and_score(
    voice_path: Path | None,
    speaker: str | None,
    language: str | None,
    whisper_size: str | None,
    sentences_path: Path | None,
    recordings_path: Path | None,
    limited_metrics: Sequence[str],
) -> ScoringResult:
    """Validate every input before any scoring model is loaded, and then score the voice."""
    for metric in limited_metrics:
        if metric not in _METRIC_NAMES:
            raise make_unknown_name_error("metric", metric, _METRIC_NAMES)
    if "similarity" in limited_metrics and not recordings_path:
        raise VoiceLoopError("a limit on similarity needs the person's voice: add --recordings")
    require_extra("score", "scoring", *_REQUIRED_LIBRARIES)
    from voiceloop.evaluation.sentence_list import find_default_sentences, read_sentences
    from voiceloop.evaluation.speech_recognition import list_error_metrics
    from voiceloop.evaluation.voice_scoring import plan_sentences, read_reference_clips, score_voice
    from voiceloop.synthesis.voice import Voice
    from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile

    voice_file = VoiceFile.read(voice_path or BUNDLED_VOICE_DIRECTORY)
    voice = Voice(voice_file)
    speaker = voice.default_speaker if speaker is None else speaker
    if speaker not in voice.speakers:
        raise make_unknown_name_error("speaker", speaker, voice.speakers)
    source_path = sentences_path or find_default_sentences(
        voice.choose_language("", speaker, language)
    )
    sentences = read_sentences(source_path)
    language = voice.choose_language(" ".join(sentences.values()), speaker, language)
    measurable_metrics = list_error_metrics(language)
    for metric in {"wer", "cer"}.intersection(limited_metrics).difference(measurable_metrics):
        cause = (
            "it has no spaces: use cer"
            if measurable_metrics
            else "Whisper lacks it: drop the limit"
        )
        raise VoiceLoopError(f"a limit on {metric} cannot be checked in {language}, as {cause}")
    planned_sentences = plan_sentences(voice, sentences, speaker, language, source_path)
    reference_clips = read_reference_clips(recordings_path, speaker) if recordings_path else []
    return score_voice(
        voice_file, planned_sentences, speaker, language, reference_clips, whisper_size
    )


def _format_json(result: ScoringResult, thresholds: Sequence[MetricThreshold]) -> str:
    metrics = result.metrics
    document = {
        "passed": not find_threshold_violations(metrics, thresholds),
        "speaker": result.speaker,
        "language": result.language,
        "metrics": {name: None if math.isnan(value) else value for name, value in metrics.items()},
        "intervals": result.intervals,
        "limits": [
            asdict(threshold) | {"passed": threshold.is_satisfied(metrics)}
            for threshold in thresholds
        ],
        "sentences": [asdict(sentence) for sentence in result.sentences],
    }
    return json.dumps(document, indent=1)


def _format_table(result: ScoringResult, thresholds: Sequence[MetricThreshold]) -> str:
    metrics, intervals = result.metrics, result.intervals
    lines = [f"Speaker: {result.speaker} ({result.language}). Sentences: {len(result.sentences)}."]
    if error_scores := result.scores.get("wer", result.scores.get("cer")):
        error_counts = zip(error_scores.amounts, result.sentences, strict=True)
        worst_first = sorted(error_counts, key=lambda pair: -pair[0])
        for error_count, sentence in worst_first[:_MAX_PRINTED_SENTENCES]:
            if error_count:
                lines += ["", f"  should be  {sentence.said}", f"  heard      {sentence.heard}"]
    lines += ["", f"{'metric':12}{'value':8}{'95% interval':18}limit"]
    for name, value in metrics.items():
        interval = "{:.3f} to {:.3f}".format(*intervals[name]) if name in intervals else ""
        verdicts = ", ".join(
            f"{threshold}: {'ok' if threshold.is_satisfied(metrics) else 'FAILED'}"
            for threshold in thresholds
            if threshold.metric == name
        )
        lines.append(f"{name:12}{round(value, 3):<8}{interval:18}{verdicts}".rstrip())
    return "\n".join(lines)
