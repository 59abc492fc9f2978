"""What held-out sentences show about a fit, as a summary and as a page to listen to."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.manifests import read_rejects
from voiceloop.data.records import RejectedRecording
from voiceloop.dataset.examples import ExampleStore
from voiceloop.dataset.utterances import read_utterances, select_first_seconds
from voiceloop.evaluation.acoustic_metrics import compute_mcd
from voiceloop.evaluation.pages import encode_audio_url, render_page
from voiceloop.evaluation.sample_synthesis import synthesize_samples
from voiceloop.evaluation.samples import EvaluationSample
from voiceloop.features.registry import create_feature_extractor
from voiceloop.pipeline.workspace import Workspace
from voiceloop.speaker_encoder.likeness import compute_likeness, grade_likeness
from voiceloop.synthesis.registry import open_generator
from voiceloop.text.inventory import PhoneInventory
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.config import VoiceConfig

_PAGE_TEMPLATE = Path(__file__).with_name("verdict.html")
_MAX_SAMPLE_COUNT = 10
_MIN_COMPARISON_SAMPLE_COUNT = 3
_RECOMMENDED_MINUTES = 3
_MIN_SUFFICIENT_MINUTES = 2.5  # what rounds to the recommended length gets no advice
_REFERENCE_SECONDS = 60
_PROBE_MS = 3000
_PROBE_COEFFICIENT_COUNT = 25


@dataclass(frozen=True, kw_only=True)
class DistortionComparison:
    """The mean MCD from the held-out recordings, before fitting and after it."""

    nearest_speaker: str  # the base voice's speaker that gave `before_db`
    before_db: float
    after_db: float


@dataclass(frozen=True, kw_only=True)
class FitVerdict:
    """The evidence on a fit.

    Attributes:
        name: The new speaker.
        recorded_minutes: The length of the audio that the fit was given.
        minutes: The length of the clips that were usable, without their silent ends.
        samples: Sentences that were held out of training.
        rejects: The recordings that were left out.
        comparison: None if `samples` are too few to support one.
        likeness: The result of `compute_likeness`, or None for the same reason.
    """

    name: str
    recorded_minutes: float
    minutes: float
    samples: list[EvaluationSample]
    rejects: list[RejectedRecording]
    comparison: DistortionComparison | None
    likeness: float | None = None

    @property
    def summary(self) -> str:
        """The verdict in a few sentences."""
        sentences = [f"The voice was fitted to {self.minutes:.1f} minutes of speech."]
        if self.rejects:
            sentences.append(f"Recordings or parts left out: {len(self.rejects)}.")
        if self.comparison:
            sentences.append(
                f"On {len(self.samples)} held-out sentences, its distance from the recordings "
                f"(MCD) was {self.comparison.before_db:.2f} dB before fitting, by the nearest "
                f"speaker ({self.comparison.nearest_speaker}), and is "
                f"{self.comparison.after_db:.2f} dB now."
            )
        else:
            sentences.append("Too few sentences were held out to measure the result.")
        if self.likeness is not None:
            sentences.append(
                f"Its likeness to the recordings is {self.likeness:.2f} of 1, which has the grade "
                f"'{grade_likeness(self.likeness)}'."
            )
        if not all(sample.finished for sample in self.samples):
            sentences.append("It did not finish every sentence, so check the transcripts.")
        if max(self.recorded_minutes, self.minutes) < _MIN_SUFFICIENT_MINUTES:
            sentences.append(f"{_RECOMMENDED_MINUTES} minutes of recordings are recommended.")
        sentences.append(f"Only listening can tell how closely it sounds like {self.name}.")
        return " ".join(sentences)

    def render_page(self) -> str:
        """Render an HTML page that plays each sample beside its recording, which it embeds."""
        players = [
            {
                kind: encode_audio_url(sample.audio[kind], sample.sample_rate)
                for kind in ("voice", "recording")
            }
            for sample in self.samples
        ]
        return render_page(_PAGE_TEMPLATE, verdict=self, players=players)


def evaluate_fit(
    voice: VoiceFile, base: VoiceFile, workspace: Workspace, recorded_seconds: float
) -> FitVerdict:
    """Compare `voice` with `base` on the held-out sentences in `workspace`.

    `recorded_seconds` is the length of the audio that the fit was given.
    """
    dataset_directory, corpus = (
        workspace.dataset_directory,
        StoredCorpus(workspace.corpus_directory),
    )
    table = read_utterances(dataset_directory)
    # A fit keeps its last weights, so the validation split has not influenced it either.
    keys = table.index[table.split != "train"][:_MAX_SAMPLE_COUNT]
    samples = list(synthesize_samples(voice, dataset_directory, keys, corpus))
    comparison = likeness = None
    if len(samples) >= _MIN_COMPARISON_SAMPLE_COUNT:
        nearest_speaker = _find_nearest_speaker(base, dataset_directory)
        base_samples = synthesize_samples(base, dataset_directory, keys, corpus, nearest_speaker)
        comparison = DistortionComparison(
            nearest_speaker=nearest_speaker,
            before_db=_compute_mean_mcd(base_samples),
            after_db=_compute_mean_mcd(samples),
        )
        sample_rate = voice.config.features.sample_rate
        reference_keys = select_first_seconds(table.drop(keys), _REFERENCE_SECONDS).index
        likeness = compute_likeness(
            [sample.audio["voice"] for sample in samples],
            [corpus.read_samples(key, sample_rate) for key in reference_keys],
            sample_rate,
        )
    return FitVerdict(
        name=voice.inference.speaker,
        recorded_minutes=recorded_seconds / 60,
        minutes=float(table.seconds.sum()) / 60,
        samples=samples,
        rejects=read_rejects(dataset_directory / "rejects.parquet"),
        comparison=comparison,
        likeness=likeness,
    )


def _compute_mean_mcd(samples: Iterable[EvaluationSample]) -> float:
    return float(np.mean([compute_mcd(s.frames, s.recorded_frames)[0] for s in samples]))


def _find_nearest_speaker(base: VoiceFile, dataset_directory: Path) -> str:
    """Find the speaker of `base` whose mean spectrum best matches the start of a test sentence."""
    config, generator = base.config, open_generator(base)
    example = ExampleStore(dataset_directory / "test")[0]
    example = example.crop_window(0, _PROBE_MS // config.hop_ms, config.hop_ms)
    # The dataset may have phones that `base` lacks.
    inventory, tokens = PhoneInventory(config.phones), example.tokens.astype(np.int64)
    phones = VoiceConfig.read(dataset_directory).phones
    tokens[:, 0] = [inventory.get_phone_id(phones[phone_id]) for phone_id in tokens[:, 0]]
    extractor = create_feature_extractor(config.features)
    basis, distances = extractor.get_cepstral_basis(_PROBE_COEFFICIENT_COUNT)[:, 1:], []
    for speaker_weights in np.eye(len(config.speakers), dtype=np.float32):
        generation = generator.generate_frames(tokens, speaker_weights)
        frames = config.denormalize_frames(generation.frames)
        distances.append(np.linalg.norm((frames.mean(0) - example.frames.mean(0)) @ basis))
    return config.speakers[np.argmin(distances)]
