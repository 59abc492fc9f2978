"""Festival's US phones, which the original release uses, and their IPA."""

from voiceloop.text.inventory import PhoneInventory

_TABLE = """
aa ɑː  ae æ  ah ʌ  ao ɔː  aw aʊ  ax ə  ay aɪ  b b  ch tʃ  d d  dh ð  eh ɛ  er ɜː  ey eɪ  f f  g ɡ
hh h  i #17  ih ɪ  iy iː  jh dʒ  k k  l l  m m  n n  ng ŋ  ow oʊ  oy ɔɪ  p p  pau _  r ɹ  s s
sh ʃ  ssil __  t t  th θ  uh ʊ  uw uː  v v  w w  y j  z z  zh ʒ
"""
# In the order of the original's ids.
FESTIVAL_TO_IPA = dict(zip(_TABLE.split()[::2], _TABLE.split()[1::2], strict=True))
_IPA_BY_ID = list(FESTIVAL_TO_IPA.values())
# The original's table has an `i`, which Festival never emits. In IPA it would capture espeak's "i".
UNUSED_FESTIVAL_PHONE = FESTIVAL_TO_IPA["i"]
_FESTIVAL_INVENTORY = PhoneInventory(
    [phone for phone in _IPA_BY_ID if phone != UNUSED_FESTIVAL_PHONE]
)

# Festival's other phones and silences, which a file's own table may name.
_EXTRA_FESTIVAL_TO_IPA = {
    "axr": "ɚ",
    "dx": "ɾ",
    "el": "l",
    "em": "m",
    "en": "n",
    "nx": "n",
    "hv": "h",
}
_EXTRA_FESTIVAL_TO_IPA |= dict.fromkeys(("sil", "h#", "brth"), "_")

# espeak's phones whose nearest on the IPA chart is not the one that Festival uses.
_ESPEAK_OVERRIDES = {"ɚ": "ɜː", "ɾ": "t", "ᵻ": "ɪ", "ɐ": "ə"}


def convert_festival_to_ipa(name: str) -> str:
    """Convert Festival's phone `name` to IPA. Any other name is assumed to be IPA already."""
    return FESTIVAL_TO_IPA.get(name) or _EXTRA_FESTIVAL_TO_IPA.get(name, name)


def get_festival_phone_id(phone: str) -> int:
    """Return the original release's id of the Festival phone nearest to the IPA `phone`."""
    return _IPA_BY_ID.index(
        _FESTIVAL_INVENTORY.find_nearest_phone(_ESPEAK_OVERRIDES.get(phone, phone))
    )


def get_festival_phone(phone_id: int) -> str:
    """Return the IPA of `phone_id`, or a placeholder: the original's models have extra rows."""
    return _IPA_BY_ID[phone_id] if phone_id < len(_IPA_BY_ID) else f"#{phone_id}"
