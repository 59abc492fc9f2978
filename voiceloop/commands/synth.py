"""The `synth` command's options."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter, validators

_INPUT_GROUP = Group("Input (one at most)", validator=validators.mutually_exclusive)
_SPEAKER_GROUP = Group("Speaker (one at most)", validator=validators.mutually_exclusive)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class SynthOptions:
    """The flags of `voiceloop synth`.

    Args:
        text: The text to speak. Without an input option, it is read from standard input.
        file: Plain text, or a document such as Markdown, HTML, EPUB or PDF. Subtitles are dubbed.
        npz: Phones in the original release's format.
        speaker: A name, or a blend such as slt=0.7,bdl=0.3.
        dialogue_speaker: A second name or blend, which reads quoted speech.
        language: A code such as de or en-gb (default: the speaker's own, or the text's).
        language_hint: The text's probable language, such as a locale's. The text overrides it.
        spkr: A speaker's index, from 0.
        output: An audio file, or - (default: play, or write to a pipe).
        format: wav, pcm, flac, mp3, ogg, opus, aac, m4a or m4b (default: by extension, or wav).
        bitrate: In kbit/s, for mp3, opus, aac, m4a and m4b.
        cover: A JPEG or PNG image (default: the book's own).
        split_chapters: Write a file for each chapter: -o book.mp3 gives book/01-Title.mp3.
        no_mastering: Do not give a book the audiobook shops' levels, lead-in and tail.
        no_cache: Do not reuse or store the sentences of a long file.
        sample_rate: In Hz (default: the voice's own).
        voice: A trained voice, or an original bestmodel.pth (default: the bundled voice).
        list_speakers: Print the speakers' names, the default first; in a terminal, with languages.
        list_languages: Print each language of the voice, with its name and its speakers.
        rate: From 0.25 to 4.
        pitch: In semitones, from -12 to 12.
        volume: In decibels, from -60 to 20.
        lexicon: A file with lines of `word = respelling` or `word = /IPA/`.
        ssml: Read the text as SSML.
        silence_if_empty: Give a short silence, not an error, for text with nothing to speak.
        timings: A file for word times: .json, .srt or .vtt. May be repeated.
        plot: A file for a plot of the first sentences' attention: .png, .svg or .pdf.
        prime: Start each sentence from the buffer that this text leaves.
        save_frames: An .npy file for the acoustic model's frames.
        gpu: Accepted for the original release's scripts. Synthesis uses the CPU.
    """

    text: Annotated[str | None, Parameter(group=_INPUT_GROUP, allow_leading_hyphen=True)] = None
    file: Annotated[Path | None, Parameter(group=_INPUT_GROUP, allow_leading_hyphen=True)] = None
    npz: Annotated[Path | None, Parameter(group=_INPUT_GROUP)] = None
    speaker: Annotated[str | None, Parameter(group=_SPEAKER_GROUP)] = None
    spkr: Annotated[int | None, Parameter(group=_SPEAKER_GROUP)] = None
    dialogue_speaker: str | None = None
    language: str | None = None
    language_hint: str | None = None
    output: Annotated[str | None, Parameter(alias="-o", allow_leading_hyphen=True)] = None
    format: str | None = None
    bitrate: float | None = None
    cover: Path | None = None
    split_chapters: bool = False
    no_mastering: bool = False
    no_cache: bool = False
    sample_rate: int | None = None
    voice: Annotated[Path | None, Parameter(alias="--checkpoint")] = None
    list_speakers: bool = False
    list_languages: bool = False
    rate: float = 1.0
    pitch: float = 0.0
    volume: float = 0.0
    lexicon: Path | None = None
    ssml: bool = False
    silence_if_empty: bool = False
    timings: tuple[Path, ...] = ()
    plot: Path | None = None
    prime: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    save_frames: Path | None = None
    gpu: int | None = None

    @property
    def output_path(self) -> Path | None:
        """The audio file, or None for standard output and the sound device."""
        return Path(self.output) if self.output and self.output != "-" else None

    @property
    def reads_stdin(self) -> bool:
        return self.text is None and self.npz is None and self.file in (None, Path("-"))


def run_synth_command(*, options: SynthOptions | None = None) -> None:
    """Speak text, from --text, --file or standard input."""
    # Read when NumPy loads. An utterance's products are too small to parallelise, and with one
    # thread here, as in the worker processes, their sums round identically.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from voiceloop.commands.synth_runner import run_synthesis

    run_synthesis(options or SynthOptions())
