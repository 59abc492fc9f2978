"""The syntax and the values of Roman numerals."""

from itertools import pairwise

NUMERAL = r"(?=[IVXLCDM])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})"

_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def parse_numeral(numeral: str) -> int:
    """Return the value of the upper-case Roman `numeral`."""
    values = [_VALUES[letter] for letter in numeral]
    return sum(
        -value if value < next_value else value for value, next_value in pairwise([*values, 0])
    )
