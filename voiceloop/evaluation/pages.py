"""Rendering web pages that embed their audio and images."""

import base64
import io
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import numpy as np
import soundfile

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render_page(template_path: Path, **values: object) -> str:
    """Render the Jinja template at `template_path` with `values`, which are HTML-escaped."""
    loader = jinja2.FileSystemLoader(template_path.parent)
    environment = jinja2.Environment(loader=loader, autoescape=True)
    return environment.get_template(template_path.name).render(values)


def encode_audio_url(samples: np.ndarray, sample_rate: int) -> str:
    """Encode `samples` at `sample_rate` as a FLAC data URL."""
    soundfile.write(buffer := io.BytesIO(), samples, sample_rate, format="FLAC")
    return _encode_data_url("audio/flac", buffer)


def encode_figure_url(figure: Figure) -> str:
    """Encode `figure` as a WebP data URL."""
    figure.savefig(buffer := io.BytesIO(), format="webp", dpi=110)
    return _encode_data_url("image/webp", buffer)


def _encode_data_url(media_type: str, buffer: io.BytesIO) -> str:
    return f"data:{media_type};base64,{base64.b64encode(buffer.getvalue()).decode()}"
