"""A page to leave open during training, with the loss so far and a sample every few minutes."""

import copy
import logging
import math
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from voiceloop.evaluation.pages import encode_audio_url, encode_figure_url, render_page
from voiceloop.runtime.files import write_atomically
from voiceloop.training.phase import TrainingStatus

SHAPES_RESULTS = False  # it works on a copy of the network

logger = logging.getLogger(__name__)

_PLOT_INTERVAL_SECONDS = 60
_SAMPLE_INTERVAL_SECONDS = 180
_MAX_SAMPLE_TIME_FRACTION = 0.03  # of training time; slow samples come less often
_MAX_SAMPLE_COUNT = 12
_MAX_DURATION_RATIO = 3  # to the recording's, at which a sample's audio is truncated


@dataclass(frozen=True, kw_only=True)
class _TrainingSample:
    step: int
    text: str
    is_finished: bool
    audio_url: str
    image_url: str


class LiveTrainingPage:
    """A phase's status callback. A short phase ends before anything is plotted or synthesized.

    Args:
        path: The page to write.
        dataset_directory: The dataset whose validation sentence is synthesized.
        title: The name of the phase.
    """

    def __init__(self, path: Path, dataset_directory: Path, title: str) -> None:
        self._path, self._dataset_directory, self._title = path, dataset_directory, title
        self._samples: deque[_TrainingSample] = deque(maxlen=_MAX_SAMPLE_COUNT)
        self._loss_image_url = ""
        self._start_time: float | None = None
        self._start_step = 0
        self._next_plot_time = self._next_sample_time = 0.0

    def __call__(self, status: TrainingStatus) -> None:
        try:
            self._update_page(status)
        except Exception as error:  # a failed plot must not end hours of training
            logger.warning("%s was not updated: %r", self._path, error)

    def _update_page(self, status: TrainingStatus) -> None:
        now, has_ended = time.monotonic(), status.step_count == status.total_steps
        if self._start_time is None:
            self._start_time, self._start_step = now, status.step_count
            self._next_plot_time = now + _PLOT_INTERVAL_SECONDS
            self._next_sample_time = now + _SAMPLE_INTERVAL_SECONDS
            self._write_page(status)
            logger.info("Open %s to watch.", self._path.resolve())
            return
        seconds_per_step = (now - self._start_time) / (status.step_count - self._start_step)
        remaining_seconds = seconds_per_step * (status.total_steps - status.step_count)
        should_sample = (
            now >= self._next_sample_time and remaining_seconds > _SAMPLE_INTERVAL_SECONDS / 2
        )
        if should_sample:
            self._next_sample_time = now + _SAMPLE_INTERVAL_SECONDS
            self._samples.appendleft(_synthesize_sample(status, self._dataset_directory))
            if len(self._samples) > 1:  # the first also traces the network, which is slow
                min_interval = (time.monotonic() - now) / _MAX_SAMPLE_TIME_FRACTION
                self._next_sample_time = max(self._next_sample_time, now + min_interval)
        should_plot = (
            should_sample or now >= self._next_plot_time or (has_ended and self._loss_image_url)
        )
        if should_plot:
            self._next_plot_time = now + _PLOT_INTERVAL_SECONDS
            self._loss_image_url = _render_loss_plot(status)
        if should_plot or has_ended:
            self._write_page(status, math.ceil(remaining_seconds / 60))

    def _write_page(self, status: TrainingStatus, remaining_minutes: int = 0) -> None:
        page = render_page(
            Path(__file__).with_name("live.html"),
            title=self._title,
            step=status.step_count,
            total_steps=status.total_steps,
            remaining_minutes=remaining_minutes,
            update_time=time.strftime("%H:%M"),
            loss_image_url=self._loss_image_url,
            samples=self._samples,
        )
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(self._path) as temporary_path:
            temporary_path.write_text(page, encoding="utf-8")


def _render_loss_plot(status: TrainingStatus) -> str:
    from voiceloop.evaluation.plots import plot_training_progress

    validation_losses = [(step, loss) for step, _, loss in status.validation_curve]
    figure = plot_training_progress(status.training_losses, validation_losses, status.total_steps)
    return encode_figure_url(figure)


def _synthesize_sample(status: TrainingStatus, dataset_directory: Path) -> _TrainingSample:
    """Synthesize one fixed, short validation sentence, with the vocoder that needs no training."""
    from voiceloop.dataset.utterances import read_utterances
    from voiceloop.evaluation.plots import plot_attention
    from voiceloop.export.config import VocodeConfig
    from voiceloop.export.onnx_export import export_network
    from voiceloop.synthesis.synthesizer import UtteranceSynthesizer
    from voiceloop.text.words import deserialize_words
    from voiceloop.voicefile.config import VoiceConfig

    table = read_utterances(dataset_directory)
    table = table[table.split == "validation"].sort_values("seconds", kind="stable")
    row, config = table.iloc[len(table) // 4], VoiceConfig.read(dataset_directory)
    network = copy.deepcopy(status.network).cpu()
    voice_file = export_network(network, config, VocodeConfig().build_inference_config(config))
    synthesizer = UtteranceSynthesizer(voice_file)
    speaker_weights = synthesizer.get_one_hot_speaker_weights(row.speaker)
    output = synthesizer.run_acoustic_model(deserialize_words(row.words), speaker_weights)
    max_frame_count = round(_MAX_DURATION_RATIO * 1000 * row.seconds / config.hop_ms)
    audio = synthesizer.vocode_frames(synthesizer.enhance_frames(output)[:max_frame_count])
    return _TrainingSample(
        step=status.step_count,
        text=row.text,
        is_finished=output.generation.is_finished,
        audio_url=encode_audio_url(audio, synthesizer.sample_rate),
        image_url=encode_figure_url(plot_attention([synthesizer.get_attention_map(output)], 5.5)),
    )
