"""German."""

import re

from voiceloop.text.generic.language import (
    parse_comparison_words,
    parse_operator_words,
    parse_punctuation_names,
)
from voiceloop.text.localized import dates
from voiceloop.text.localized.germanic import GermanicLanguage
from voiceloop.text.localized.grammar import (
    ACCUSATIVE,
    COUNTING,
    DATIVE,
    FEMININE,
    MASCULINE,
    NEUTER,
    NOMINATIVE,
    RANGE_DASH,
    WORD_END,
    Inflection,
    Neighbors,
    get_neighbors,
    parse_currencies,
    parse_nouns,
)
from voiceloop.text.localized.words import get_final_period
from voiceloop.text.phone_tables import GERMAN_PHONES
from voiceloop.text.questions import GERMAN_QUESTIONS
from voiceloop.text.rules import (
    Match,
    NormalizationRule,
    get_left_context,
    get_right_context,
    parse_table,
    parse_word_set,
)

_DATIVE_PREPOSITIONS = parse_word_set("ab an aus bei in mit nach seit von vor zu")
_ACCUSATIVE_PREPOSITIONS = parse_word_set("für ohne durch gegen um")
_DETERMINER_STEM = "(?:[dkms]?ein|ihr|unser|eur|jed|dies)"
_OBLIQUE_DETERMINER = re.compile(f"[ai]m|vom|zu[mr]|beim|de[mns]|{_DETERMINER_STEM}e[mnrs]")
_DIRECT_DETERMINER = re.compile(f"der|die|das|ins|ans|aufs|{_DETERMINER_STEM}e|jede[rs]")
_UNINFLECTED_DETERMINER = re.compile("[dkms]?ein|ihr|unser|euer")
_RANKED_NOUN = re.compile(
    r"\w*(?:jahrhundert|jahrtausend|platz|rang|klasse|liga|stock|etage|auflage|geburtstag|krieg"
    r"|advent|quartal|spieltag|runde|kapitel|preis|sinfonie|symphonie|semester|jahrestag)s?|mal|fc"
)
_NEUTER_NOUN = re.compile(
    r"\w*(?:jahr|hundert|tausend|chen|lein|ment|um|mal|kind|stück|buch|haus|auto|spiel|tor|glas|ei"
    r"|gramm|kilo|prozent|grad|pfund|byte|watt|volt|quartal|kapitel|semester|zimmer|bett|land)"
)
_SENTENCE_OPENERS = parse_word_set(
    "danach dabei daher damit deshalb dort jetzt leider nun trotzdem warum außerdem viele"
)


class GermanLanguage(GermanicLanguage):
    """German, in which a dot can mark an ordinal: "am 3. Mai"."""

    compound_phones = GERMAN_PHONES
    question_rules = GERMAN_QUESTIONS
    comparison_words = parse_comparison_words(
        "ungleich, kleiner oder gleich, größer oder gleich, kleiner als, größer als"
    )
    operator_words = parse_operator_words("minus, plus, mal, durch, gleich, hoch, bis, und")
    punctuation_names = parse_punctuation_names(
        """punkt, komma, fragezeichen, ausrufezeichen, doppelpunkt, semikolon, bindestrich,
        schrägstrich, at, leerzeichen"""
    )
    feminine_pattern = (
        r"\w+(?:e|ung|heit|keit|schaft|ion|tät|ik|ur|enz|anz|erin|zahl|zeit|nacht|fahrt)"
        "|frau|person|stadt|hand|tür|liga|tochter|mutter|schwester|antwort|nacht|zahl|mark|nummer"
    )
    masculine_pattern = (
        r"\w*byte|\w*ampere|\w*joule|promille|ende|name|junge|kunde|auge|käse|kaffee"
    )
    labels = parse_word_set(
        """seite nummer nr kapitel teil band akt raum gleis platz punkt absatz artikel abschnitt
        folge staffel stufe klasse schritt linie zimmer"""
    )
    half_words = "ein halb", "ein halber", "eine halbe"
    mixed_half_template = "{whole} einhalb"
    one_and_a_half_words = "anderthalb", "anderthalb"
    ratio_word = "zu"
    per_word = "pro"
    hundred_word = "hundert"
    year_cues = parse_word_set("jahr jahre jahres seit anno ende anfang mitte sommer winter")
    unit_ids = parse_table("Std.=hour, Std=hour, Min.=minute, Min=minute, Sek.=second, Sek=second")
    scales = parse_nouns(
        """Tsd. k=tausend, Mio. Mill. M=million/millionen, Mrd.=milliarde/milliarden,
        Bio.=billion/billionen"""
    )
    currencies = parse_currencies(
        """€ EUR=euro:cent, $ US$ USD=dollar:cent, £ GBP=pfund:penny/pence, ¥=yen, ₽=rubel,
        CHF Fr.=franken:rappen, ct=cent"""
    )
    hour_marker_pattern = "uhr|h"
    time_cues = parse_word_set("um gegen")
    abbreviations = parse_table(
        """z.b.=zum beispiel, d.h.=das heißt, u.a.=unter anderem, z.t.=zum teil,
        u.u.=unter umständen, i.d.r.=in der regel, v.a.=vor allem, bzw.=beziehungsweise, ca.=circa,
        vgl.=vergleiche, ggf.=gegebenenfalls, evtl.=eventuell, inkl.=inklusive, exkl.=exklusive,
        zzgl.=zuzüglich, bzgl.=bezüglich, bspw.=beispielsweise, sog.=sogenannte, geb.=geboren,
        gest.=gestorben, dr.=doktor, prof.=professor, hr.=herr, fr.=frau, st.=sankt, nr.=nummer,
        tel.=telefon, abs.=absatz, abb.=abbildung, kap.=kapitel, bd.=band, s.=seite, §=paragraf,
        §§=paragrafen, mind.=mindestens, med.=med,
        dipl.=diplom, mr.=mister, mrs.=misses"""
    )
    final_abbreviations = parse_table(
        """usw.=und so weiter, etc.=et cetera, v.chr.=vor christus, n.chr.=nach christus,
        str.=straße, jh.=jahrhundert, mwst.=mehrwertsteuer, o.ä.=oder ähnliches, e.v.=E V,
        mio.=millionen, mrd.=milliarden"""
    )
    century_pattern = "jahrhunderts?|jh|weltkrieg(?:e?s)?"
    king_pattern = (
        "(?:ludwig|karl|friedrich|wilhelm|heinrich|otto|georg|paul|benedikt|pius|leo|johannes|peter"
        "|franz|joseph|philipp|charles|richard|gregor|alexander|nikolaus|napoleon|ramses|konrad)s?"
    )
    queen_pattern = "elisabeth|elizabeth|katharina|maria|margrethe|isabella|kleopatra"

    def build_number_rules(self) -> list[NormalizationRule]:
        return [
            NormalizationRule(
                rf"(?P<day>{dates.DAY})\.(?P<month>{dates.MONTH_NUMBER})\.(?!\d)",
                self._verbalize_short_date,
            ),
            NormalizationRule(
                rf"([1-9]\d{{0,2}})\.(?:{RANGE_DASH}([1-9]\d{{0,2}})\.)?(?![\w.])"
                rf"(?(2)|(?! {dates.build_month_pattern(self)}))",
                self._verbalize_dotted_ordinal,
            ),
            NormalizationRule(
                rf"([1-9]\d{{0,3}})(?:s?te([mnrs]?)|(ern?)|(?:-|(?=mal|fach))(?=[a-zäöü]{{3}}))"
                rf"(?:(?<![a-z])|{WORD_END})",
                self._verbalize_suffixed_number,
            ),
        ]

    def build_word_rules(self) -> list[NormalizationRule]:
        return [
            NormalizationRule(
                r"([A-ZÄÖÜ][a-zäöüß]{2,30})str\.",
                lambda match: f"{match[1].lower()}straße{get_final_period(self, match)}",
            ),
        ]

    def is_sentence_final_dot(self, previous_piece: str, stem: str, next_piece: str) -> bool:
        neighbors = Neighbors(previous_piece.lower(), re.split(r"\W", next_piece)[0])
        if re.fullmatch(r"(?:\d{1,3}\.[-–])?\d{1,3}|[IVX]+", stem) and (
            not stem[0].isdecimal()
            or self._is_ordinal(neighbors)
            or dates.parse_month(self, neighbors.next_word)
        ):
            return self.is_sentence_start(next_piece)
        if stem.lower().endswith("str"):
            return self.is_sentence_start(next_piece)
        return super().is_sentence_final_dot(previous_piece, stem, next_piece)

    def is_sentence_start(self, next_piece: str) -> bool:
        """Nouns have capitals too, so only a capitalized function word opens a sentence."""
        word = re.split(r"\W", next_piece)[0]
        return word.istitle() and (self.is_function_word(word) or word.lower() in _SENTENCE_OPENERS)

    def guess_gender(self, noun: str) -> str:
        gender = super().guess_gender(noun)
        return NEUTER if gender == MASCULINE and _NEUTER_NOUN.fullmatch(noun.lower()) else gender

    def infer_case(self, neighbors: Neighbors) -> str:
        if neighbors.previous_word in _DATIVE_PREPOSITIONS:
            return DATIVE
        return ACCUSATIVE if neighbors.previous_word in _ACCUSATIVE_PREPOSITIONS else NOMINATIVE

    def infer_inflection(self, value: int, neighbors: Neighbors) -> Inflection:
        if neighbors.next_word == "Uhr":
            return Inflection(NEUTER)  # "ein Uhr" in every case
        is_noun = neighbors.next_word[:1].isupper()
        return super().infer_inflection(value, neighbors) if is_noun else COUNTING

    def infer_ordinal_inflection(self, neighbors: Neighbors) -> Inflection:
        """The gender stands for the ending: feminine for the weak -e, and the dative for -en."""
        word = neighbors.previous_word
        if _DIRECT_DETERMINER.fullmatch(word):
            is_oblique = word == "der" and self.guess_gender(neighbors.next_word) == FEMININE
            return Inflection(FEMININE, DATIVE if is_oblique else NOMINATIVE)
        if _OBLIQUE_DETERMINER.fullmatch(word) or word in _DATIVE_PREPOSITIONS | {"bis", "auf"}:
            return Inflection(case=DATIVE)
        return Inflection(self.guess_gender(neighbors.next_word))

    def is_year(self, value: int, neighbors: Neighbors) -> bool:
        return super().is_year(value, neighbors) or not neighbors.next_word.istitle()

    def spell_cardinal(self, value: int, inflection: Inflection = COUNTING) -> str:
        gender, case = inflection
        if value != 1 or not gender:
            return super().spell_cardinal(value)
        if gender == FEMININE:
            return "einer" if case == DATIVE else "eine"
        if case == DATIVE:
            return "einem"
        return "einen" if (gender, case) == (MASCULINE, ACCUSATIVE) else "ein"

    def spell_ordinal(self, value: int, inflection: Inflection = COUNTING) -> str:
        gender, case = inflection
        ending = "n" if case == DATIVE else {MASCULINE: "r", NEUTER: "s"}.get(gender, "")
        return self.spell_number(value, "ordinal") + ending

    def spell_decimal(self, integer: int, decimals: str, case: str = NOMINATIVE) -> str:
        return f"{self.spell_cardinal(integer)} komma {self.spell_digits(decimals)}"

    def spell_fraction(self, numerator: int, denominator: int) -> str:
        words = self.spell_cardinal(numerator, Inflection(NEUTER))
        return (
            f"{words} {self.spell_ordinal(denominator).removeprefix('ein' * (denominator > 99))}l"
        )

    def spell_day(self, day: int, previous_word: str) -> str:
        if previous_word in ("und", "oder"):
            previous_word = "am"  # "am 1. und 2. Mai"
        return self.spell_ordinal(day, self.infer_ordinal_inflection(Neighbors(previous_word)))

    def spell_time(self, hour: int, minute: int, has_marker: bool, previous_word: str) -> str:
        words = f"{self.spell_cardinal(hour, Inflection(NEUTER))} uhr"
        return f"{words} {self.spell_cardinal(minute)}" if minute else words

    def spell_regnal_number(self, value: int, name: str, gender: str) -> str:
        if name.endswith("s") and re.fullmatch(self.king_pattern, name[:-1]):
            return f"des {self.spell_ordinal(value)}n"
        return f"{'die' if gender == FEMININE else 'der'} {self.spell_ordinal(value)}"

    def _is_ordinal(self, neighbors: Neighbors) -> bool:
        previous_word, next_word = neighbors
        return bool(
            _OBLIQUE_DETERMINER.fullmatch(previous_word)
            or _DIRECT_DETERMINER.fullmatch(previous_word)
            or _UNINFLECTED_DETERMINER.fullmatch(previous_word)
            or _RANKED_NOUN.fullmatch(next_word.lower())
            or next_word.islower()
        )

    def _verbalize_dotted_ordinal(self, match: Match) -> str | None:
        neighbors = get_neighbors(match)
        if not (match[2] or self._is_ordinal(neighbors) or get_right_context(match)[:1] == ","):
            return None
        if earlier_match := re.search(r"(\w+) \d+\.(?:,| und| oder) $", get_left_context(match)):
            neighbors = neighbors._replace(previous_word=earlier_match[1].lower())
        inflection = self.infer_ordinal_inflection(neighbors)
        ordinals = (
            self.spell_ordinal(int(digits), inflection) for digits in match.groups() if digits
        )
        return " bis ".join(ordinals) + get_final_period(self, match)

    def _verbalize_short_date(self, match: Match) -> str | None:
        previous_word = get_neighbors(match).previous_word
        is_date = previous_word in ("am", "vom", "zum", "dem", "den", "der", "ab", "bis", "seit")
        return dates.verbalize_date_match(self, match) if is_date or len(match[0]) == 6 else None

    def _verbalize_suffixed_number(self, match: Match) -> str:
        """Verbalize "2ten", "80er" or the number of "3-mal"."""
        value, ordinal_ending, decade_ending = int(match[1]), match[2], match[3]
        if ordinal_ending is not None:
            return self.spell_ordinal(value) + ordinal_ending
        if decade_ending:
            return self.spell_year(value) + decade_ending
        return self.spell_cardinal(value, Inflection(NEUTER))
