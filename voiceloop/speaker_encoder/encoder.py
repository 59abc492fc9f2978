"""Speaker vectors, as a linear projection of a background model's statistics.

Each mixture component stands for a kind of sound, and the supervector holds how the speaker's
frames of that sound differ from everyone's. The projection keeps the directions in which speakers
differ more than their segments, rooms and microphones do.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from voiceloop.speaker_encoder.frontend import (
    FEATURE_COUNT,
    FRAME_RATE,
    SpeechFeatures,
    compute_band_powers,
    compute_speech_features,
)
from voiceloop.speaker_encoder.mixture import GaussianMixture
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.errors import make_corrupt_voice_error

MODULE_NAME = "speaker_encoder"  # the prefix of its weights in a voice
SEGMENT_FRAMES = 3 * FRAME_RATE  # the length on which it is trained

_RELEVANCE_FRAMES = 2.0  # a component with this many frames gets half of their mean


@dataclass(frozen=True, kw_only=True)
class SpeakerEncoder:
    """A `background` model, and an affine map from its supervectors to speaker vectors."""

    background: GaussianMixture
    projection: np.ndarray  # [supervector width, vector width]
    offset: np.ndarray  # [vector width]

    def encode_speech(self, samples: np.ndarray, sample_rate: int) -> np.ndarray:
        """Return the unit vector of mono `samples` at `sample_rate`, which may have any scale."""
        return self.encode_band_powers([compute_band_powers(samples, sample_rate)])

    def encode_band_powers(self, clips: Iterable[np.ndarray]) -> np.ndarray:
        """Return one unit vector for all of `clips`, each from `compute_band_powers`."""
        segments = [segment for powers in clips for segment in split_segments(powers)]
        features = list(map(compute_speech_features, segments))
        supervectors = [compute_supervector(self.background, each) for each in features]
        frame_counts = [len(each.frames) for each in features]
        mean = np.average(supervectors, 0, frame_counts).astype(np.float32)
        return normalize_vectors(mean @ self.projection + self.offset)

    def get_weights(self) -> dict[str, np.ndarray]:
        """Return the arrays that store this encoder in a voice, by name."""
        arrays = {
            "priors": self.background.priors,
            "means": self.background.means,
            "variances": self.background.variances,
            "projection": self.projection.astype(np.float16),
            "offset": self.offset,
        }
        return {f"{MODULE_NAME}.{name}": array for name, array in arrays.items()}


def load_speaker_encoder(voice_file: VoiceFile | None = None) -> SpeakerEncoder:
    """Return the encoder of `voice_file`, or the bundled voice's if it is None or has none."""
    weights = voice_file.get_module_weights(MODULE_NAME) if voice_file else {}
    if voice_file is None or not weights:
        return _load_bundled_encoder()
    component_count, width = (np.size(weights.get(name, ())) for name in ("priors", "offset"))
    shapes = {
        "priors": (component_count,),
        "means": (component_count, FEATURE_COUNT),
        "variances": (component_count, FEATURE_COUNT),
        "projection": ((component_count + 1) * FEATURE_COUNT, width),
        "offset": (width,),
    }
    for name, shape in shapes.items():
        array = weights.get(name, np.empty(0))
        must_be_positive = name in ("priors", "variances")
        if array.shape != shape or not array.size or (must_be_positive and array.min() <= 0):
            raise make_corrupt_voice_error(voice_file.source, f"{MODULE_NAME}.{name} is invalid")
    priors, means, variances, projection, offset = (weights[n].astype(np.float32) for n in shapes)
    background = GaussianMixture(priors=priors, means=means, variances=variances)
    return SpeakerEncoder(background=background, projection=projection, offset=offset)


@cache
def _load_bundled_encoder() -> SpeakerEncoder:
    voice_file = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    assert voice_file.get_module_weights(MODULE_NAME), "the bundled voice has no speaker encoder"
    return load_speaker_encoder(voice_file)


def split_segments(band_powers: np.ndarray) -> list[np.ndarray]:
    """Split `band_powers` into equal segments of about `SEGMENT_FRAMES`."""
    return np.array_split(band_powers, max(round(len(band_powers) / SEGMENT_FRAMES), 1))


def compute_supervector(background: GaussianMixture, features: SpeechFeatures) -> np.ndarray:
    """Return the offsets of `features` from each mean of `background`, and then their own mean."""
    counts, sums = background.compute_statistics(features.frames)
    offsets = sums * (np.sqrt(background.priors) / (counts + _RELEVANCE_FRAMES))[:, None]
    return np.concatenate([offsets.ravel(), features.mean])


def normalize_vectors(vectors: np.ndarray) -> np.ndarray:
    """Scale `vectors` [..., width] to unit length."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
