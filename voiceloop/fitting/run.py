"""Running the pipeline's stages for one new speaker, in a temporary workspace."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from voiceloop.data.records import TRAINING_ONLY_PREFIX
from voiceloop.fitting.language_choice import choose_accent, choose_language
from voiceloop.fitting.recordings import measure_recorded_seconds, open_speaker_recordings
from voiceloop.fitting.verdict import FitVerdict, evaluate_fit
from voiceloop.pipeline.base_voice import load_base_voice
from voiceloop.pipeline.config import PipelineConfig
from voiceloop.pipeline.stages.align import run_align
from voiceloop.pipeline.stages.dataset import run_dataset
from voiceloop.pipeline.stages.download import run_download
from voiceloop.pipeline.stages.features import run_features
from voiceloop.pipeline.stages.phonemize import run_phonemize
from voiceloop.pipeline.stages.train import run_train_phase1, run_train_phase2
from voiceloop.pipeline.stages.train_vocoder import run_train_vocoder
from voiceloop.pipeline.stages.vocode import run_vocode
from voiceloop.pipeline.workspace import Workspace, start_stage
from voiceloop.runtime.progress import enter_stage
from voiceloop.runtime.temporary_directories import create_temporary_directory
from voiceloop.voicefile.archive import VOICE_FILE_NAME, VoiceFile


def run_fit(
    config: PipelineConfig,
    paths: Sequence[Path],
    name: str,
    speaker: str | None,
    language: str | None = None,
) -> tuple[VoiceFile, FitVerdict]:
    """Fit the base voice of `config` to the recordings of `speaker` in `paths`, as `name`.

    The new speaker replaces any that has this name. Without `language`, theirs is detected.
    """
    base = load_base_voice(config)
    assert base, "config.base must be set"
    with create_temporary_directory("fit") as directory:
        workspace = Workspace(directory, is_project=False)
        if name in base.config.speakers:
            _mark_speaker_for_removal(base, name).write(directory / VOICE_FILE_NAME)
            config = replace(config, base=str(directory / VOICE_FILE_NAME))
        with enter_stage("download"), open_speaker_recordings(paths, speaker, name) as manifest:
            recorded_seconds = measure_recorded_seconds(manifest)
            config = choose_language(config, manifest, language)
            run_download(config, workspace, manifest)
            config = choose_accent(config, workspace, language)
        run_phonemize(config, workspace)
        run_align(config, workspace)
        run_features(config, workspace)
        run_dataset(config, workspace)
        run_train_phase1(config, workspace)
        run_train_phase2(config, workspace)
        run_train_vocoder(config, workspace)
        voice = run_vocode(config, workspace)
        with start_stage("verdict", "Testing the voice"):
            return voice, evaluate_fit(voice, base, workspace, recorded_seconds)


def _mark_speaker_for_removal(base: VoiceFile, name: str) -> VoiceFile:
    """Rename the speaker `name`, so that packaging drops it. It may be the only one in `base`."""
    speakers = [
        TRAINING_ONLY_PREFIX * (speaker == name) + speaker for speaker in base.config.speakers
    ]
    return replace(
        base,
        config=replace(base.config, speakers=speakers),
        inference=replace(base.inference, speaker=speakers[0]),
    )
