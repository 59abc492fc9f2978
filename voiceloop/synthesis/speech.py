"""The result of synthesis: audio, with the times of its words and marks."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import numpy as np

from voiceloop.audio.covers import read_cover
from voiceloop.audio.gain import fade_edges, limit_peaks
from voiceloop.audio.resampling import resample_audio
from voiceloop.audio.writers import (
    AudioMetadata,
    EncoderOptions,
    encode_audio,
    infer_audio_format,
    open_audio_writer,
)
from voiceloop.runtime.arguments import check_argument_type, make_argument_type_error
from voiceloop.runtime.errors import VoiceLoopError

_EXPECTED_FORMAT = "a format's name, such as 'mp3'"


@dataclass(frozen=True)
class TimedWord:
    """A spoken word, from `start` to `end` in seconds."""

    text: str  # as spoken
    start: float
    end: float
    written: str = ""  # the source text, on the first of the words that it expands to
    phones: tuple[str, ...] = ()  # IPA; a stressed vowel starts with its stress mark

    def shift_by(self, seconds: float) -> TimedWord:
        """Return this word, `seconds` later."""
        return replace(self, start=self.start + seconds, end=self.end + seconds)


@dataclass(frozen=True)
class TimedMark:
    """An SSML mark or the start of a chapter, at `time` in seconds."""

    name: str
    time: float

    def shift_by(self, seconds: float) -> TimedMark:
        """Return this mark, `seconds` later."""
        return replace(self, time=self.time + seconds)


@dataclass(frozen=True)
class AttentionMap:
    """The acoustic model's attention over the phones of one utterance."""

    weights: np.ndarray  # [steps, phones]
    phones: list[str]
    seconds: float  # of the audio that the steps cover


@dataclass(frozen=True, eq=False)
class Speech:
    """Synthesized audio and its annotations."""

    samples: np.ndarray = field(repr=False)  # float32, mono
    sample_rate: int
    words: list[TimedWord] = field(repr=False)
    attention: list[AttentionMap] = field(repr=False)  # one for each utterance
    frames: np.ndarray = field(repr=False)  # the acoustic model's output, still standardised
    left_out: list[str] = field(default_factory=list)  # characters and SSML that were not spoken
    marks: list[TimedMark] = field(default_factory=list, repr=False)
    chapters: list[TimedMark] = field(default_factory=list, repr=False)
    title: str = ""
    author: str = ""
    cover: bytes | None = field(default=None, repr=False)  # a JPEG or PNG image

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.sample_rate

    @classmethod
    def join(cls, pieces: Iterable[Speech]) -> Speech:
        """Concatenate `pieces`, at the highest of their sample rates.

        `frames` is empty if the pieces come from voices whose frames have different columns.
        """
        check_argument_type("pieces", pieces, Iterable, "a list of Speech objects")
        pieces = list(pieces)
        for piece in pieces:
            check_argument_type("an item of pieces", piece, Speech, "a Speech object")
        if not pieces:
            raise VoiceLoopError("pieces is empty: give at least one Speech object")
        sample_rate = max(piece.sample_rate for piece in pieces)
        pieces = [piece._resample_to(sample_rate) for piece in pieces]
        words, marks, chapters, start_seconds = [], [], [], 0.0
        for piece in pieces:
            words += [word.shift_by(start_seconds) for word in piece.words]
            marks += [mark.shift_by(start_seconds) for mark in piece.marks]
            chapters += [chapter.shift_by(start_seconds) for chapter in piece.chapters]
            start_seconds += piece.seconds
        frames = [piece.frames for piece in pieces]
        have_same_columns = len({array.shape[1:] for array in frames}) == 1
        return cls(
            samples=np.concatenate([piece.samples for piece in pieces]),
            sample_rate=sample_rate,
            words=words,
            attention=[attention for piece in pieces for attention in piece.attention],
            frames=np.concatenate(frames) if have_same_columns else np.zeros((0, 0), np.float32),
            left_out=list(dict.fromkeys(item for piece in pieces for item in piece.left_out)),
            marks=marks,
            chapters=chapters,
            title=next((piece.title for piece in pieces if piece.title), ""),
            author=next((piece.author for piece in pieces if piece.author), ""),
            cover=next((piece.cover for piece in pieces if piece.cover), None),
        )

    def save(
        self,
        file: str | PathLike[str] | BinaryIO,
        format: str | None = None,
        *,
        bitrate: float | None = None,
        cover: str | PathLike[str] | None = None,
    ) -> None:
        """Write the audio, with the title, author, cover and chapters that the format can store.

        Args:
            file: A path, which is replaced only when the new file is complete, or a binary file.
            format: As for `to_bytes`. The default is that of the extension, and WAV for a file
                object without one.
            bitrate: In kbit/s, for mp3, opus, aac, m4a and m4b.
            cover: The path of a JPEG or PNG image, in place of the document's cover.
        """
        check_argument_type("format", format, str | None, _EXPECTED_FORMAT)
        metadata, options = self._get_metadata(cover), EncoderOptions(bitrate=bitrate)
        if isinstance(file, str | PathLike):
            with open_audio_writer(
                Path(file), self.sample_rate, format, metadata, options
            ) as write:
                write(self.samples)
        elif hasattr(file, "write") and not isinstance(file, io.TextIOBase):
            name = Path(str(getattr(file, "name", "")))
            format = format or (infer_audio_format(name) if name.suffix else "wav")
            file.write(encode_audio(self.samples, self.sample_rate, format, metadata, options))
            file.flush()
        else:
            raise make_argument_type_error("file", file, "a path, or a file opened with 'wb'")

    def save_chapters(
        self,
        directory: str | PathLike[str],
        format: str = "mp3",
        *,
        bitrate: float | None = None,
        cover: str | PathLike[str] | None = None,
    ) -> None:
        """Write a file for each chapter into `directory`. The rest is as for `save`."""
        from voiceloop.synthesis.chapter_files import open_chapter_writer

        check_argument_type("directory", directory, str | PathLike, "a path")
        check_argument_type("format", format, str, _EXPECTED_FORMAT)
        metadata, options = self._get_metadata(cover), EncoderOptions(bitrate=bitrate)
        with open_chapter_writer(
            Path(directory), self.sample_rate, format, metadata, options
        ) as write:
            write(self.samples, metadata.chapters)

    def to_bytes(self, format: str = "wav", *, bitrate: float | None = None) -> bytes:
        """Return a complete file in `format`: wav, pcm, flac, mp3, ogg, opus, aac, m4a or m4b.

        `bitrate` is as for `save`.
        """
        check_argument_type("format", format, str, _EXPECTED_FORMAT)
        options = EncoderOptions(bitrate=bitrate)
        return encode_audio(self.samples, self.sample_rate, format, self._get_metadata(), options)

    def _resample_to(self, sample_rate: int) -> Speech:
        if sample_rate == self.sample_rate:
            return self
        samples = convert_sample_rate(self.samples, self.sample_rate, sample_rate)
        return replace(self, samples=samples, sample_rate=sample_rate)

    def _get_metadata(self, cover_path: str | PathLike[str] | None = None) -> AudioMetadata:
        check_argument_type("cover", cover_path, str | PathLike | None, "an image's path, or None")
        return AudioMetadata(
            make_book_tags(self.title, self.author),
            [(chapter.name, chapter.time) for chapter in self.chapters],
            self.cover if cover_path is None else read_cover(Path(cover_path)),
        )

    def _repr_html_(self) -> str:
        encoded = base64.b64encode(self.to_bytes()).decode()
        return f'<audio controls src="data:audio/wav;base64,{encoded}"></audio>'


def make_book_tags(title: str, author: str) -> dict[str, str]:
    """Return the `AudioMetadata.tags` for a `title` and an `author`, which may be empty."""
    return {key: value for key, value in [("title", title), ("artist", author)] if value}


def convert_sample_rate(samples: np.ndarray, source_rate: int, target_rate: int) -> np.ndarray:
    """Resample one piece's `samples`, so that they neither clip nor click against the next."""
    if not len(samples):
        return samples
    if target_rate != source_rate:
        samples = resample_audio(fade_edges(samples, source_rate), source_rate, target_rate)
    return limit_peaks(samples, target_rate)
