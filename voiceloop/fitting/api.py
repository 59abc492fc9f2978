"""The public functions that fit a voice. This module imports quickly, and without any extra."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from voiceloop.cloning.arguments import (
    StrPath,
    parse_input_paths,
    parse_voice_path,
    validate_speaker_name,
)
from voiceloop.pipeline.config import parse_config
from voiceloop.pipeline.workspace import start_stage
from voiceloop.runtime.arguments import check_argument_type, make_argument_type_error
from voiceloop.runtime.errors import report_missing_extra
from voiceloop.runtime.progress import ProgressCallback, send_progress_to
from voiceloop.synthesis.voice import Voice
from voiceloop.text.language_codes import resolve_language
from voiceloop.voicefile.archive import VoiceFile

if TYPE_CHECKING:
    from voiceloop.fitting.verdict import FitVerdict

# The values of `ProgressEvent.stage` in a fit, in order. Each sends an event when it starts.
FIT_STAGES = (
    "download",
    "phonemize",
    "align",
    "features",
    "dataset",
    "train_phase1",
    "train_phase2",
    "train_vocoder",
    "vocode",
    "verdict",
)


@dataclass(frozen=True, kw_only=True)
class FitResult:
    """The fitted `voice`, and the `verdict` on its held-out sentences."""

    voice: Voice
    verdict: FitVerdict


def fit_voice(
    paths: StrPath | Iterable[StrPath],
    *,
    name: str,
    voice: StrPath | None = None,
    speaker: str | None = None,
    language: str | None = None,
    vector_only: bool = False,
    progress: ProgressCallback | None = None,
    settings: Mapping[str, object] | None = None,
) -> Voice:
    """Add a speaker to a voice, from a few minutes of their recordings. Needs the `fit` extra.

    Args:
        paths: One path or several: recordings, directories, archives, and any script.
        name: The name of the new speaker, who becomes the default one. A speaker of that name who
            was fitted or cloned is replaced.
        voice: The path of the voice to start from. The default is the bundled voice.
        speaker: Whose recordings to use, where `paths` hold several people's.
        language: A code such as `de` or `en-gb`. None detects it, and `en` only the accent.
        vector_only: Train only the speaker embedding, which is quicker but less similar.
        progress: A function that is called with each `ProgressEvent`.
        settings: Values for the keys of the section `fit` of params.yaml.

    Returns:
        The new voice, which keeps every other speaker unchanged.

    Raises:
        TypeError: An argument has the wrong type.
        VoiceLoopError: The name is taken, or the recordings or settings are unusable.
    """
    return fit_speaker(
        paths,
        name=name,
        voice=voice,
        speaker=speaker,
        language=language,
        vector_only=vector_only,
        progress=progress,
        settings=settings,
    ).voice


def fit_speaker(
    paths: StrPath | Iterable[StrPath],
    *,
    name: str,
    voice: StrPath | None = None,
    speaker: str | None = None,
    language: str | None = None,
    vector_only: bool = False,
    progress: ProgressCallback | None = None,
    settings: Mapping[str, object] | None = None,
) -> FitResult:
    """Fit as `fit_voice` does, with the same arguments, and return the verdict as well."""
    input_paths = parse_input_paths(paths)
    check_argument_type("speaker", speaker, str | None, "a str or None")
    check_argument_type("language", language, str | None, "a code such as 'de', or None")
    check_argument_type("vector_only", vector_only, bool, "a bool")
    check_argument_type("settings", settings, Mapping | None, "a mapping or None")
    if not (progress is None or callable(progress)):
        raise make_argument_type_error("progress", progress, "a function, or None")
    base_path = parse_voice_path(voice)
    base = VoiceFile.read(base_path)
    name = validate_speaker_name(name, base)
    if language is not None:
        resolve_language(language)  # an unknown one fails before the libraries load
    skipped_steps = {"network_steps": 0, "vocoder_steps": 0} if vector_only else {}
    config = parse_config(
        {
            "corpus": "folder",
            "base": str(base_path.resolve()),
            "language": base.config.get_speaker_language(base.inference.speaker),
            "fit": {**(settings or {}), **skipped_steps},
        }
    )
    with send_progress_to(progress) if progress else nullcontext():
        with start_stage("download", "Loading libraries"), report_missing_extra("fit", "fitting"):
            from voiceloop.fitting.run import run_fit
        voice_file, verdict = run_fit(config, input_paths, name, speaker, language)
    return FitResult(voice=Voice(voice_file), verdict=verdict)


def check_speaker_name(name: str, voice: StrPath | None = None) -> str:
    """Return `name` as the voice at `voice` would store it, or raise if a fit would refuse it."""
    return validate_speaker_name(name, VoiceFile.read(parse_voice_path(voice)))
