"""A loss for intelligibility.

Squared error is least for the average of all the ways to say a phone, which is a blurred one. A
small classifier learns the phones of recorded frames, and generated frames are rewarded when it
classifies them correctly. It is used in training only.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from voiceloop.features.registry import create_feature_extractor
from voiceloop.model.layers import MLP
from voiceloop.training.losses.base import LossContext, LossInputs, LossTerm
from voiceloop.voicefile.config import VoiceConfig

_COEFFICIENT_COUNT = 25
_WINDOW_OFFSETS = range(0, 9, 2)  # in frames
_HIDDEN_WIDTH = 192
_NOISE_DEVIATION = 0.5  # on recorded frames, so that no slight cue can satisfy the classifier


class PhoneClassifier(nn.Module):
    """Classifies the phone of each frame from a window of cepstra."""

    basis: Tensor

    def __init__(self, voice_config: VoiceConfig) -> None:
        super().__init__()
        extractor = create_feature_extractor(voice_config.features)
        basis = extractor.get_cepstral_basis(_COEFFICIENT_COUNT)
        self.register_buffer("basis", torch.from_numpy(basis))
        input_width = len(_WINDOW_OFFSETS) * _COEFFICIENT_COUNT
        self.layers = MLP(input_width, _HIDDEN_WIDTH, len(voice_config.phones))

    def forward(self, cepstra: Tensor, phone_ids: Tensor) -> Tensor:
        """Compute each frame's cross-entropy for `phone_ids` [batch, time], given `cepstra`."""
        padding, frame_count = _WINDOW_OFFSETS[-1] // 2, cepstra.shape[1]
        padded = functional.pad(cepstra, (0, 0, padding, padding))
        taps = [padded[:, offset : offset + frame_count] for offset in _WINDOW_OFFSETS]
        logits = self.layers(torch.cat(taps, -1)).float().flatten(0, 1)
        losses = functional.cross_entropy(logits, phone_ids.flatten(), reduction="none")
        return losses.view_as(phone_ids)

    def compute_losses(
        self, recorded_frames: Tensor, generated_frames: Tensor, phone_ids: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return a loss that trains only the classifier, and one that trains only the model."""
        recorded, generated = recorded_frames @ self.basis, generated_frames @ self.basis
        frozen = {name: parameter.detach() for name, parameter in self.named_parameters()}
        return (
            self(recorded + _NOISE_DEVIATION * torch.randn_like(recorded), phone_ids),
            torch.func.functional_call(self, frozen, (generated, phone_ids)),
        )


class ClarityLoss(LossTerm):
    """The classifier's own loss, plus its weighted loss on the generated frames."""

    def __init__(self, weight: float, context: LossContext) -> None:
        super().__init__(weight, context)
        self.classifier = PhoneClassifier(context.voice_config)

    def forward(self, inputs: LossInputs) -> Tensor:
        chunk = inputs.chunk
        classifier_loss, generator_loss = self.classifier.compute_losses(
            chunk.frames, inputs.frames, chunk.phone_ids
        )
        return ((classifier_loss + self.weight * generator_loss) * chunk.frame_mask).sum()
