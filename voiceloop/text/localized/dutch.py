"""Dutch."""

from voiceloop.text.generic.language import (
    parse_comparison_words,
    parse_operator_words,
    parse_punctuation_names,
)
from voiceloop.text.localized.germanic import GermanicLanguage
from voiceloop.text.localized.grammar import (
    COUNTING,
    MASCULINE,
    Inflection,
    parse_currencies,
    parse_nouns,
)
from voiceloop.text.phone_tables import DUTCH_PHONES
from voiceloop.text.questions import DUTCH_QUESTIONS
from voiceloop.text.rules import parse_table, parse_word_set


class DutchLanguage(GermanicLanguage):
    """Dutch."""

    compound_phones = DUTCH_PHONES
    question_rules = DUTCH_QUESTIONS
    comparison_words = parse_comparison_words(
        "ongelijk aan, hoogstens, minstens, kleiner dan, groter dan"
    )
    operator_words = parse_operator_words(
        "min, plus, keer, gedeeld door, is, tot de macht, tot, en"
    )
    punctuation_names = parse_punctuation_names(
        """punt, komma, vraagteken, uitroepteken, dubbele punt, puntkomma, streepje,
        schuine streep, apenstaartje, spatie"""
    )
    labels = parse_word_set("hoofdstuk deel pagina bladzijde artikel boek bedrijf fase klasse")
    ordinal_suffixes = dict.fromkeys(("e", "de", "ste"), MASCULINE)
    half_words = ("een half",) * 3
    mixed_half_template = "{whole} en een half"
    one_and_a_half_words = "anderhalf", "anderhalf"
    ratio_word = "tegen"
    per_word = "per"
    hundred_word = "honderd"
    unit_ids = parse_table("u=hour, sec=second, km/u=kilometer-per-hour, gr=gram")
    scales = parse_nouns("k=duizend, mln. M=miljoen, mld. mrd.=miljard")
    currencies = parse_currencies(
        "€ EUR=euro:cent, $ US$ USD=dollar:cent, £ GBP=pond:penny/pence, ¥=yen, ₽=roebel"
    )
    hour_marker_pattern = "uur|u"
    time_cues = parse_word_set("om rond")
    time_templates = "{hour} uur", "{hour} uur {minute}"
    abbreviations = parse_table(
        """bijv.=bijvoorbeeld, bv.=bijvoorbeeld, o.a.=onder andere, d.w.z.=dat wil zeggen,
        m.b.t.=met betrekking tot, i.p.v.=in plaats van, i.v.m.=in verband met,
        t.o.v.=ten opzichte van, a.u.b.=alstublieft, m.a.w.=met andere woorden,
        t.a.v.=ter attentie van, n.a.v.=naar aanleiding van, d.m.v.=door middel van, t/m=tot en met,
        ca.=circa, nl.=namelijk, incl.=inclusief, excl.=exclusief, evt.=eventueel,
        resp.=respectievelijk, zgn.=zogenaamde, dhr.=de heer, mevr.=mevrouw, mw.=mevrouw,
        dr.=dokter, prof.=professor, ir.=ingenieur, drs.=doctorandus, mr.=meester, st.=sint,
        nr.=nummer, blz.=bladzijde, tel.=telefoon, §=paragraaf"""
    )
    final_abbreviations = parse_table(
        """enz.=enzovoort, etc.=et cetera, e.d.=en dergelijke, v.chr.=voor christus,
        n.chr.=na christus, z.s.m.=zo snel mogelijk, jl.=jongstleden, a.s.=aanstaande"""
    )
    century_pattern = "eeuw"
    king_pattern = (
        "willem|lodewijk|karel|filips|hendrik|leopold|albert|paulus|benedictus|pius|leo|johannes"
        "|frederik|floris|george|charles|napoleon|alexander|nicolaas|boudewijn"
    )
    queen_pattern = "elizabeth|elisabeth|catharina|maria|margrethe|isabella"

    def spell_cardinal(self, value: int, inflection: Inflection = COUNTING) -> str:
        if value == 1:
            return "één"  # without accents it is the unstressed article
        is_in_hundreds = 1100 <= value < 2000  # 1200 is "twaalfhonderd"
        return self.spell_year(value) if is_in_hundreds else self.spell_number(value, "cardinal")

    def spell_ordinal(self, value: int, inflection: Inflection = COUNTING) -> str:
        return self.spell_number(value, "ordinal")

    def spell_regnal_number(self, value: int, name: str, gender: str) -> str:
        return f"de {self.spell_ordinal(value)}"
