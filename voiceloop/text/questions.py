"""Which questions take a pitch accent in each language, and on which word."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from voiceloop.text.rules import parse_word_set
from voiceloop.text.words import PronouncedWord


@dataclass(frozen=True, kw_only=True)
class QuestionRules:
    """How a language marks yes-or-no questions. A clause's first word decides its kind."""

    question_words: frozenset[str]  # open a question that keeps a statement's fall
    clause_openers: frozenset[str]  # are skipped in the search for the first word
    polar_words: frozenset[str]  # open a yes-or-no question, whatever the clauses before it
    has_peak: bool = False  # F0 falls after the accented vowel, and does not rise to the end

    def is_polar_question(self, words: Sequence[PronouncedWord]) -> bool:
        """Return whether the utterance `words` is a yes-or-no question."""
        if words[-1].punctuation != "?":
            return False
        starts = [0, *(index for index, word in enumerate(words[:-1], 1) if word.punctuation)]
        for start in reversed(starts):  # the last interrogative clause decides
            stems = (_get_stem(word.text) for word in words[start:])
            first_word = next((stem for stem in stems if stem not in self.clause_openers), "")
            if first_word in self.question_words:
                return False
            if first_word in self.polar_words:
                break
        return True

    def find_focus_index(self, words: Sequence[PronouncedWord]) -> int:
        """Return the index of the last of `words` that may carry a yes-or-no question's accent."""
        return len(words) - 1


class _RussianQuestionRules(QuestionRules):
    """The accent is on the word before "ли", or else on the predicate."""

    _PREDICATE = re.compile(
        r"\w+(?:[еёи]шь|[аеяую]ете|ёте|(?:[одтр]и|и[дш]и|ож[её])те)(?:ся|сь)?"
        r"|можно|нужно|надо|есть|правда"
    )
    _PAST_TENSE = re.compile(r"\w+[аеёиыяу]л[аи]?(?:ся|сь)?")
    _PRONOUNS = parse_word_set("я ты он она мы вы они уже")

    def find_focus_index(self, words: Sequence[PronouncedWord]) -> int:
        texts = [word.text for word in words]
        if "ли" in texts[1:]:
            return texts.index("ли", 1) - 1
        for index, text in enumerate(texts):
            follows_subject = index > 0 and texts[index - 1] in self._PRONOUNS
            is_predicate = self._PREDICATE.fullmatch(text) or (
                follows_subject and self._PAST_TENSE.fullmatch(text)
            )
            if is_predicate:
                return index
        return len(words) - 1


def _get_stem(word: str) -> str:
    return re.split("['-]", re.sub("^d'|^jusqu'|n't$", "", word.lower()))[0]


ENGLISH_QUESTIONS = QuestionRules(
    question_words=parse_word_set("who whom whose what which when where why how"),
    clause_openers=parse_word_set("and but so or then now well to for in at on with"),
    polar_words=parse_word_set(
        """am is are was were do does did have has had can ca could will wo would shall should may
        might must"""
    ),
)
DUTCH_QUESTIONS = QuestionRules(
    question_words=parse_word_set(
        """wie wiens wat welk welke wanneer waar waarom waarheen waarmee waarvoor waarover waardoor
        waarvan hoe hoeveel hoelang hoezo"""
    ),
    clause_openers=parse_word_set("en maar dus of nou aan met van voor in op naar sinds tot om"),
    polar_words=parse_word_set(
        """ben bent is zijn was waren heb hebt heeft hebben kan kun kunt kunnen wil wilt zal zou
        zullen mag moet ga gaat kom komt weet toch hè"""
    ),
)
FRENCH_QUESTIONS = QuestionRules(
    question_words=parse_word_set(
        """qui que qu quoi quel quelle quels quelles lequel laquelle lesquels lesquelles quand où
        pourquoi comment combien"""
    ),
    clause_openers=parse_word_set(
        "et mais donc ou alors à de pour par avec dans en sur chez depuis"
    ),
    polar_words=parse_word_set(
        "est n tu vous on peux pouvez veux voulez as avez es êtes sais savez"
    ),
)
GERMAN_QUESTIONS = QuestionRules(
    question_words=parse_word_set(
        """wer wen wem wessen was welche welcher welches welchen welchem wann wo warum wieso weshalb
        wie wieviel wohin woher womit wofür wozu worüber woran worauf wovon worum wodurch"""
    ),
    clause_openers=parse_word_set(
        "und aber also oder na an auf aus bei bis für in mit nach seit über um von vor zu ab"
    ),
    polar_words=parse_word_set(
        """bin bist ist sind seid war waren habe hast hat haben habt kann kannst können könnt
        könnten willst wollen soll sollen darf muss wird wirst werden würden weißt wissen gibt"""
    ),
)
ITALIAN_QUESTIONS = QuestionRules(
    question_words=parse_word_set(
        """chi che cosa cos come com dove dov quando perché quale quali qual quanto quanta quanti
        quante quant"""
    ),
    clause_openers=parse_word_set("e ma o allora quindi a di da in con su per fino"),
    polar_words=parse_word_set("puoi può posso vuoi vuole hai sei sai vero mi ti"),
)
PORTUGUESE_QUESTIONS = QuestionRules(
    question_words=parse_word_set(
        """quem que quê qual quais quando onde aonde como porque porquê quanto quanta quantos
        quantas cadê"""
    ),
    clause_openers=parse_word_set("e mas ou então o a de do em com por para pra até desde há"),
    polar_words=parse_word_set("você tu pode podes posso quer queres tem tens sabe sabes será né"),
)
RUSSIAN_QUESTIONS = _RussianQuestionRules(
    question_words=parse_word_set(
        """кто кого кому кем ком что чего чему чем чём где куда откуда когда почему зачем отчего как
        сколько какой какая какое какие какого какую каком каких каким который котором чей чья чьё
        чьи"""
    ),
    clause_openers=parse_word_set("а и но ну так в во на с со у к о об от до из за по для про"),
    polar_words=parse_word_set("ты вы можно разве неужели правда"),
    has_peak=True,
)
SPANISH_QUESTIONS = QuestionRules(
    question_words=parse_word_set(
        """qué quién quiénes cuál cuáles cuándo dónde adónde cómo cuánto cuánta cuántos cuántas"""
    ),
    clause_openers=parse_word_set("y pero o entonces pues a de en con por para desde hasta sobre"),
    polar_words=parse_word_set("puedes puede puedo quieres quiere tienes tiene sabes sabe verdad"),
)
