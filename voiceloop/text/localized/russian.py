"""Russian."""

import re
from decimal import Decimal

from voiceloop.text.generic.language import (
    parse_comparison_words,
    parse_operator_words,
    parse_punctuation_names,
)
from voiceloop.text.localized import cldr, russian_grammar, russian_rules
from voiceloop.text.localized.grammar import (
    ACCUSATIVE,
    COUNTING,
    DATIVE,
    FEMININE,
    GENITIVE,
    INSTRUMENTAL,
    MASCULINE,
    NEUTER,
    NOMINATIVE,
    PLURAL,
    PREPOSITIONAL,
    WORD_END,
    Inflection,
    Neighbors,
    NounForms,
    parse_currencies,
    parse_nouns,
)
from voiceloop.text.localized.language import LocalizedLanguage
from voiceloop.text.localized.russian_grammar import STRESS_ACCENT
from voiceloop.text.phone_tables import RUSSIAN_PHONES
from voiceloop.text.questions import RUSSIAN_QUESTIONS
from voiceloop.text.rules import NormalizationRule, parse_table, parse_word_set

_NAME_CASES = parse_table(
    f"а={GENITIVE}, я={GENITIVE}, у={DATIVE}, ю={DATIVE}, м={INSTRUMENTAL}, е={PREPOSITIONAL}"
)
_QUEEN_CASES = parse_table(
    f"ы={GENITIVE}, и={GENITIVE}, е={DATIVE}, у={ACCUSATIVE}, й={INSTRUMENTAL}"
)
_DECIMAL_DENOMINATORS = 10, 100, 1000, 10_000
# Common words that espeak stresses on another syllable, or in their rarer sense.
_ACCENTED_WORDS = {
    word.replace(STRESS_ACCENT, ""): word
    for word in parse_word_set(
        """со́рок сорока́ трёхсо́того четырёхсо́т четырёхсо́того нуля́ году́ часа́ утра́ ве́чера рубля́
        рублю́ уже́ пото́м тому́ моя́ мою́ мои́ твоя́ своя́ семья́ го́рода бе́рег бе́рега земли́ воды́
        глаза́ страны́ войны́ сто́роны"""
    )
}


class RussianLanguage(LocalizedLanguage):
    """Russian, in which a number takes a case from its preposition, and gives one to its noun."""

    compound_phones = RUSSIAN_PHONES
    question_rules = RUSSIAN_QUESTIONS
    comparison_words = parse_comparison_words(
        "не равно, меньше или равно, больше или равно, меньше, больше"
    )
    operator_words = parse_operator_words(
        "минус, плюс, умножить на, разделить на, равно, в степени, —, и"
    )
    punctuation_names = parse_punctuation_names(
        """точка, запятая, вопросительный знак, восклицательный знак, двоеточие, точка с запятой,
        дефис, косая черта, собака, пробел"""
    )
    feminine_pattern = r"\w+[ая]|\w+сть|ночь|вещь|жизнь|дверь|тетрадь|площадь|мать|дочь"
    masculine_pattern = "мужчина|папа|дедушка|дядя|коллега|судья"
    labels = parse_word_set("глава часть том страница номер пункт статья раздел дом квартира")
    half_words = ("одна вторая",) * 3
    mixed_half_template = "{whole} с половиной"
    one_and_a_half_words = "полтора", "полторы"
    ratio_word = ""
    per_word = "за"
    unit_ids = parse_table(
        """км=kilometer, м=meter, см=centimeter, мм=millimeter, км²=square-kilometer,
        м²=square-meter, м2=square-meter, кв. м=square-meter, кв. км=square-kilometer,
        м³=cubic-meter, га=hectare, л=liter, мл=milliliter, т=tonne, кг=kilogram, г=gram, гр=gram,
        мг=milligram, ч=hour, ч.=hour, мин=minute, мин.=minute, с=second, сек=second, сек.=second,
        мс=millisecond, км/ч=kilometer-per-hour, м/с=meter-per-second, Вт=watt, кВт=kilowatt,
        МВт=megawatt, кВт·ч=kilowatt-hour, В=volt, А=ampere, Гц=hertz, кГц=kilohertz, МГц=megahertz,
        ГГц=gigahertz, ккал=kilocalorie, КБ=kilobyte, Кб=kilobyte, МБ=megabyte, Мб=megabyte,
        ГБ=gigabyte, Гб=gigabyte, ТБ=terabyte, °С=celsius"""
    )
    scales = parse_nouns(
        """тыс.=тысяча/тысячи/тысяч, млн.=миллион/миллиона/миллионов,
        млрд.=миллиард/миллиарда/миллиардов, трлн.=триллион/триллиона/триллионов"""
    )
    currencies = parse_currencies(
        """₽ RUB руб. р.=рубль/рубля/рублей:копейка/копейки/копеек, коп.=копейка/копейки/копеек,
        € EUR=евро:цент/цента/центов, $ USD долл.=доллар/доллара/долларов:цент/цента/центов,
        £ GBP=фунт/фунта/фунтов:пенс/пенса/пенсов, ¥=иена/иены/иен, шт.=штука/штуки/штук"""
    )
    price_template = "{major} {minor}"
    year_noun_pattern = rf"(?: ?(?:года|г\.?){WORD_END})?"
    hour_marker_pattern = r"час(?:а|ов)?|ч"
    time_cues = parse_word_set("в к")
    reads_telephone_groups = True
    abbreviations = parse_table(
        """т.е.=то есть, т.к.=так как, т.н.=так называемый, т.ч.=том числе, напр.=например,
        см.=смотри, ул.=улица, просп.=проспект, пер.=переулок, пл.=площадь, кв.=квартира, д.=дом,
        стр.=страница, с.=страница, рис.=рисунок, табл.=таблица, гл.=глава, тел.=телефон,
        проф.=профессор, акад.=академик, тов.=товарищ, г-н=господин, г-жа=госпожа, №=номер,
        §=параграф, на ул.=на улице, на стр.=на странице, на рис.=на рисунке,
        в табл.=в таблице"""
    )
    final_abbreviations = parse_table(
        "т.д.=так далее, т.п.=тому подобное, др.=другие, н.э.=нашей эры, обл.=область"
    )
    letter_titles = parse_table("г.=город")
    letter_names = parse_table("В=вэ, К=ка, С=эс")
    spelled_acronym_pattern = (
        "(?!сша$|сми$|кто$|где$|все$|два$|три$)(?:ес|ип|ао|ооо|[^аеёиоуыэюяa-z]{2}[а-я])"
    )
    century_pattern = r"съезд\w*|созыв\w*|квартал\w*|тысячелети\w+"
    king_pattern = (
        "(?:п[её]тр|александр|никола|иван|пав[е]?л|людовик|карл|генрих|фридрих"
        "|вильгельм|георг|васили|наполеон|ричард|филипп|бенедикт|алекси|рамзес)(?:[йаяуюе]|[оеё]м)?"
    )
    queen_pattern = "(?:екатерин|елизавет|мари|анн|изабелл)(?:[аяыиеую]|[ое]й)"

    def build_word_rules(self) -> list[NormalizationRule]:
        return russian_rules.build_word_rules(self)

    def build_number_rules(self) -> list[NormalizationRule]:
        return russian_rules.build_number_rules(self)

    def correct_phones(self, word: str, phones: tuple[str, ...]) -> tuple[str, ...]:
        """Follow a written stress accent, which espeak ignores."""
        word = _ACCENTED_WORDS.get(word, word)
        return russian_grammar.move_stress(word, phones) if STRESS_ACCENT in word else phones

    def is_sentence_final_dot(self, previous_piece: str, stem: str, next_piece: str) -> bool:
        follows_number = re.search(r"[\dIVX]$", previous_piece) or re.match(r"\d", stem)
        if follows_number and re.fullmatch(r"[\d-]*(?:гг?|вв?)", stem):
            return self.is_sentence_start(next_piece)
        return super().is_sentence_final_dot(previous_piece, stem, next_piece)

    def infer_case(self, neighbors: Neighbors) -> str:
        return russian_grammar.infer_case(neighbors)

    def infer_inflection(self, value: int, neighbors: Neighbors) -> Inflection:
        noun, case = neighbors.next_word.lower(), self.infer_case(neighbors)
        if len(noun) < 3 or self.is_function_word(noun) or neighbors.previous_word in self.labels:
            return Inflection(
                case=case if neighbors.previous_word not in self.labels else NOMINATIVE
            )
        if value % 10 != 1 or value % 100 == 11:
            is_feminine = re.fullmatch(r"\w+(?:[ыи]|ые|ие)", noun) and not noun.endswith("ми")
            return Inflection(FEMININE if is_feminine else MASCULINE, case)
        if case == ACCUSATIVE and re.fullmatch(r"\w+[^иь]е", noun):
            return Inflection(
                FEMININE if noun.endswith(("ице", "ке", "те", "не")) else MASCULINE, PREPOSITIONAL
            )
        if case in (NOMINATIVE, ACCUSATIVE):
            if noun.endswith(("у", "ю")):
                return Inflection(FEMININE, ACCUSATIVE)
            return Inflection(
                NEUTER if noun[-1] in "оеё" and noun != "евро" else self.guess_gender(noun)
            )
        feminine_endings = {GENITIVE: ("ы", "и"), DATIVE: ("е", "и"), INSTRUMENTAL: ("й", "ью")}
        is_feminine = noun.endswith(feminine_endings.get(case, ()))
        return Inflection(FEMININE if is_feminine else MASCULINE, case)

    def infer_ordinal_inflection(self, neighbors: Neighbors) -> Inflection:
        noun = neighbors.next_word.lower()
        return Inflection(MASCULINE, _NAME_CASES.get(noun[-1:], NOMINATIVE))

    def inflect_noun(self, forms: NounForms, value: Decimal, case: str = NOMINATIVE) -> str:
        category = cldr.get_plural_category(value, self.locale)
        return russian_grammar.decline_noun(forms, category, case)

    def spell_cardinal(self, value: int, inflection: Inflection = COUNTING) -> str:
        return russian_grammar.spell_number(value, inflection, is_ordinal=False)

    def spell_ordinal(self, value: int, inflection: Inflection = COUNTING) -> str:
        return russian_grammar.spell_number(value, inflection, is_ordinal=True)

    def spell_decimal(self, integer: int, decimals: str, case: str = NOMINATIVE) -> str:
        if len(decimals) > len(_DECIMAL_DENOMINATORS):
            return super().spell_decimal(integer, decimals)
        whole = self.spell_cardinal(integer, Inflection(FEMININE, case))
        whole_noun = "цел" + self._spell_denominator(integer, 5, case).removeprefix("пят")
        denominator = _DECIMAL_DENOMINATORS[len(decimals) - 1]
        return f"{whole} {whole_noun} {self.spell_fraction(int(decimals), denominator, case)}"

    def spell_fraction(self, numerator: int, denominator: int, case: str = NOMINATIVE) -> str:
        words = self.spell_cardinal(numerator, Inflection(FEMININE, case))
        return f"{words} {self._spell_denominator(numerator, denominator, case)}"

    def spell_year(self, year: int) -> str:
        return f"{self.spell_ordinal(year, Inflection(MASCULINE, GENITIVE))} года"

    def spell_day(self, day: int, previous_word: str) -> str:
        is_direct = previous_word in ("по", "на", "за", "сегодня", "завтра")
        case = self.infer_case(Neighbors(previous_word))
        case = NOMINATIVE if is_direct else GENITIVE if case in (NOMINATIVE, ACCUSATIVE) else case
        return self.spell_ordinal(day, Inflection(NEUTER, case))

    def spell_time(self, hour: int, minute: int, has_marker: bool, previous_word: str) -> str:
        case = self.infer_case(Neighbors(previous_word))
        hours = self.spell_cardinal(hour, Inflection(MASCULINE, case))
        if not minute:
            forms = cldr.get_unit_forms("hour", self.locale)
            return f"{hours} {self.inflect_noun(forms, Decimal(hour), case)}"
        minutes = self.spell_cardinal(minute, Inflection(FEMININE, case))
        return f"{hours} {'ноль ' * (minute < 10)}{minutes}"

    def spell_regnal_number(self, value: int, name: str, gender: str) -> str:
        cases = _QUEEN_CASES if gender == FEMININE else _NAME_CASES
        return self.spell_ordinal(value, Inflection(gender, cases.get(name[-1:], NOMINATIVE)))

    def _spell_denominator(self, numerator: int, denominator: int, case: str) -> str:
        if numerator % 10 == 1 and numerator % 100 != 11:
            return self.spell_ordinal(denominator, Inflection(FEMININE, case))
        case = GENITIVE if case in (NOMINATIVE, ACCUSATIVE) else case
        return self.spell_ordinal(denominator, Inflection(PLURAL, case))
