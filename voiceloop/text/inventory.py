"""A model's phone inventory, and the mapping of any other phone to its nearest member."""

import unicodedata
from collections.abc import Sequence

import numpy as np

PAUSE = "_"

# The IPA chart. Vowels: rows from close to open, columns from front to back, each cell
# unrounded/rounded. Consonants: rows by manner, columns from lips to glottis, voiceless/voiced.
_VOWELS = """
i/y   ɨᵻ/ʉ   ɯ/u
ɪ/ʏ   /      /ʊ
e/ø   ɘ/ɵ    ɤ/o
ɛ/œ   əɚɜɝ/ɞ ʌ/ɔ
æ/    ɐ/     /
a/ɶ   /      ɑ/ɒ
"""
_CONSONANTS = """
/m   /ɱ  /   /n   /    /ɳ   /ɲ   /ŋ    /ɴ  /
p/b  /   /   t/d  /    ʈ/ɖ  c/ɟ  k/ɡg  q/ɢ ʔ/
ɸ/β  f/v θ/ð sɬ/zɮ ʃ/ʒ ʂ/ʐ  çɕ/ʝʑ x/ɣ  χ/  hħ/ɦʕ
ʍ/w  /ʋ  /   /ɹrɾ /ʀʁ  /ɻɽ  /jɥ  /ɰ    /   /
/    /   /   /lɫ  /    /ɭ   /ʎ   /ʟ    /   /
"""


def _parse_chart(table: str, kind: int, row_weight: float) -> dict[str, tuple[float, ...]]:
    return {
        letter: (kind, row * row_weight, column, side * 0.8)
        for row, line in enumerate(table.strip().splitlines())
        for column, cell in enumerate(line.split())
        for side, letters in enumerate(cell.split("/"))
        for letter in letters
    }


_CHART_COORDINATES = _parse_chart(_VOWELS, 0, 0.7) | _parse_chart(_CONSONANTS, 20, 1.5)
_UNCHARTED_COORDINATES = 10, 0, 0, 0  # for a phone with no letter on the chart
_GOAT_VOWELS = {"əʊ", "oʊ"}  # one phoneme in two accents, though aʊ is nearer on the chart
_NEIGHBOUR_DISTANCE = 0.6  # a neighbour that is this much further has 1/e of the weight


def _get_coordinates(phone: str) -> list[tuple[float, ...]]:
    decomposed = "".join(
        letter if letter in _CHART_COORDINATES else unicodedata.normalize("NFD", letter)
        for letter in phone
    )
    return [_CHART_COORDINATES[letter] for letter in decomposed if letter in _CHART_COORDINATES]


def is_ipa_phone(phone: str) -> bool:
    """Return whether `phone` has a letter of the IPA chart."""
    return bool(_get_coordinates(phone))


def is_vowel(phone: str) -> bool:
    """Return whether `phone` has a vowel letter."""
    return any(kind == 0 for kind, *_ in _get_coordinates(phone))


def _is_pause(phone: str) -> bool:
    return phone.startswith(PAUSE)


def _compute_phone_distance(phone: str, other_phone: str) -> float:
    """Sum the L1 chart distances of the first and the last letters, and a spelling penalty."""
    if {phone, other_phone} == _GOAT_VOWELS:
        return 0.1
    first, second = (
        _get_coordinates(phone) or [_UNCHARTED_COORDINATES] for phone in (phone, other_phone)
    )
    distance = sum(
        abs(first_value - second_value)
        for end in (0, -1)
        for first_value, second_value in zip(first[end], second[end], strict=True)
    )
    return distance + 0.1 * len(set(phone) ^ set(other_phone))


class PhoneInventory:
    """An ordered set of `phones`, in which a phone's id is its index."""

    def __init__(self, phones: Sequence[str]) -> None:
        self.phones = tuple(phones)
        self._ids = {phone: phone_id for phone_id, phone in enumerate(phones)}

    def get_phone_id(self, phone: str) -> int:
        """Return the id of `phone`, or of the nearest phone in the inventory."""
        if phone not in self._ids:
            candidates = [
                candidate for candidate in self.phones if _is_pause(candidate) == _is_pause(phone)
            ]
            nearest = min(
                candidates or self.phones,
                key=lambda candidate: _compute_phone_distance(phone, candidate),
            )
            self._ids[phone] = self._ids[nearest]
        return self._ids[phone]

    def find_nearest_phone(self, phone: str) -> str:
        """Return `phone` if it is in the inventory, or else the nearest phone that is."""
        return self.phones[self.get_phone_id(phone)]

    def compute_neighbour_weights(self, phone: str) -> np.ndarray:
        """Return a weight for each member, which falls with its distance from `phone`.

        The weights sum to 1, and those of pauses are 0.
        """
        distances = np.array(
            [
                np.inf if _is_pause(member) else _compute_phone_distance(phone, member)
                for member in self.phones
            ]
        )
        weights = np.exp((distances.min() - distances) / _NEIGHBOUR_DISTANCE)
        return weights / weights.sum()
