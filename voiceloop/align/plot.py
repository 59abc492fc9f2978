"""A plot of the CTC aligner's scores, with the path through them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from voiceloop.align.ctc import HOP_MS, PhoneAlignment

SHAPES_RESULTS = False  # a change of appearance is not worth training an aligner again


def save_alignment_plot(
    utterances: Sequence[tuple[str, list[str], PhoneAlignment]], path: Path
) -> None:
    """Plot `utterances`, each a title, its phones and their alignment, as the image `path`."""
    heights = [1 + 0.11 * len(phones) for _, phones, _ in utterances]
    figure = Figure((10, sum(heights)), layout="constrained")
    panels = figure.subplots(len(utterances), squeeze=False, height_ratios=heights)[:, 0]
    for panel, (title, phones, alignment) in zip(panels, utterances, strict=True):
        extent = 0, len(alignment.scores) * HOP_MS / 1000, -0.5, len(phones) - 0.5
        image = np.exp(alignment.scores.T)
        panel.imshow(
            image, "Blues", aspect="auto", origin="lower", extent=extent, interpolation="none"
        )
        panel.plot(alignment.times.ravel(), np.arange(len(phones)).repeat(2), "#c2410c", lw=1)
        panel.set_yticks(range(len(phones)), phones, fontsize=7)
        panel.set_title(f"{title}: loss {alignment.loss:.2f}", fontsize=9, parse_math=False)
        panel.set_xlabel("seconds")
    figure.savefig(path)
