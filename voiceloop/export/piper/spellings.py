"""Piper's symbols, and the phones that they spell in a language.

A host passes espeak's IPA one code point at a time, without the boundaries between phones.
"""

import random
import unicodedata

from voiceloop.text import espeak
from voiceloop.text.inventory import PhoneInventory, is_ipa_phone
from voiceloop.text.languages import get_language
from voiceloop.text.words import STRESS_MARKS

# In the order of Piper's default ids, which some hosts use without reading the JSON.
DEFAULT_SYMBOLS = (
    "_^$ !'(),-.:;?abcdefhijklmnopqrstuvwxyzæçðøħŋœǀǁǂǃɐɑɒɓɔɕɖɗɘəɚɛɜɞɟɠɡɢɣɤɥɦɧɨɪɫɬɭɮɯɰɱɲɳɴɵɶɸɹɺɻɽɾ"
    'ʀʁʂʃʄʈʉʊʋʌʍʎʏʐʑʒʔʕʘʙʛʜʝʟʡʢʲˈˌːˑ˞βθχᵻⱱ0123456789\u0327\u0303\u032a\u032f\u0329ʰˤε↓#"↑'
    "\u033a\u033bgʦX\u031d\u030aɝʷ"
)
MAX_SPELLING_LENGTH = 5

# espeak reads random words of these letters, to reveal a language's phones. Vowels are repeated.
_PROBE_ALPHABETS = {
    "aaaeeeiiooouubcdfghhjklllmnnpqrrrssttvwxyz": 2500,
    "aeiouàáâãäåæçèéêëíîïñòóôõöøùúûüýąćčęěłńőřśšůűźżžcdlnrst": 400,
    "ааееёииооуыэюяіїєбвгджзйклмнпрстфхцчшщьь": 600,
}
_PROBE_WORD_LENGTH = 5
_PROBE_NUMBER_COUNT = 120  # numbers are read in any language, whatever its script


def list_phone_spellings(language: str, inventory: PhoneInventory) -> dict[str, tuple[str, ...]]:
    """Return our phones for each of espeak's in the code `language`, which are spelled in NFD.

    Of each tuple, the phone that would take the stress has a stress mark.
    """
    letters_with_modifiers = [
        phone for phone in inventory.phones if not any(map(is_ipa_phone, phone[1:]))
    ]
    phones = {*DEFAULT_SYMBOLS, *letters_with_modifiers, *get_language(language).compound_phones}
    spellings = {}
    for phone in sorted(phones | _probe_phones(language)):
        spelling = unicodedata.normalize("NFD", phone)
        is_letter = unicodedata.category(spelling[0]) in ("Ll", "Lo")
        if is_letter and len(spelling) <= MAX_SPELLING_LENGTH:
            spellings[spelling] = espeak.split_phones(STRESS_MARKS[0] + phone, language)
    return spellings


def _probe_phones(language: str) -> set[str]:
    """Return the phones that espeak gives in `language`, before any compound one is split."""
    rng = random.Random(0)
    words = [
        "".join(rng.choices(alphabet, k=_PROBE_WORD_LENGTH))
        for alphabet, word_count in _PROBE_ALPHABETS.items()
        for _ in range(word_count)
    ]
    words += map(str, range(_PROBE_NUMBER_COUNT))
    return {
        phone.lstrip(STRESS_MARKS)
        for word in words
        if "(" not in (ipa := espeak.convert_text_to_ipa(word, language))  # a switch of language
        for phone in ipa.replace("_", " ").split()
        if phone.lstrip(STRESS_MARKS)
    }
