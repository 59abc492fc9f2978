"""Training a vocoder for a trained acoustic model."""

from collections.abc import Iterator
from pathlib import Path

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.export.config import VocodeConfig
from voiceloop.export.notices import add_notice
from voiceloop.export.onnx_export import export_network
from voiceloop.export.vocoder_clips import generate_vocoder_clips, resample_clips
from voiceloop.model.checkpoint import load_network
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.temporary_directories import create_temporary_directory
from voiceloop.training.config import VocoderTrainingConfig
from voiceloop.training.vocoder import NamedWeights, VocoderJob, train_vocoder
from voiceloop.training.vocoder_batches import VocoderClip, write_clips
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.config import VoiceConfig

_SECONDS_PER_STEP = 2  # of recordings; a step's batch holds about four times as much
_MIN_SECONDS, _MAX_SECONDS = 900, 4 * 3600
_VARIANCE_FACTOR = 1.1  # fixed, so that changing `vocode.variance` retrains nothing


def get_vocoder_weights(voice: VoiceFile) -> NamedWeights:
    """Return the weights of the learned vocoder and its discriminators, if `voice` has them."""
    return {
        f"{module_name}.{name}": array
        for module_name in ("vocoder", "critics")
        for name, array in voice.get_module_weights(module_name).items()
    }


def generate_network_clips(
    network_path: Path,
    dataset_directory: Path,
    corpus: StoredCorpus,
    base: VoiceFile | None,
    seconds: float = _MAX_SECONDS,
) -> Iterator[VocoderClip]:
    """Yield up to `seconds` of `corpus`, with the frames that the model at `network_path` gives."""
    config = VoiceConfig.read(dataset_directory)
    inference = VocodeConfig().build_inference_config(config)
    voice = export_network(load_network(network_path), config, inference, base)
    seconds = min(seconds, _MAX_SECONDS)
    return generate_vocoder_clips(voice, dataset_directory, corpus, seconds, _VARIANCE_FACTOR)


def train_vocoder_for_network(
    network_path: Path,
    dataset_directory: Path,
    corpus: StoredCorpus,
    settings: VocoderTrainingConfig,
    base: VoiceFile | None,
    seed: int,
    checkpoint_directory: Path,
    metrics_directory: Path | None = None,
) -> NamedWeights:
    """Return a vocoder's weights for `package_voice`, with the notice of the voice they came from.

    Args:
        network_path: The acoustic model whose frames the vocoder learns to render.
        dataset_directory: The dataset that the model was trained on.
        corpus: The dataset's recordings.
        settings: The schedule, and where to start if `base` has no learned vocoder.
        base: The voice that the model was fitted from, if any.
        seed: Seeds the initial weights and the batches.
        checkpoint_directory: Where a killed run resumes from.
        metrics_directory: Where the loss terms are logged, if anywhere.
    """
    source_voice = base if base and get_vocoder_weights(base) else None
    if not source_voice and settings.start == "bundled":
        source_voice = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    weights = get_vocoder_weights(source_voice) if source_voice else {}
    if settings.steps and not corpus.has_precomputed_features:
        if source_voice and not source_voice.get_module_weights("critics"):  # an exported voice
            weights = get_vocoder_weights(VoiceFile.read(BUNDLED_VOICE_DIRECTORY)) | weights
        features = VoiceConfig.read(dataset_directory).features
        seconds = max(_SECONDS_PER_STEP * settings.steps, _MIN_SECONDS)
        clips = generate_network_clips(network_path, dataset_directory, corpus, base, seconds)
        with create_temporary_directory("vocoder") as clip_directory:
            write_clips(clip_directory, resample_clips(clips, features.hop_ms))
            job = VocoderJob(
                clip_directory=clip_directory,
                features=features,
                initial_weights=weights,
                config=settings,
                seed=seed,
            )
            weights = train_vocoder(job, checkpoint_directory, metrics_directory)
    elif not weights:
        raise VoiceLoopError(
            "a new vocoder needs steps above 0 and a corpus with audio: set the recipe's "
            "vocoder.start to bundled"
        )
    return add_notice(weights, source_voice.notice if source_voice else "")
