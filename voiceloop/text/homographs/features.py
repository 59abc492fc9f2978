"""The classifier's features of the words around a homograph."""

import re
from collections.abc import Sequence

from voiceloop.text.english import vocabulary
from voiceloop.text.rules import parse_table, parse_word_set
from voiceloop.text.terms import SpokenTerm

_WORDS_BY_CLOSED_CLASS = parse_table(
    """article=the a an, possessive=my your his its our their whose, her=her,
    determiner=this each every another any some no either neither, that=that which who,
    plural determiner=these those many several few both all various most other such, to=to,
    modal=will would can could shall should may might must cannot can't won't wouldn't couldn't
        shouldn't i'll we'll you'll he'll she'll they'll let's please,
    do=do does did don't doesn't didn't, not=not never, subject=I we you they, singular=he she,
    it=it, object=me him us them myself yourself himself herself itself themselves something
        anything everything nothing someone anyone everyone,
    be=is are am be being i'm it's that's he's she's we're you're they're isn't aren't,
    was=was were been wasn't weren't,
    have=has have had having i've we've you've they've hasn't haven't hadn't, of=of,
    preposition=in on at by for from with into onto about through during without within between
        against under over after before across among around upon via per near toward towards,
    particle=up down out off away back together apart, and=and or, as=as than like,
    conjunction=but because if when while although though since unless until where whether so,
    question=how what why, degree=very too more less quite rather extremely fairly pretty,
    adverb=also often always then now still just only even usually sometimes already again ever here
        there soon later today tomorrow,
    number=zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
        ninety hundred thousand million billion"""
)
CLOSED_CLASSES = {
    word: name for name, words in _WORDS_BY_CLOSED_CLASS.items() for word in words.split()
}
_SUFFIX = re.compile(
    r"(?<=\w\w)(?:'s|ed|ing|ly|(?<![sui])s|[ts]ion|ment|ity|ness|[ae]nce|al|ic|ive|ous|ble|er)$"
)
_FINITE_VERB_CLASSES = ("modal", "do", "be", "was", "have")
_TENSE_CUES = {
    "past": parse_word_set("was were had said wrote"),
    "earlier": parse_word_set("yesterday ago last already just earlier recently once somewhere"),
    "habit": parse_word_set("every each usually often always sometimes daily nowadays days"),
}
# These may stand between a verb and its auxiliary: "have you ever read".
_INTERVENING_CLASSES = ("adverb", "not", "subject", "singular", "object")
_TOPIC_WINDOW_WORDS = 12  # words on each side


class SentenceContext:
    """The words and punctuation marks of a sentence, each with a class."""

    def __init__(self, terms: Sequence[SpokenTerm]) -> None:
        self._words, self._classes = ["<"] * 3, ["<"] * 3
        self._term_positions, self._cases = [], []
        for term in terms:
            starts_sentence = self._words[-1] in ("<", ".", "?", "!", ":")
            self._term_positions.append(len(self._words))
            self._cases.append(
                "first" if starts_sentence else "capital" if term.is_capitalized else "lower"
            )
            self._words.append(term.text)
            self._classes.append(_classify_word(term.text, self._cases[-1] == "capital"))
            if term.punctuation and term is not terms[-1]:
                self._words.append(term.punctuation)
                self._classes.append("," if term.punctuation == "," else "<")
        self._words += [">"] * 3
        self._classes += [">"] * 3

    def extract_grammar_features(self, index: int) -> list[str]:
        """Extract the features that indicate the part of speech of the term at `index`."""
        position, case = self._term_positions[index], self._cases[index]
        words, classes = (
            dict(enumerate(row[position - 3 : position + 4], -3))
            for row in (self._words, self._classes)
        )
        left_classes = [
            name
            for name in self._classes[max(position - 6, 0) : position]
            if not name.endswith("-ly")
        ][::-1]
        head = next((name for name in left_classes if name not in ("adverb", "not")), "")
        governor = next((name for name in left_classes if name not in _INTERVENING_CLASSES), "")
        has_verb = [
            any(name in _FINITE_VERB_CLASSES or name.endswith("-ed") for name in side)
            for side in (
                self._classes[max(position - 12, 0) : position],
                self._classes[position + 1 : position + 13],
            )
        ]
        # These strings are keys in weights.json.
        return [
            f"case={case}",
            f"head={head}",
            f"governor={governor}",
            f"governed={governor in _FINITE_VERB_CLASSES and governor}|{head}",
            f"verbs={has_verb[0]:d}{has_verb[1]:d}",
            *(f"w{offset}={words[offset]}" for offset in (-2, -1, 1, 2)),
            *(f"c{offset}={classes[offset]}" for offset in (-2, -1, 1, 2)),
            *(f"k{offset}={classes[offset].partition('-')[0]}" for offset in (-1, 1)),
            *(f"e{offset}={classes[offset].partition('-')[2]}" for offset in (-1, 1)),
            f"ww-={words[-2]} {words[-1]}",
            f"ww+={words[1]} {words[2]}",
            f"cw-={classes[-2]} {words[-1]}",
            f"wc+={words[1]} {classes[2]}",
            f"cc-={classes[-2]}|{classes[-1]}",
            f"cc+={classes[1]}|{classes[2]}",
            f"cc={classes[-1]}|{classes[1]}",
            f"ccc-={classes[-3]}|{classes[-2]}|{classes[-1]}",
            f"case+={case}|{classes[1]}",
        ]

    def extract_topic_features(self, index: int) -> list[str]:
        """Extract the stems and tenses that indicate the meaning of the term at `index`."""
        position = self._term_positions[index]
        window = range(
            max(position - _TOPIC_WINDOW_WORDS, 0),
            min(position + _TOPIC_WINDOW_WORDS + 1, len(self._words)),
        )
        words = [self._words[neighbor] for neighbor in window if neighbor != position]
        tenses = [tense for tense, cues in _TENSE_CUES.items() if not cues.isdisjoint(words)]
        tenses += ["-ed"] * any(
            self._classes[neighbor].endswith("-ed") for neighbor in window if neighbor != position
        )
        stems = {
            word.removesuffix("s")[:6]
            for word in words
            if len(word) > 2 and word not in CLOSED_CLASSES
        }
        return [*(f"time={tense}" for tense in tenses), *(f"near={stem}" for stem in sorted(stems))]


def _classify_word(word: str, is_capitalized: bool) -> str:
    if word in CLOSED_CLASSES:
        return CLOSED_CLASSES[word]
    if word.endswith("'s"):
        return "possessive"
    if is_capitalized or word.isupper():
        return "name"
    suffix = _SUFFIX.search(word)
    return f"{vocabulary.load_parts_of_speech().get(word, '')}-{suffix[0] if suffix else ''}"
