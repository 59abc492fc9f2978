"""Finding quoted speech in a stream of entries, and giving it a second speaker."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from voiceloop.synthesis.script import SENTENCE_PAUSE_SECONDS, ScriptEntry, locate_entries

# The closing marks of each opening mark, in English, German, French and Nordic usage.
_CLOSERS = {
    '"': '"”',
    "“": '”"',
    "”": "”",
    "„": '“”"',
    "«": "»",
    "»": "«»",
    "‹": "›",
    "›": "‹",
    "'": "'’",
    "‘": "’'",
    "‚": "‘’",
}
_MARK_PATTERN = re.compile(f"[{''.join(_CLOSERS)}’]")
_SPACED_OPENERS = "«‹“„"  # these open even before a space
_APOSTROPHES = "'’‘"
_INITIAL_ELISION = re.compile(
    r"(?i:t(?:is|was|were|will|would|ain)|n)\b|(?:em|cause|til+|bout|round|neath|tween)\b|\d\d(?:s|\b)"
)
_FINAL_ELISION = re.compile(r"(?:s|in|\b(?:o|an|n|ol|th))\Z", re.IGNORECASE)
_MAX_LOOKAHEAD_SENTENCES = 40


@dataclass(frozen=True)
class _Sentence:
    entries: list[ScriptEntry]
    text: str
    offsets: list[int]  # of each entry in `text`

    @property
    def ends_paragraph(self) -> bool:
        return (self.entries[-1].pause_seconds or 0) > SENTENCE_PAUSE_SECONDS

    @property
    def starts_chapter(self) -> bool:
        return any(anchor.is_chapter for anchor in self.entries[0].anchors)


def assign_dialogue_speaker(
    entries: Iterable[ScriptEntry], speaker_weights: tuple[float, ...]
) -> Iterator[ScriptEntry]:
    """Yield `entries`, with `speaker_weights` on the quoted ones that no voice tag covers."""
    sentences = _group_sentences(entries)
    lookahead: deque[_Sentence] = deque()
    opener, starts_paragraph = "", True
    while sentence := lookahead.popleft() if lookahead else next(sentences, None):
        start = 0
        if opener and starts_paragraph:
            if sentence.text.startswith((opener, "»" if opener == "«" else opener)):
                start = 1  # each paragraph of a long quotation repeats the mark
            elif not _is_closed_later(opener, sentence, lookahead, sentences):
                opener = ""
        is_quoted = bool(opener)
        boundaries, opener = _find_boundaries(sentence.text, start, opener)
        for entry, offset in zip(sentence.entries, sentence.offsets, strict=True):
            is_toggled = bisect_right(boundaries, offset) % 2 == 1
            if is_quoted != is_toggled and not entry.has_explicit_speaker:
                entry.style = replace(entry.style, speaker_weights=speaker_weights)
        starts_paragraph = sentence.ends_paragraph
        yield from sentence.entries


def _group_sentences(entries: Iterable[ScriptEntry]) -> Iterator[_Sentence]:
    group: list[ScriptEntry] = []
    for entry in entries:
        group.append(entry)
        if entry.pause_seconds is not None:
            yield _Sentence(group, *locate_entries(group))
            group = []
    if group:
        yield _Sentence(group, *locate_entries(group))


def _is_closed_later(
    opener: str, sentence: _Sentence, lookahead: deque[_Sentence], sentences: Iterator[_Sentence]
) -> bool:
    """Return whether a closing mark precedes any opening one, from `sentence` on.

    Otherwise the author omitted it. What is read from `sentences` is appended to `lookahead`.
    """
    for index in range(_MAX_LOOKAHEAD_SENTENCES):
        if sentence.starts_chapter:
            break
        for mark in _MARK_PATTERN.finditer(sentence.text):
            if mark[0] == opener and _is_opening(mark):
                return False
            if _is_closing(mark, opener, is_inline=False):
                return True
        if index == len(lookahead):
            if (following := next(sentences, None)) is None:
                break
            lookahead.append(following)
        sentence = lookahead[index]
    return False


def _find_boundaries(text: str, start: int, opener: str) -> tuple[list[int], str]:
    """Return the offsets in `text` where a quotation opens or closes, and the mark left open.

    `opener` is the mark that is open at `start`, if any. Nested quotations are not boundaries.
    """
    boundaries, is_inline = [], False
    for mark in _MARK_PATTERN.finditer(text, start):
        if not opener and _is_opening(mark):
            opener, is_inline = mark[0], text[: mark.start()].rstrip()[-1:].isalnum()
            boundaries.append(mark.start())
        elif opener and _is_closing(mark, opener, is_inline=is_inline):
            opener = ""
            boundaries.append(mark.start())
    return boundaries, opener


def _get_neighbours(mark: re.Match[str]) -> tuple[str, str]:
    """Return the characters before and after `mark`, with a space for the sentence's edge."""
    text = mark.string
    return text[mark.start() - 1] if mark.start() else " ", text[mark.end() :][:1] or " "


def _is_opening(mark: re.Match[str]) -> bool:
    before, after = _get_neighbours(mark)
    if mark[0] in _SPACED_OPENERS:
        return True
    if mark[0] not in _CLOSERS or before.isalnum() or after.isspace() or after in ",;:?!)":
        return False
    if mark[0] in _APOSTROPHES and _INITIAL_ELISION.match(mark.string, mark.end()):
        # "'Tis late,' he said" has one mark for both purposes.
        return not mark.start() and bool(re.search(r"[,.?!]['’](?!\w)", mark.string))
    return before not in ".?!"


def _is_closing(mark: re.Match[str], opener: str, *, is_inline: bool) -> bool:
    """`is_inline` says that the quotation opened within a clause, as in: a 'yes' from her."""
    if mark[0] not in _CLOSERS[opener]:
        return False
    before, after = _get_neighbours(mark)
    if mark[0] not in _APOSTROPHES:
        return not (before.isspace() and after.isalnum())
    if after.isalnum() or before.isspace():
        return False
    if not _FINAL_ELISION.search(mark.string, max(mark.start() - 2, 0), mark.start()):
        return True
    # The mark may be an apostrophe, as in "the boys' hats" or "goin' home".
    later_text = mark.string[mark.end() :]
    next_mark = re.search(r"(?P<opening>(?<!\S)['‘])|(?<=\S)['’](?!\w)", later_text)
    if next_mark and not next_mark["opening"]:
        return False
    return is_inline or not after.isspace() or not later_text
