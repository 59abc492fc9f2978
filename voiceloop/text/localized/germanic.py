"""What German and Dutch share: years in hundreds, and long compound number words."""

from typing import ClassVar

from voiceloop.text.localized import cldr
from voiceloop.text.localized.language import LocalizedLanguage


class GermanicLanguage(LocalizedLanguage):
    """A language that reads 1984 as "nineteen hundred eighty-four"."""

    compound_break_pattern = (
        f"(?:(?<=hundert)|(?<=tausend)|(?<=honderd)|(?<=duizend)){cldr.SOFT_HYPHEN}"
    )
    spelled_acronym_pattern = (
        "(?!uno$|ufo$|tüv$|dax$|pin$|abi$|ram$|rom$|lan$|gau$|nee$|ja$)[a-z]{2,3}"
    )
    hundred_word: ClassVar[str]

    def spell_year(self, year: int) -> str:
        if not 1100 <= year < 2000:
            return self.spell_cardinal(year)
        century, rest = divmod(year, 100)
        words = self.spell_cardinal(century) + self.hundred_word
        return f"{words} {self.spell_cardinal(rest)}" if rest else words
