"""Portuguese, of Portugal and of Brazil."""

from dataclasses import replace

from voiceloop.text.generic.language import (
    parse_comparison_words,
    parse_operator_words,
    parse_punctuation_names,
)
from voiceloop.text.localized.grammar import FEMININE, MASCULINE, parse_currencies, parse_nouns
from voiceloop.text.localized.language import LocalizedLanguage
from voiceloop.text.phone_tables import PORTUGUESE_PHONES
from voiceloop.text.questions import PORTUGUESE_QUESTIONS
from voiceloop.text.rules import parse_table, parse_word_set


class PortugueseLanguage(LocalizedLanguage):
    """Portuguese of Portugal."""

    compound_phones = PORTUGUESE_PHONES
    question_rules = PORTUGUESE_QUESTIONS
    comparison_words = parse_comparison_words(
        "diferente de, menor ou igual a, maior ou igual a, menor que, maior que"
    )
    operator_words = parse_operator_words("menos, mais, vezes, sobre, igual a, elevado a, a, e")
    punctuation_names = parse_punctuation_names(
        """ponto, vírgula, interrogação, exclamação, dois pontos, ponto e vírgula, hífen, barra,
        arroba, espaço"""
    )
    locales = parse_table("pt=pt_PT")
    feminine_pattern = (
        r"\w+(?:[aã]s?|[çs]ão|[çs]ões|dades?|tudes?|ge(?:m|ns))|(?:vez|mulher|flor|cor|colher)(?:es)?"
        "|(?:noite|tarde|classe|parte|chave|fonte|frase|série|espécie|mãe|mão|foto|moto|lei|rede)s?"
        "|regi(?:ão|ões)|quest(?:ão|ões)"
    )
    masculine_pattern = (
        r"(?:dia|mapa|planeta|\w*(?:grama|blema|stema|ista)|tema|idioma|clima|poema|atleta)s?"
        "|coraç(?:ão|ões)"
    )
    plural_pattern = r"\w+s"
    labels = parse_word_set(
        "página número capítulo tomo ato parte artigo livro título linha sala fase volume"
    )
    ordinal_suffixes = dict.fromkeys(("º", "°", "o", "os"), MASCULINE) | dict.fromkeys(
        ("ª", "a", "as"), FEMININE
    )
    half_words = "um meio", "meio", "meia"
    mixed_half_template = "{whole} e {half}"
    has_half_after_noun = True
    fraction_names = parse_table("3=terço")
    ratio_word = "a"
    per_word = "por"
    unit_ids = parse_table("seg=second, hs=hour")
    scales = parse_nouns("k K=mil, M mi=milhão/milhões, bi=bilhão/bilhões, tri=trilhão/trilhões")
    scale_connector = "de"
    currencies = parse_currencies(
        """€ EUR=euro/euros:cêntimo/cêntimos, R$ BRL=real/reais:centavo/centavos,
        $ US$ USD=dólar/dólares:centavo/centavos, £ GBP=libra/libras:pêni/pence, ¥=iene/ienes,
        ₽=rublo/rublos"""
    )
    price_template = "{major} e {minor}"
    year_cues = parse_word_set("em desde até ano")
    date_connector = "de"
    hour_marker_pattern = "horas?|hs?"
    time_cues = parse_word_set("às das")
    time_templates = "{hour} {hour_noun}", "{hour} {hour_noun} e {minute}"
    abbreviations = parse_table(
        """sr.=senhor, sra.=senhora, srta.=senhorita, srs.=senhores, dr.=doutor, dra.=doutora,
        prof.=professor, profa.=professora, eng.=engenheiro, exmo.=excelentíssimo,
        exma.=excelentíssima, sta.=santa, sto.=santo, av.=avenida, n.º=número, nº=número, n°=número,
        pág.=página, págs.=páginas, p.=página, cap.=capítulo, art.=artigo, tel.=telefone,
        aprox.=aproximadamente, p.ex.=por exemplo, apto.=apartamento, séc.=século, §=parágrafo"""
    )
    final_abbreviations = parse_table(
        """etc.=et cetera, a.c.=antes de cristo, d.c.=depois de cristo, ltda.=limitada,
        lda.=limitada, cia.=companhia"""
    )
    letter_titles = parse_table("D.=dom")
    letter_names = parse_table("A=á, E=é, O=ó")
    spelled_acronym_pattern = "(?!só$|oi$|oh$|ok$)(?:[a-z]{2}|oms|[^aeiouáéíóúãõ]{2}[a-z])"
    century_pattern = "séculos?|séc"
    king_pattern = (
        "pedro|joão|manuel|afonso|carlos|filipe|fernando|sancho|paulo|luís|henrique|bento|pio|leão"
        "|jorge|eduardo|guilherme|frederico|nicolau|alexandre|napoleão|josé|francisco"
    )
    queen_pattern = "maria|isabel|elizabeth|catarina|cleópatra"
    max_regnal_ordinal = 10

    def spell_number(self, value: int, ruleset: str) -> str:
        words = super().spell_number(value, ruleset)
        return words.removeprefix("um ") if words.startswith("um mil milhões") else words

    def spell_denominator(self, denominator: int) -> str:
        if not 10 < denominator < 100:
            return super().spell_denominator(denominator)
        return f"{self.spell_cardinal(denominator)} avos"

    def pluralize_denominator(self, name: str) -> str:
        return f"{name}s"


class BrazilianPortugueseLanguage(PortugueseLanguage):
    """Portuguese of Brazil, whose yes-or-no questions fall after the last stressed vowel."""

    question_rules = replace(PORTUGUESE_QUESTIONS, has_peak=True)
    has_ordinal_first_day = True
