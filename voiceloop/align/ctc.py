"""The CTC aligner: a network that classifies each frame's phone."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from voiceloop.align.config import AlignerConfig
from voiceloop.align.search import PathSearch, find_phone_spans
from voiceloop.text.inventory import PAUSE, PhoneInventory
from voiceloop.text.words import PronouncedWord

if TYPE_CHECKING:
    from voiceloop.features.spectral import SpectralFeatures

SAMPLE_RATE = 16_000
HOP_MS = 10
MEL_BAND_COUNT = 40
_MIN_LABEL_FRAMES = 3  # shorter runs are mostly transitions between two phones
_BLANK_PENALTY = 3.0  # without it a phone would be one spike, which says little of its boundaries


@dataclass(frozen=True, kw_only=True)
class PhoneAlignment:
    """The alignment of one utterance."""

    times: np.ndarray  # [phones, 2]: starts and ends, in seconds
    scores: np.ndarray  # [frames, phones]: log-probabilities of the utterance's own phones
    class_scores: np.ndarray  # [frames, inventory]: log-probabilities of every phone
    hidden_states: np.ndarray  # [frames, width]: the input of the network's output layer
    loss: float  # the CTC loss per phone, which is high for a wrong transcript


@cache
def _get_mel_extractor() -> SpectralFeatures:
    # The training benchmark imports this module where only PyTorch and NumPy may be installed.
    from voiceloop.features.spectral import SpectralFeatures
    from voiceloop.voicefile.config import FeatureConfig

    settings = {"bands": MEL_BAND_COUNT, "window_ms": 25, "floor_db": -120}
    return SpectralFeatures(FeatureConfig.from_sample_rate("mel", SAMPLE_RATE, HOP_MS, **settings))


def compute_mel_frames(samples: np.ndarray) -> np.ndarray:
    """Compute mel frames of int16 `samples`, normalized by the clip's own mean and variance."""
    frames = _get_mel_extractor().extract_frames(samples)
    return (frames - frames.mean(0)) / max(frames.std(), 1e-6)


class CtcAligner(nn.Module):
    """A frame classifier. The names of its layers and of `prior` are stored in aligner.pt.

    Args:
        config: The network's sizes.
        phones: The classes, of which the first is the pause. The blank is added as the last.
    """

    prior: Tensor

    def __init__(self, config: AlignerConfig, phones: Sequence[str]) -> None:
        super().__init__()
        self.config, self.inventory = config, PhoneInventory(phones)
        width, class_count = config.width, len(phones) + 1
        self.blocks = nn.Sequential()
        for input_width in [MEL_BAND_COUNT] + [width] * (config.blocks - 1):
            convolution = nn.Conv1d(input_width, width, 3, padding=1)
            layers = convolution, nn.ReLU(), nn.BatchNorm1d(width), nn.Dropout(config.dropout)
            self.blocks.extend(layers)
        self.memory = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.output = nn.Linear(width, class_count)
        self.sounds = nn.Linear(class_count, MEL_BAND_COUNT)  # reconstructs frames, in training
        self.register_buffer("prior", torch.full((class_count,), 1 / class_count))

    def forward(self, frames: Tensor, use_lstm: bool = True) -> Tensor:
        """Compute log-probabilities [batch, time, classes] of `frames` [batch, time, bands]."""
        return self.output(self._encode_frames(frames, use_lstm)).log_softmax(-1)

    def _encode_frames(self, frames: Tensor, use_lstm: bool = True) -> Tensor:
        hidden = self.blocks(frames.transpose(1, 2)).transpose(1, 2)
        return hidden + self.memory(hidden)[0] if use_lstm else hidden

    def divide_by_prior(self, log_probabilities: Tensor) -> Tensor:
        """Scale `log_probabilities`, or frequent classes would absorb their neighbours' frames."""
        penalties = self.prior.log()
        penalties[-1] += _BLANK_PENALTY
        return log_probabilities - penalties

    def encode_targets(self, words: Sequence[PronouncedWord]) -> list[int]:
        """Return the phone ids of `words`, with a pause at the start and after punctuation."""
        phones = [PAUSE]
        for word in words:
            phones += word.unstressed_phones + [PAUSE] * bool(word.punctuation)
        return list(map(self.inventory.get_phone_id, phones))

    def compute_ctc_loss(
        self, log_probabilities: Tensor, lengths: list[int], targets: list[list[int]]
    ) -> Tensor:
        """Sum over a batch the CTC loss of `log_probabilities` of `lengths`, given `targets`."""
        phone_ids = [phone_id for target in targets for phone_id in target]
        return functional.ctc_loss(
            log_probabilities.transpose(0, 1),
            torch.tensor(phone_ids, device=log_probabilities.device),
            tuple(lengths),  # type: ignore[arg-type]
            tuple(map(len, targets)),  # type: ignore[arg-type]
            blank=len(self.prior) - 1,
            reduction="sum",
            zero_infinity=self.training,
        )

    @torch.no_grad()
    def encode_samples(self, samples: np.ndarray) -> Tensor:
        """Compute the hidden states [1, time, width] of int16 `samples`."""
        return self.eval()._encode_frames(torch.from_numpy(compute_mel_frames(samples))[None])

    @torch.no_grad()
    def _score_states(self, hidden_states: Tensor) -> Tensor:
        return self.divide_by_prior(self.output(hidden_states)).log_softmax(-1)

    def align_phones(
        self, samples: np.ndarray, words: Sequence[PronouncedWord], search: PathSearch
    ) -> PhoneAlignment | None:
        """Align `words` to int16 `samples` by `search`. With too few frames, return None."""
        phone_ids = [
            self.inventory.get_phone_id(phone) for word in words for phone in word.unstressed_phones
        ]
        scores = self._score_states(hidden_states := self.encode_samples(samples))
        if (frame_count := scores.shape[1]) < len(phone_ids):
            return None
        loss = self.compute_ctc_loss(scores, [frame_count], [self.encode_targets(words)]).item()
        non_blank_scores = scores[0, :, :-1].log_softmax(-1).numpy()
        phone_scores, pause_scores = non_blank_scores[:, phone_ids], non_blank_scores[:, 0]
        word_ends = np.cumsum([len(word.phones) for word in words]) - 1
        spans = find_phone_spans(phone_scores, pause_scores, word_ends, search)
        return PhoneAlignment(
            times=spans * HOP_MS / 1000,
            scores=phone_scores,
            class_scores=non_blank_scores,
            hidden_states=hidden_states[0].numpy(),
            loss=loss / len(phone_ids),
        )

    def recognize_phones(self, samples: np.ndarray) -> list[str]:
        """Return the phones of int16 `samples` that have no transcript, with `_` for a pause."""
        scores = self._score_states(self.encode_samples(samples))
        smoothed = functional.avg_pool1d(scores[0, :, :-1].T, 3, 1, 1)
        runs = groupby(smoothed.argmax(0).tolist())
        phone_ids = (phone_id for phone_id, run in runs if len(list(run)) >= _MIN_LABEL_FRAMES)
        return [self.inventory.phones[phone_id] for phone_id, _ in groupby(phone_ids)]

    def to_bytes(self) -> bytes:
        """Serialize the config, phones and weights, as aligner.pt holds them."""
        weights = {name: value.cpu() for name, value in self.state_dict().items()}
        torch.save([asdict(self.config), self.inventory.phones, weights], buffer := io.BytesIO())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> CtcAligner:
        """Load the `data` that `to_bytes` gave."""
        config_values, phones, weights = torch.load(io.BytesIO(data), weights_only=True)
        aligner = cls(AlignerConfig(**config_values), phones)
        aligner.load_state_dict(weights)
        return aligner
