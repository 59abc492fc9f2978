"""Plots of attention, spectrograms, pitch and loss."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voiceloop.synthesis.speech import AttentionMap

if TYPE_CHECKING:
    from voiceloop.evaluation.samples import EvaluationSample

_COLORS = {"voice": "#c2410c", "recording": "#334155"}  # by audio kind


def save_attention_plot(attention_maps: Sequence[AttentionMap], path: Path) -> None:
    """Save a plot of `attention_maps` as the image `path`."""
    plot_attention(attention_maps).savefig(path)


def plot_attention(attention_maps: Sequence[AttentionMap], width_inches: float = 9) -> Figure:
    """Plot `attention_maps` one above the other, in a figure of `width_inches`."""
    heights = [1 + 0.11 * len(attention.phones) for attention in attention_maps]
    figure = Figure((width_inches, sum(heights)), layout="constrained")
    panels = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for panel, attention in zip(panels, attention_maps, strict=True):
        _draw_attention(panel, attention)
    return figure


def plot_sample(sample: EvaluationSample) -> Figure:
    """Plot the attention of `sample`, and the spectrograms and pitch of it and its recording.

    Every time axis is in seconds of audio, so it includes the speaker's pace.
    """
    # This needs the pipeline's libraries, and `synth --attention` runs without them.
    from voiceloop.evaluation.acoustic_metrics import estimate_f0

    sample_rate, hop_seconds = sample.sample_rate, sample.hop_ms / 1000
    figure = Figure((11, min(max(0.105 * len(sample.phones), 4.4), 12)), layout="constrained")
    panels = figure.subplot_mosaic([["attention", name] for name in (*_COLORS, "pitch")])
    attention = AttentionMap(
        weights=sample.attention,
        phones=list(sample.phones),
        seconds=len(sample.frames) * hop_seconds / sample.pace,
    )
    _draw_attention(panels["attention"], attention)
    time_range = 0, max(len(sample.audio[kind]) for kind in _COLORS) / sample_rate
    for kind, color in _COLORS.items():
        _draw_spectrogram(panels[kind], sample.audio[kind], sample_rate)
        panels[kind].set(ylabel=f"{kind}, kHz", xlim=time_range, xticklabels=[])
        f0 = estimate_f0(sample.audio[kind], sample_rate, sample.hop_ms)
        times = np.arange(len(f0)) * hop_seconds
        panels["pitch"].plot(times, np.where(f0 > 0, f0, np.nan), color, label=kind)
    panels["pitch"].set(xlabel="seconds", ylabel="pitch, Hz", xlim=time_range)
    panels["pitch"].legend(fontsize=8, ncols=2, frameon=False)
    return figure


def plot_loss_curves(curves: Mapping[str, np.ndarray]) -> Figure:
    """Plot `curves`, by title. Each has rows of step, training loss and validation loss."""
    figure = Figure((11, 2.4), layout="constrained")
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for panel, (title, rows) in zip(panels, curves.items(), strict=True):
        for column, label in enumerate(("training", "validation"), 1):
            panel.plot(rows[:, 0], rows[:, column], ".-", label=label)
        panel.set(title=title, xlabel="step", ylabel="loss per frame")
        panel.legend(frameon=False)
    return figure


def plot_training_progress(
    training_losses: Sequence[tuple[int, float]],
    validation_losses: Sequence[tuple[int, float]],
    total_steps: int,
) -> Figure:
    """Plot a running phase of `total_steps`.

    `training_losses` and `validation_losses` are pairs of a step and a loss.
    """
    figure = Figure((5.5, 4), layout="constrained")
    panel = figure.subplots()
    for label, points in ("training", training_losses), ("validation", validation_losses):
        panel.plot(*np.reshape(points, (-1, 2)).T, ".-", label=label)
    panel.set(xlabel=f"step, of {total_steps}", ylabel="loss per frame")
    panel.legend(frameon=False)
    return figure


def _draw_spectrogram(panel: Axes, samples: np.ndarray, sample_rate: int) -> None:
    padded = np.pad(samples, (0, sample_rate // 30)) + 1e-9
    with np.errstate(divide="ignore"):
        panel.specgram(
            padded,
            NFFT=sample_rate // 40,
            Fs=sample_rate / 1000,
            noverlap=sample_rate // 50,
            cmap="magma",
            vmin=-85,
            vmax=-10,
            xextent=(0, len(padded) / sample_rate),
        )


def _draw_attention(panel: Axes, attention: AttentionMap) -> None:
    phone_count = len(attention.phones)
    panel.imshow(
        attention.weights.T,
        "Blues",
        aspect="auto",
        origin="lower",
        extent=(0, attention.seconds, -0.5, phone_count - 0.5),
        interpolation="nearest",
    )
    panel.set_yticks(range(phone_count), attention.phones, fontsize=7)
    panel.tick_params(axis="y", length=0)
    panel.set(xlabel="seconds", ylabel="attention")
