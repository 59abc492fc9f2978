"""The letters and symbols that can be read in English."""

import string
import unicodedata

from voiceloop.text.rules import (
    SUPERSCRIPT_DIGITS,
    TOKEN_END,
    VULGAR_FRACTIONS,
    NormalizationRule,
    build_alternation,
    parse_table,
)

# espeak reads "résumé" and "piñata" better with these accents; others can make it spell a word.
LETTERS = frozenset(string.ascii_letters + "éÉñÑ")

SYMBOLS = parse_table(
    """&=and, @=at, %=percent, ‰=per mille, +=plus, ×=times, ÷=divided by, ±=plus or minus,
    −=minus, ≠=is not equal to, ≤=is at most, ≥=is at least, ≈=is about, °=degrees, §=section,
    ¶=paragraph, ©=copyright, ®=registered, ™=trademark, $=dollars, £=pounds, €=euros, ¥=yen,
    ₹=rupees, ₽=rubles, ₩=won,
    ¢=cents, №=number, #=hash, ²=squared, ³=cubed, √=the square root of, ∞=infinity,
    π=pi"""
) | {"=": "equals"}
_OPERATORS = parse_table("<=is less than, >=is greater than, *=times, ^=to the power of")
_CODE_OPERATORS = {
    **dict.fromkeys(["!=", "!==", "<>", "=/="], SYMBOLS["≠"]),
    **dict.fromkeys(["==", "==="], "equals"),
    **dict.fromkeys(["->", "=>"], "to"),
    ">=": SYMBOLS["≥"],
    "<=": SYMBOLS["≤"],
    "-=": "minus equals",
    "*=": "times equals",
    "&&": "and",
    "||": "or",
}
_CODE_OPERATOR = build_alternation(_CODE_OPERATORS)
_WITHOUT_DECOMPOSITION = parse_table(
    """ß=ss, æ=ae, Æ=Ae, œ=oe, Œ=Oe, ø=o, Ø=O, ł=l, Ł=L, đ=d, Đ=D, ð=th, Ð=Th, þ=th, Þ=Th, ı=i,
    ħ=h, ʻ=', ⁄=/, ′=', ″=", º=°, ℃=°C, ℉=°F, µ=μ"""
)


def fold_characters(piece: str) -> str:
    """Remove accents, ligatures and styling from `piece`. Other scripts are unchanged."""
    return piece if piece.isascii() else "".join(map(_fold_character, piece))


def _fold_character(character: str) -> str:
    if (
        character in LETTERS
        or character in SYMBOLS
        or character in f"{VULGAR_FRACTIONS}{SUPERSCRIPT_DIGITS}⁻⁺"
    ):
        return character
    if character in _WITHOUT_DECOMPOSITION:
        return _WITHOUT_DECOMPOSITION[character]
    if character.isdecimal():
        return str(int(character))
    parts = unicodedata.normalize("NFKD", character)
    base = "".join(part for part in parts if not unicodedata.combining(part))
    if base.isdecimal():
        return f"_{base}_"  # a subscript or a circled number is separate from adjacent digits
    return base if base.isascii() and " " not in base else character


RULES = [
    NormalizationRule(rf"(?<=\b[A-G])#{TOKEN_END}|♯", lambda _: "sharp"),
    # These need operands, spaced alike: "=== Title ===" and "Wow!= no" have no operator.
    NormalizationRule(
        rf"(?<=\S )(?:{_CODE_OPERATOR})(?= \S)|(?<=[\w)\]])(?:{_CODE_OPERATOR})(?=[-\w($\"'])"
        r"|[<>]=(?= ?[-\w$£€])",
        lambda match: _CODE_OPERATORS[match[0]],
    ),
    NormalizationRule("♭", lambda _: "flat"),
    NormalizationRule(r"(?<=[\d\"'])x(?=\d)|(?<=[\d\"'] )x(?= \d)", lambda _: "by"),
    NormalizationRule(r"#(?= ?\d)", lambda _: "number"),
    NormalizationRule(r"~(?= ?[\d$£€])", lambda _: "about"),
    NormalizationRule(
        r"(?:(?<=\d)|(?<=\d ))[<>*^](?= ?\d)|(?<=\w )[<>](?= -?\w)"
        r"|(?<=\b[a-z])[<>](?=-?\d)",
        lambda match: _OPERATORS[match[0]],
    ),
    NormalizationRule(r"(?<!\w)<(?=\d)", lambda _: "less than"),
    NormalizationRule(r"(?<!\S)>(?=\d)", lambda _: "more than"),
    # Headings and rules in plain text.
    NormalizationRule(r"#{2,}|={3,}|(?<!\S)#(?= [A-Z])", lambda _: ""),
    NormalizationRule(build_alternation(SYMBOLS), lambda match: SYMBOLS[match[0]]),
]
