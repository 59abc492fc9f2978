"""English: its normalization rules, homographs and phones, behind the `Language` interface."""

from collections.abc import Iterable, Sequence

from voiceloop.text.english import (
    abbreviations,
    characters,
    phone_overrides,
    respelling,
    say_as,
    verbalizer,
)
from voiceloop.text.homographs import classifier
from voiceloop.text.homographs.senses import HOMOGRAPH_LANGUAGE
from voiceloop.text.languages import Language
from voiceloop.text.phone_tables import AMERICAN_PHONES
from voiceloop.text.questions import ENGLISH_QUESTIONS
from voiceloop.text.rules import parse_table
from voiceloop.text.terms import SpokenTerm


class EnglishLanguage(Language):
    """English of any region. Dates are month-first and homographs are resolved in `en-us` only."""

    has_pretrained_aligner = True
    has_recognizer = True
    has_festival_phones = True
    question_rules = ENGLISH_QUESTIONS
    supports_say_as = True
    default_whisper_size = "base"
    compound_phones = AMERICAN_PHONES
    ipa_substitutions = parse_table("r=ɹ, əʊ=oʊ")
    math_words = parse_table(
        """frac=over, ^=to the power of, _=sub, √=the square root of, ∛=the cube root of,
        root=root {} of, abs=the absolute value of, |=given, <=is less than, >=is greater than,
        !=factorial, ′=prime, ≡=is equivalent to, ∑=the sum, ∏=the product, ∫=the integral,
        ∂=partial, →=to, ⇒=implies, ⇔=if and only if, ∈=in, ∉=not in, ⊂=is a subset of,
        ⊆=is a subset of, ∪=union, ∩=intersection, ∀=for all, ∃=there exists, sin=sine, cos=cosine,
        tan=tangent, ln=natural log, lim=the limit, xi=ksi, lamda=lambda, from=from, as=as"""
    )

    def verbalize_pieces(self, pieces: list[str]) -> Iterable[tuple[int, str]]:
        is_american = "us" in self.code.lower().split("-")
        return verbalizer.verbalize_pieces(pieces, day_first=not is_american)

    def verbalize_as(self, pieces: list[str], kind: str, format: str) -> str | None:
        return say_as.verbalize_as(" ".join(map(characters.fold_characters, pieces)), kind, format)

    def is_speakable(self, character: str) -> bool:
        return character in characters.LETTERS

    def get_character_name(self, character: str) -> str | None:
        return say_as.get_character_name(character)

    def is_sentence_final_dot(self, previous_piece: str, stem: str, next_piece: str) -> bool:
        return abbreviations.is_sentence_final_dot(previous_piece, stem, next_piece)

    def resolve_homographs(self, terms: Sequence[SpokenTerm]) -> Sequence[SpokenTerm]:
        is_supported = self.code.lower() == HOMOGRAPH_LANGUAGE
        return classifier.resolve_homographs(terms) if is_supported else terms

    def get_phone_override(self, word: str) -> tuple[str, ...]:
        return phone_overrides.get_phone_override(word)

    def parse_respelling(self, word: str) -> tuple[str, ...]:
        return respelling.parse_respelling(word)
