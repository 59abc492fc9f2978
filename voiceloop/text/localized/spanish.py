"""Spanish, of Spain and of Latin America."""

from voiceloop.text.generic.language import (
    parse_comparison_words,
    parse_operator_words,
    parse_punctuation_names,
)
from voiceloop.text.localized.grammar import (
    COUNTING,
    FEMININE,
    MASCULINE,
    Inflection,
    parse_currencies,
    parse_nouns,
)
from voiceloop.text.localized.language import LocalizedLanguage
from voiceloop.text.phone_tables import SPANISH_PHONES
from voiceloop.text.questions import SPANISH_QUESTIONS
from voiceloop.text.rules import parse_table, parse_word_set


class SpanishLanguage(LocalizedLanguage):
    """Spanish of Spain."""

    compound_phones = SPANISH_PHONES
    question_rules = SPANISH_QUESTIONS
    comparison_words = parse_comparison_words(
        "distinto de, menor o igual que, mayor o igual que, menor que, mayor que"
    )
    operator_words = parse_operator_words("menos, más, por, entre, igual a, elevado a, a, y")
    punctuation_names = parse_punctuation_names(
        """punto, coma, interrogación, exclamación, dos puntos, punto y coma, guion, barra, arroba,
        espacio"""
    )
    feminine_pattern = (
        r"\w+(?:as?|[csx]ión|[csx]iones|[dt]ad(?:es)?|tud(?:es)?|umbres?)|vez|veces|mujer(?:es)?"
        "|(?:noche|tarde|calle|clase|parte|llave|fuente|frase|serie|especie|madre|mano|foto|moto)s?"
        "|(?:flor|ley|red|región|region|imagen|imágen|razón|razon)(?:es)?"
    )
    masculine_pattern = (
        r"(?:día|mapa|planeta|\w*(?:grama|blema|stema|ista)|tema|idioma|clima|poema|atleta)s?"
    )
    plural_pattern = r"\w+s"
    labels = parse_word_set(
        "página número capítulo tomo acto parte artículo libro título línea sala fase volumen"
    )
    ordinal_suffixes = dict.fromkeys(
        ("º", "°", "er", "o", "ro", "do", "to", "ero", "os"), MASCULINE
    ) | dict.fromkeys(("ª", "a", "ra", "da", "ta", "era", "as"), FEMININE)
    half_words = "un medio", "medio", "media"
    mixed_half_template = "{whole} y {half}"
    has_half_after_noun = True
    fraction_names = parse_table("3=tercio")
    ratio_word = "a"
    per_word = "por"
    unit_ids = parse_table("seg=second, hs=hour, hrs=hour, gr=gram")
    scales = parse_nouns(
        "k K=mil, M mill.=millón/millones, bill.=billón/billones, trill.=trillón/trillones"
    )
    scale_connector = "de"
    currencies = parse_currencies(
        """€ EUR=euro/euros:céntimo/céntimos, $ US$ USD=dólar/dólares:centavo/centavos,
        £ GBP=libra/libras:penique/peniques, ¥=yen/yenes, ₽=rublo/rublos,
        MXN ARS CLP COP=peso/pesos:centavo/centavos"""
    )
    price_template = "{major} con {minor}"
    year_cues = parse_word_set("en desde hasta año hacia")
    date_connector = "de"
    hour_marker_pattern = "horas?|hrs?|hs?"
    time_cues = parse_word_set("las")
    abbreviations = parse_table(
        """sr.=señor, sra.=señora, srta.=señorita, sres.=señores, dr.=doctor, dra.=doctora,
        prof.=profesor, lic.=licenciado, ing.=ingeniero, dña.=doña, sta.=santa, sto.=santo,
        avda.=avenida, av.=avenida, c/=calle, pza.=plaza, esq.=esquina, núm.=número, n.º=número,
        nº=número, n°=número, pág.=página, págs.=páginas, p.=página, cap.=capítulo, art.=artículo,
        tel.=teléfono, aprox.=aproximadamente, p.ej.=por ejemplo, dpto.=departamento, s.=siglo"""
    )
    final_abbreviations = parse_table(
        """etc.=etcétera, ud.=usted, uds.=ustedes, vd.=usted, ee.uu.=estados unidos,
        a.c.=antes de cristo, d.c.=después de cristo, a.m.=A M, p.m.=P M, am=A M, pm=P M,
        cía.=compañía"""
    )
    letter_titles = parse_table("D.=don")
    letter_names = parse_table("Y=i griega")
    spelled_acronym_pattern = "(?!sí$|ay$|oh$|ok$)(?:[a-z]{2}|ong|adn|oms|[^aeiouáéíóú]{2}[a-z])"
    century_pattern = "siglos?|s"
    king_pattern = (
        "carlos|felipe|fernando|alfonso|juan|pablo|luis|enrique|pedro|jaime|benedicto|pío|león|jorge"
        "|eduardo|guillermo|federico|nicolás|alejandro|napoleón|ramsés|sancho|francisco"
    )
    queen_pattern = "isabel|juana|catalina|maría|margarita|cleopatra"
    max_regnal_ordinal = 10

    def guess_gender(self, noun: str) -> str:
        return "" if noun == "por" else super().guess_gender(noun)  # "veintiuno por ciento"

    def spell_ordinal(self, value: int, inflection: Inflection = COUNTING) -> str:
        """A masculine `inflection` is the form before a noun: "primer", "tercer"."""
        if inflection.gender == MASCULINE:
            return self.spell_number(value, "ordinal-masculine-adjective")
        return super().spell_ordinal(value, inflection)

    def spell_regnal_number(self, value: int, name: str, gender: str) -> str:
        return super().spell_regnal_number(value, name, gender if gender == FEMININE else "")

    def spell_denominator(self, denominator: int) -> str:
        if not 10 < denominator < 100:
            return super().spell_denominator(denominator)
        stem = self.spell_cardinal(denominator, Inflection(MASCULINE)).replace(" y ", "i")
        return stem.translate(str.maketrans("éóú", "eou")).removesuffix("a") + "avo"

    def pluralize_denominator(self, name: str) -> str:
        return f"{name}s"

    def spell_time(self, hour: int, minute: int, has_marker: bool, previous_word: str) -> str:
        words = self.spell_cardinal(hour, Inflection(FEMININE))
        if minute:
            return f"{words} y {self.spell_cardinal(minute)}"
        return f"{words} horas" if hour != 1 and (has_marker or not 0 < hour <= 12) else words


class LatinAmericanSpanishLanguage(SpanishLanguage):
    """Spanish of Latin America, where `$` is the peso in most countries."""

    has_ordinal_first_day = True
    groups_with_comma = True
    currencies = SpanishLanguage.currencies | {"$": SpanishLanguage.currencies["MXN"]}
