"""The two stages that train the acoustic model, either from nothing or from a base voice.

In a fit, phase 1 trains the new speakers' embeddings, and for a new accent or language the phones'
too. Phase 2 adapts the network.
"""

import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.evaluation.live_page import LiveTrainingPage
from voiceloop.model.base import AcousticModel
from voiceloop.model.checkpoint import save_network
from voiceloop.model.extension import create_extended_network
from voiceloop.model.registry import ACOUSTIC_MODELS
from voiceloop.pipeline.base_voice import load_base_voice
from voiceloop.pipeline.config import FitConfig, PipelineConfig
from voiceloop.pipeline.new_speakers import (
    compare_languages,
    describe_new_speakers,
    describe_speakers,
)
from voiceloop.pipeline.workspace import Workspace, start_stage
from voiceloop.runtime.errors import make_unknown_name_error
from voiceloop.runtime.registry import Registry
from voiceloop.runtime.settings import parse_settings
from voiceloop.runtime.temporary_directories import create_temporary_directory
from voiceloop.speaker_encoder.encoder import load_speaker_encoder
from voiceloop.training.config import PhaseConfig, TrainingConfig
from voiceloop.training.losses.registry import LOSSES
from voiceloop.training.phase import PhaseOutputs, TrainingJob, create_new_network, train_phase
from voiceloop.voicefile.config import VoiceConfig
from voiceloop.voicefile.model_config import ModelConfig

if TYPE_CHECKING:
    from voiceloop.voicefile.archive import VoiceFile

# With only a few sentences, `epochs` ends a phase before its steps do.
_FIT_PHASE = PhaseConfig(noise_factor=0.5, chunk_ms=2000, rate=0.1, epochs=60, decay=1.0)
_FIT_BATCH_SIZE = 8
_FIT_MINUTES = 5  # more speech than this gets more steps
_NEW_LANGUAGE_RATE_FACTOR = 2


@dataclass(frozen=True, kw_only=True)
class PhaseSettings:
    training: TrainingConfig
    phase: PhaseConfig
    noise: float
    seed: int
    custom: dict[str, Any]
    new_model: ModelConfig | None = None  # only in phase 1, and without a base voice
    described_speakers: bool = False  # describe every speaker anew, and train no embedding
    trainable_prefix: str | tuple[str, ...] = ""
    keep_last: bool = False


def resolve_train_phase1_settings(config: PipelineConfig) -> PhaseSettings:
    """Validate and return the settings of phase 1 from `config`."""
    settings = _resolve_recipe_settings(config, 1)
    if (base := load_base_voice(config)) is None:
        return settings
    if config.continue_base:
        return replace(settings, new_model=None)
    return replace(
        settings,
        training=TrainingConfig(batch=_FIT_BATCH_SIZE, emphasis=1.0, windows=base.model.aligned),
        phase=replace(_FIT_PHASE, steps=config.fit.vector_steps),
        new_model=None,
        trainable_prefix="speakers.",
        keep_last=True,
    )


def resolve_train_phase2_settings(config: PipelineConfig) -> PhaseSettings | None:
    """Validate and return the settings of phase 2 from `config`, or None if it has no steps."""
    settings = _resolve_recipe_settings(config, 2)
    if (base := load_base_voice(config)) is None or config.continue_base:
        return settings
    return _configure_adaptation(settings, config.fit, base) if config.fit.network_steps else None


def _resolve_recipe_settings(config: PipelineConfig, phase_number: int) -> PhaseSettings:
    recipe, section = config.selected_recipe, f"recipes.{config.recipe}"
    model = parse_settings(ModelConfig, recipe.model, f"{section}.model")
    training = parse_settings(TrainingConfig, recipe.training, f"{section}.training")
    phase = recipe.phase1 if phase_number == 1 else recipe.phase2
    _require_registered(ACOUSTIC_MODELS, [model.name])
    _require_registered(LOSSES, training.losses)
    # The default model and losses read nothing from `custom`, so editing it need not retrain them.
    reads_custom = config.plugins or training.losses or model.name != ModelConfig().name
    return PhaseSettings(
        training=training,
        phase=parse_settings(PhaseConfig, phase, f"{section}.phase{phase_number}"),
        noise=float(config.noise),
        seed=config.seed,
        custom=config.custom if reads_custom else {},
        new_model=model if phase_number == 1 else None,
        described_speakers=model.described_speakers and not config.is_fit,
    )


def _require_registered(registry: Registry[Any], names: Iterable[str]) -> None:
    for name in names:
        if name not in registry:
            raise make_unknown_name_error(registry.kind, name, registry)


def _configure_adaptation(
    settings: PhaseSettings, fit: FitConfig, base: VoiceFile
) -> PhaseSettings:
    """Adapt only the post-net, if `base` has one.

    That gives the same speaker similarity, while a loop that is adapted to a few minutes forgets
    the sounds that they lack.
    """
    training = TrainingConfig(
        batch=_FIT_BATCH_SIZE,
        optimizer="muon",
        emphasis=1.0,
        jitter=0.1,
        clarity=2.0,
        windows=base.model.aligned,
    )
    phase = replace(
        _FIT_PHASE,
        rate=fit.network_rate,
        steps=fit.network_steps,
        warmup=0.05,
        decay=0.9,
        minutes=_FIT_MINUTES,
    )
    prefix = "postnet." if base.model.postnet and not fit.whole_network else ""
    return replace(
        settings, training=training, phase=phase, trainable_prefix=prefix, keep_last=True
    )


def run_train_phase1(config: PipelineConfig, workspace: Workspace) -> None:
    """Train a new network, or new speaker embeddings, by `config` on the dataset in `workspace`."""
    with start_stage("train_phase1", "Starting phase 1"):
        settings = resolve_train_phase1_settings(config)
        base, voice_config = load_base_voice(config), VoiceConfig.read(workspace.dataset_directory)
        may_adapt = config.is_fit and config.fit.network_steps
        if base and may_adapt and compare_languages(base, voice_config) != "known":
            settings = replace(settings, trainable_prefix=("speakers.", "phones."))
        if settings.new_model:
            network = create_new_network(
                settings.new_model, voice_config, settings.custom, settings.seed
            )
        else:
            assert base is not None
            embeddings = None
            if not settings.described_speakers:
                embeddings = describe_new_speakers(base, workspace)
            network = create_extended_network(base, voice_config, embeddings)
        if not config.is_fit:
            _apply_descriptions(network, base, workspace, _should_describe(settings, workspace))
        with create_temporary_directory("network") as directory:
            save_network(directory / "initial.pt", network)
            _run_phase(1, settings, directory / "initial.pt", workspace)


def _should_describe(settings: PhaseSettings, workspace: Workspace) -> bool:
    """Return whether `settings` ask for descriptions, and the corpus has the audio for them."""
    corpus = StoredCorpus(workspace.corpus_directory)
    return settings.described_speakers and not corpus.has_precomputed_features


def _apply_descriptions(
    network: AcousticModel, base: VoiceFile | None, workspace: Workspace, is_enabled: bool
) -> None:
    """Replace the embeddings by descriptions if `is_enabled`."""
    network.model_config = replace(network.model_config, described_speakers=is_enabled)
    if is_enabled:
        speakers = VoiceConfig.read(workspace.dataset_directory).speakers
        table, width = network.speakers.weight.detach().numpy(), network.model_config.embedding
        for name, row in describe_speakers(workspace, load_speaker_encoder(base), width).items():
            table[speakers.index(name)] = row


def run_train_phase2(config: PipelineConfig, workspace: Workspace) -> None:
    """Continue by `config` from the network of phase 1 in `workspace`."""
    with start_stage("train_phase2", "Starting phase 2"):
        if settings := resolve_train_phase2_settings(config):
            base = load_base_voice(config) if config.is_fit else None
            voice_config = VoiceConfig.read(workspace.dataset_directory)
            if base and compare_languages(base, voice_config) == "new language":
                # Only the encoder and the loop can learn another language's sounds and rhythm.
                phase = replace(
                    settings.phase, rate=_NEW_LANGUAGE_RATE_FACTOR * settings.phase.rate
                )
                settings = replace(settings, phase=phase, trainable_prefix="")
            _run_phase(2, settings, workspace.get_network_path(1), workspace)
        else:
            _copy_phase1_outputs(workspace)


def _run_phase(
    number: int, settings: PhaseSettings, initial_model: Path, workspace: Workspace
) -> None:
    job = TrainingJob(
        phase_number=number,
        dataset_directory=workspace.dataset_directory,
        initial_model=initial_model,
        training=settings.training,
        phase=settings.phase,
        noise=settings.noise,
        seed=settings.seed,
        trainable_prefix=settings.trainable_prefix,
        frozen_prefixes=("speakers.",) * _should_describe(settings, workspace),
        keep_last=settings.keep_last,
        custom=settings.custom,
    )
    live_page = LiveTrainingPage(
        workspace.reports_directory / "live.html",
        workspace.dataset_directory,
        f"training phase {number}",
    )
    outputs = PhaseOutputs(
        network_path=workspace.get_network_path(number),
        report_directory=workspace.get_phase_report_directory(number),
        checkpoint_directory=workspace.cache_directory / "training",
        status_callback=live_page if workspace.is_project else None,
        metrics_directory=workspace.create_metrics_directory(f"phase{number}"),
    )
    train_phase(job, outputs)


def _copy_phase1_outputs(workspace: Workspace) -> None:
    shutil.copyfile(workspace.get_network_path(1), workspace.get_network_path(2))
    source, destination = map(workspace.get_phase_report_directory, (1, 2))
    destination.mkdir(exist_ok=True)
    workspace.create_metrics_directory("phase2")  # DVC requires each declared output
    shutil.copyfile(source / "loss.csv", destination / "loss.csv")
    summary = json.loads((source / "summary.json").read_bytes())["phase1"]
    (destination / "summary.json").write_text(json.dumps({"phase2": summary}))
