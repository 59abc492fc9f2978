import pytest

from voiceloop.text.inventory import PAUSE, PhoneInventory, is_vowel

ENGLISH_TEXT = "p b t d k ɡ m n ŋ f v s z ʃ h l ɹ w j i ɪ ɛ æ ə ʌ ɑː ɔː ʊ uː oʊ aʊ"
ENGLISH_PHONES = [PAUSE, *ENGLISH_TEXT.split()]


@pytest.mark.parametrize(
    ("phone", "neighbours"),
    [("əʊ", {"oʊ"}), ("y", {"i", "ɪ"}), ("ɲ", {"ŋ", "n"}), ("nʲ", {"n", "m"}), ("ɔ̃", {"ɔː", "ʌ"})],
)
def test_new_phone_starts_among_its_articulatory_neighbours(phone, neighbours):
    weights = PhoneInventory(ENGLISH_PHONES).compute_neighbour_weights(phone)
    by_phone = dict(zip(ENGLISH_PHONES, weights, strict=True))
    assert (weights.sum(), by_phone[PAUSE]) == (pytest.approx(1), 0)
    assert sum(by_phone[neighbour] for neighbour in neighbours) > 0.4
    assert sum(by_phone[other] for other in by_phone if is_vowel(other) != is_vowel(phone)) < 1e-6
