"""The outputs of `synth`: audio, timings, a plot and frames."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import numpy as np

from voiceloop.audio.writers import (
    AudioMetadata,
    EncoderOptions,
    SampleWriter,
    infer_audio_format,
    open_audio_writer,
    open_encoder,
)
from voiceloop.commands.synth import SynthOptions
from voiceloop.runtime.errors import VoiceLoopError, report_missing_extra
from voiceloop.runtime.files import report_full_disk, write_atomically
from voiceloop.synthesis.speech import AttentionMap, Speech
from voiceloop.synthesis.timings import open_timings_writer

_MAX_PLOTTED_UTTERANCES = 6


def should_play(options: SynthOptions) -> bool:
    """Return whether `options` send the audio to the sound device."""
    return not (options.output or options.format) and sys.stdout.isatty()


def check_output_options(options: SynthOptions) -> None:
    """Refuse any of `options` that the audio's destination cannot apply."""
    if options.split_chapters and not options.output_path:
        raise VoiceLoopError("--split-chapters writes files: add -o and a name, such as book.mp3")
    if options.cover and (not options.output_path or get_output_format(options) == "pcm"):
        raise VoiceLoopError("--cover needs a file with tags: add -o and a name, such as book.m4b")
    if options.bitrate is not None and should_play(options):
        raise VoiceLoopError("--bitrate needs an encoder: add -o and a name, such as book.m4b")


def get_output_format(options: SynthOptions) -> str:
    """Return the name of the audio format that `options` select."""
    path = options.output_path
    if options.format or not path:
        return options.format or "wav"
    if options.split_chapters and _names_directory(path):
        return "mp3"
    return infer_audio_format(path)


def _names_directory(path: Path) -> bool:
    return not path.suffix or path.is_dir()


def write_outputs(
    pieces: Iterable[Speech],
    sample_rate: int,
    options: SynthOptions,
    metadata: AudioMetadata,
    encoder_options: EncoderOptions,
    stack: ExitStack,
) -> None:
    """Write `pieces` to each output of `options`. The files are replaced when `stack` closes."""
    timings_writers = [stack.enter_context(open_timings_writer(path)) for path in options.timings]
    if options.plot:
        save_plot = _import_plotter(options.plot)
        plot_path = stack.enter_context(write_atomically(options.plot))
    if options.save_frames:
        frames_path = stack.enter_context(write_atomically(options.save_frames))
    open_audio = _open_chapter_files if options.split_chapters else _open_single_file
    write_audio = stack.enter_context(open_audio(options, sample_rate, metadata, encoder_options))
    start_seconds, frames = 0.0, []
    attention_maps: list[AttentionMap] = []
    for piece in pieces:
        write_audio(piece)
        for write_timings in timings_writers:
            write_timings(piece, start_seconds)
        metadata.chapters += [(mark.name, start_seconds + mark.time) for mark in piece.chapters]
        start_seconds += piece.seconds
        attention_maps = (attention_maps + piece.attention)[:_MAX_PLOTTED_UTTERANCES]
        if options.save_frames:
            frames.append(piece.frames)
    if options.plot:
        if not attention_maps:
            raise VoiceLoopError("the text has no words, so it has no attention: leave out --plot")
        with report_full_disk(options.plot):
            save_plot(attention_maps, plot_path)
    if options.save_frames:
        # NumPy's own write errors have no errno, so a full disk would go unreported.
        np.save(buffer := io.BytesIO(), np.concatenate(frames))
        with report_full_disk(options.save_frames):
            frames_path.write_bytes(buffer.getbuffer())


@contextmanager
def _open_chapter_files(
    options: SynthOptions,
    sample_rate: int,
    metadata: AudioMetadata,
    encoder_options: EncoderOptions,
) -> Iterator[Callable[[Speech], None]]:
    from voiceloop.synthesis.chapter_files import open_chapter_writer

    path, format = options.output_path, get_output_format(options)
    assert path is not None
    directory = path if _names_directory(path) else path.with_suffix("")
    with open_chapter_writer(directory, sample_rate, format, metadata, encoder_options) as write:
        yield lambda piece: write(
            piece.samples, [(mark.name, mark.time) for mark in piece.chapters]
        )


@contextmanager
def _open_single_file(
    options: SynthOptions,
    sample_rate: int,
    metadata: AudioMetadata,
    encoder_options: EncoderOptions,
) -> Iterator[Callable[[Speech], None]]:
    with _open_audio_output(options, sample_rate, metadata, encoder_options) as write:
        yield lambda piece: write(piece.samples)


def _open_audio_output(
    options: SynthOptions,
    sample_rate: int,
    metadata: AudioMetadata,
    encoder_options: EncoderOptions,
) -> AbstractContextManager[SampleWriter]:
    if should_play(options):
        from voiceloop.audio.player import open_player

        return open_player(sample_rate)
    if options.output_path:
        return open_audio_writer(
            options.output_path, sample_rate, options.format, metadata, encoder_options
        )
    if sys.stdout.isatty():
        raise VoiceLoopError("a terminal cannot show audio: add -o and a file's name, or pipe it")
    return open_encoder(
        sys.stdout.buffer, options.format or "wav", sample_rate, metadata, encoder_options
    )


def _import_plotter(path: Path) -> Callable[[list[AttentionMap], Path], None]:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise VoiceLoopError(f"cannot draw into {path}: name a .png, .svg or .pdf file")
    with report_missing_extra("plot", "--plot"):
        from voiceloop.evaluation.plots import save_attention_plot
    return save_attention_plot
