"""The learned vocoder's losses: spectral distance, and discriminators of spectrograms."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from voiceloop.vocoders.source_filter import BAND_FREQUENCIES_HZ

_HARMONIC_BINS = 192  # up to 6 kHz
_SHORT_WINDOW_BINS = 48  # at the highest sample rate
_NEGATIVE_SLOPE = 0.2


class MultiResolutionSpectrogram:
    """Log amplitudes [batch, time, bins] of `samples`. Bins are as wide at every `sample_rate`."""

    def __init__(self, samples: Tensor, sample_rate: int) -> None:
        def compute_power(samples: Tensor, window_ms: int) -> Tensor:
            size = window_ms * sample_rate // 1000
            windows = samples.unfold(1, size, size // 4) * _get_hann_window(size, samples.device)
            return _PowerSpectrum.apply(windows)[..., :-1]

        def compute_band_levels(power: Tensor, band_stride: int) -> Tensor:
            filter_bank = _get_filter_bank(power.shape[-1], sample_rate, band_stride, power.device)
            return _compute_log_amplitude(power @ filter_bank)

        long_window_power, half_size = compute_power(samples, 32), len(samples) // 2
        self.bands = compute_band_levels(long_window_power, 1)
        self.broad_bands = compute_band_levels(compute_power(samples, 12), 3)
        self.harmonics = _compute_log_amplitude(long_window_power[..., :_HARMONIC_BINS])
        # The patch discriminators are the slowest part, so each gets half of a batch.
        self.harmonic_patches = self.harmonics[half_size:]
        excerpts = samples[: half_size or 1, : sample_rate // 5]
        self.transients = _compute_log_amplitude(compute_power(excerpts, 4))  # pulses and bursts

    def compute_distances(self, other: MultiResolutionSpectrogram) -> Tensor:
        """Compute the weighted mean absolute difference from `other`: [batch]."""
        # Harmonics have little weight, or the least error would come from hiding them in noise.
        comparisons = [
            (1.0, self.bands, other.bands),
            (1.0, self.broad_bands, other.broad_bands),
            (0.1, self.harmonics, other.harmonics),
        ]
        distances = [weight * (a - b).abs().mean((1, 2)) for weight, a, b in comparisons]
        return torch.stack(distances).sum(0)


def _compute_log_amplitude(power: Tensor) -> Tensor:
    return torch.log(power + 3e-11) / 2


class _PowerSpectrum(torch.autograd.Function):
    """The power spectrum. Autograd's backward pass would use a complex FFT of twice the size."""

    @staticmethod
    def forward(ctx: Any, windows: Tensor) -> Tensor:
        ctx.spectra = torch.view_as_real(torch.fft.rfft(windows, norm="forward"))
        return ctx.spectra[..., 0].square() + ctx.spectra[..., 1].square()

    @staticmethod
    def backward(ctx: Any, output_gradient: Tensor) -> Tensor:
        spectra = ctx.spectra * output_gradient.unsqueeze(-1)
        for edge_bin in 0, -1:  # the inverse transform counts each of the other bins twice
            spectra[..., edge_bin, :].mul_(2)
        return torch.fft.irfft(torch.view_as_complex(spectra))


@cache
def _get_hann_window(size: int, device: torch.device) -> Tensor:
    return torch.hann_window(size).to(device)


@cache
def _get_filter_bank(
    bin_count: int, sample_rate: int, band_stride: int, device: torch.device
) -> Tensor:
    """Build triangular filters that average around each band. Those above Nyquist are zero."""
    frequencies = np.arange(bin_count) * sample_rate / 2 / bin_count
    centers = BAND_FREQUENCIES_HZ[::band_stride]
    filters = np.stack([np.interp(frequencies, centers, row) for row in np.eye(len(centers))], 1)
    return torch.tensor(filters / np.maximum(filters.sum(0), 1e-6), dtype=torch.float32).to(device)


class _PatchDiscriminator(nn.Module):
    """Scores patches of a spectrogram, given an embedding of their frequency."""

    def __init__(self, bin_count: int, stride: tuple[int, int]) -> None:
        super().__init__()
        width, kernel_size = 32, (2 + stride[0], 2 * stride[1])
        self.first = nn.Conv2d(1, width, kernel_size, stride)
        self.places = nn.Parameter(torch.zeros(width, 1, bin_count // stride[1]))  # the embedding
        self.rest = nn.Sequential(
            *(nn.LeakyReLU(_NEGATIVE_SLOPE), nn.Conv2d(width, width, 3, 2, 1)),
            *(nn.LeakyReLU(_NEGATIVE_SLOPE), nn.Conv2d(width, width, 3, (1, 2), 1)),
            *(nn.LeakyReLU(_NEGATIVE_SLOPE), nn.Conv2d(width, 1, 3, padding=1)),
        )

    def forward(self, levels: Tensor) -> Tensor:
        hidden = self.first(levels.unsqueeze(1).contiguous(memory_format=torch.channels_last))
        return self.rest(hidden + self.places[..., : hidden.shape[-1]].to(hidden.dtype))


class _EnvelopeDiscriminator(nn.Module):
    """Scores whole spectra and their movement, in which generated frames are too smooth."""

    def __init__(self) -> None:
        super().__init__()
        width = 160
        self.layers = nn.ModuleList(
            [
                nn.Conv1d(len(BAND_FREQUENCIES_HZ), width, 3),
                nn.Conv1d(width, width, 3, 2),
                nn.Conv1d(width, width, 3),
            ]
        )
        self.output = nn.Conv1d(width, 1, 3)

    def forward(self, levels: Tensor) -> Tensor:
        hidden = levels.transpose(1, 2)
        for layer in self.layers:
            hidden = functional.leaky_relu(layer(hidden), _NEGATIVE_SLOPE)
        return self.output(hidden)


class SpectrogramDiscriminators(nn.Module):
    """The three discriminators. A voice stores their weights under these attributes' names."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = _PatchDiscriminator(_HARMONIC_BINS, (1, 4))
        self.quick = _PatchDiscriminator(_SHORT_WINDOW_BINS, (2, 2))
        self.bands = _EnvelopeDiscriminator()

    def forward(self, spectrogram: MultiResolutionSpectrogram) -> list[Tensor]:
        """Compute each one's scores: near 1 for recorded audio, and near 0 for synthesized."""
        inputs = spectrogram.harmonic_patches, spectrogram.transients, spectrogram.bands
        return [
            discriminator((levels + 8.5) / 2).float()
            for discriminator, levels in zip(self.children(), inputs, strict=True)
        ]
