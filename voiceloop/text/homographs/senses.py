"""The homographs and their pronunciations."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from voiceloop.text.ipa import append_s_suffix, parse_ipa
from voiceloop.text.rules import parse_word_set

HOMOGRAPH_LANGUAGE = "en-us"  # the phones are espeak's for this accent

# These have both senses with an s too: "the records", "she records".
_INFLECTABLE_WORDS = parse_word_set(
    """advocate associate attribute conduct conflict construct contest contract contrast convert
    convict coordinate decrease defect delegate desert duplicate escort estimate excuse exploit
    export extract graduate implant import increase insert insult object permit present
    project protest rebel record refund subject suspect tear transplant transport"""
)


@dataclass(frozen=True)
class HomographSense:
    """`name` is a part of speech or a meaning. `wordid` is its name in WikipediaHomographData."""

    word: str
    name: str
    ipa: str
    wordid: str
    is_inflected: bool = False

    @property
    def phones(self) -> tuple[str, ...]:
        phones = parse_ipa(self.ipa, HOMOGRAPH_LANGUAGE)
        return append_s_suffix(phones) if self.is_inflected else phones


@cache
def load_senses() -> dict[str, list[HomographSense]]:
    """Load the senses of each spelling."""
    senses_by_word: dict[str, list[HomographSense]] = {}
    for line in Path(__file__).with_name("senses.tsv").read_text("utf-8").splitlines()[1:]:
        word, name, ipa, wordid = line.split("\t")
        senses_by_word.setdefault(word, []).append(HomographSense(word, name, ipa, wordid))
    for word in sorted(_INFLECTABLE_WORDS):
        senses_by_word[f"{word}s"] = [
            replace(sense, is_inflected=True) for sense in senses_by_word[word]
        ]
    return senses_by_word
