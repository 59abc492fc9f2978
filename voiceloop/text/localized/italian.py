"""Italian."""

import re

from voiceloop.text.generic.language import (
    parse_comparison_words,
    parse_operator_words,
    parse_punctuation_names,
)
from voiceloop.text.localized import cldr
from voiceloop.text.localized.grammar import (
    COUNTING,
    FEMININE,
    MASCULINE,
    Inflection,
    parse_currencies,
    parse_nouns,
)
from voiceloop.text.localized.language import LocalizedLanguage
from voiceloop.text.phone_tables import ITALIAN_PHONES
from voiceloop.text.questions import ITALIAN_QUESTIONS
from voiceloop.text.rules import parse_table, parse_word_set

_TAKES_UNO = re.compile("s[^aeiou]|[zxy]|gn|ps|percento")


class ItalianLanguage(LocalizedLanguage):
    """Italian."""

    compound_phones = ITALIAN_PHONES
    question_rules = ITALIAN_QUESTIONS
    comparison_words = parse_comparison_words(
        "diverso da, minore o uguale a, maggiore o uguale a, minore di, maggiore di"
    )
    operator_words = parse_operator_words("meno, più, per, diviso, uguale, elevato a, a, e")
    punctuation_names = parse_punctuation_names(
        """punto, virgola, punto interrogativo, punto esclamativo, due punti, punto e virgola,
        trattino, barra, chiocciola, spazio"""
    )
    feminine_pattern = (
        r"\w+(?:a|tà|[sz]ione|trice)|notte|classe|parte|chiave|serie|madre|mano|foto|moto|auto|legge"
        "|canzone|stagione|regione|frase|nave|rete|voce|immagine"
    )
    masculine_pattern = r"\w*(?:gramma|blema|stema|ista|wattora)|tema|clima|pianeta|poeta|cinema"
    compound_break_pattern = f"(?<=mila){cldr.SOFT_HYPHEN}(?!simo)"
    labels = parse_word_set(
        "pagina numero capitolo tomo atto parte articolo libro titolo linea sala fase volume canto"
    )
    ordinal_suffixes = dict.fromkeys("º°o", MASCULINE) | dict.fromkeys("ªa", FEMININE)
    half_words = "un mezzo", "mezzo", "mezza"
    mixed_half_template = "{whole} e {half}"
    has_half_after_noun = True
    ratio_word = "a"
    per_word = "al"
    unit_ids = parse_table("sec=second, gr=gram")
    scales = parse_nouns("k K=mila, M mln=milione/milioni, mld=miliardo/miliardi")
    scale_connector = "di"
    currencies = parse_currencies(
        """€ EUR=euro:centesimo/centesimi, $ US$ USD=dollaro/dollari:centesimo/centesimi,
        £ GBP=sterlina/sterline:penny, ¥=yen, ₽=rublo/rubli,
        CHF=franco/franchi:centesimo/centesimi"""
    )
    price_template = "{major} e {minor}"
    has_ordinal_first_day = True
    hour_marker_pattern = "h"
    time_cues = parse_word_set("ore alle dalle le delle all")
    time_templates = "{hour}", "{hour} e {minute}"
    abbreviations = parse_table(
        """sig.=signor, sig.ra=signora, sig.na=signorina, dott.=dottor, dott.ssa=dottoressa,
        dr.=dottor, prof.=professor, prof.ssa=professoressa, avv.=avvocato, ing.=ingegner,
        arch.=architetto, on.=onorevole, gent.=gentile, egr.=egregio, n.=numero, n°=numero,
        nº=numero, pag.=pagina, pagg.=pagine, p.=pagina, cap.=capitolo, art.=articolo,
        tel.=telefono, ca.=circa, es.=esempio, p.es.=per esempio, cfr.=confronta, p.zza=piazza,
        v.le=viale, sec.=secolo"""
    )
    final_abbreviations = parse_table(
        "ecc.=eccetera, etc.=eccetera, a.c.=avanti cristo, d.c.=dopo cristo, s.p.a.=S P A"
    )
    spelled_acronym_pattern = "(?!sì$|no$|oh$|ok$)(?:[a-z]{2}|ong|oms|[^aeiouàèéìòù]{2}[a-z])"
    century_pattern = "secol[oi]|sec"
    king_pattern = (
        "carlo|filippo|ferdinando|federico|emanuele|umberto|giovanni|paolo|luigi|enrico|pietro|pio"
        "|benedetto|leone|giorgio|gregorio|clemente|sisto|giulio|alessandro|napoleone|francesco"
    )
    queen_pattern = "elisabetta|caterina|maria|isabella|giovanna|cleopatra"

    def guess_gender(self, noun: str) -> str:
        """A masculine noun that takes "uno", which is the form for counting, has no gender."""
        gender = super().guess_gender(noun)
        return "" if gender == MASCULINE and _TAKES_UNO.match(noun.lower()) else gender

    def spell_cardinal(self, value: int, inflection: Inflection = COUNTING) -> str:
        return super().spell_cardinal(value, inflection if value == 1 else COUNTING)

    def pluralize_denominator(self, name: str) -> str:
        return f"{name.removesuffix('o')}i"
