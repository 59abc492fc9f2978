"""French."""

from decimal import Decimal

from voiceloop.text.generic.language import (
    parse_comparison_words,
    parse_operator_words,
    parse_punctuation_names,
)
from voiceloop.text.localized import cldr
from voiceloop.text.localized.grammar import (
    FEMININE,
    MASCULINE,
    Inflection,
    parse_currencies,
    parse_nouns,
)
from voiceloop.text.localized.language import LocalizedLanguage
from voiceloop.text.phone_tables import FRENCH_PHONES
from voiceloop.text.questions import FRENCH_QUESTIONS
from voiceloop.text.rules import NormalizationRule, parse_table, parse_word_set


class FrenchLanguage(LocalizedLanguage):
    """French. Belgium and Switzerland have "septante" and "nonante"."""

    compound_phones = FRENCH_PHONES
    question_rules = FRENCH_QUESTIONS
    keeps_hyphens = True
    comparison_words = parse_comparison_words(
        "différent de, inférieur ou égal à, supérieur ou égal à, inférieur à, supérieur à"
    )
    operator_words = parse_operator_words("moins, plus, fois, sur, égale, puissance, à, et")
    punctuation_names = parse_punctuation_names(
        """point, virgule, point d'interrogation, point d'exclamation, deux points, point virgule,
        tiret, barre oblique, arobase, espace"""
    )
    locales = parse_table("fr-be=fr_BE, fr-ch=fr_CH")
    feminine_pattern = (
        r"(?:\w+(?:[st]ion|té|ée|ette|elle|[ae]nce|ure|ie|ille|aine|ine|ière|[ae]sse|ise|ade|ude|ive"
        r"|[aeo]nne|erre|ace|che|te|euse|trice|ande|ope|ole)|heure|minute|seconde|fois|page|image"
        "|femme|nuit|voix|chambre|table|chose|maison|saison|raison|chanson|langue|ligne|pomme|pièce"
        "|livre sterling|main|fleur|couleur|erreur|lettre|étoile|dose|cuillère|mère|sœur|équipe)s?"
    )
    masculine_pattern = (
        "(?:côté|été|comité|député|musée|lycée|silence|compte|texte|site|poste|acte|dimanche|espace"
        r"|domaine|magazine|stade|incendie|adulte|athlète|\w+iste|pilote|vote|mille|groupe|rôle)s?"
    )
    plural_pattern = r"\w+[sx]"
    labels = parse_word_set(
        "page numéro chapitre tome acte scène partie article livre titre ligne salle saison épisode"
    )
    ordinal_suffixes = dict.fromkeys(
        ("er", "ers", "e", "es", "è", "ème", "eme", "èmes", "ième"), MASCULINE
    ) | dict.fromkeys(("re", "res", "ère", "ere", "ères"), FEMININE)
    half_words = "un demi", "un demi", "une demie"
    mixed_half_template = "{whole} et {half}"
    has_half_after_noun = True
    fraction_names = parse_table("3=tiers, 4=quart")
    ratio_word = "à"
    per_word = "par"
    unit_ids = parse_table(
        "mn=minute, ko=kilobyte, Ko=kilobyte, Mo=megabyte, Go=gigabyte, To=terabyte"
    )
    scales = parse_nouns(
        "k K=mille, M=million/millions, Md Mds Mrd=milliard/milliards, Bn=billion/billions"
    )
    currencies = parse_currencies(
        """€ EUR=euro/euros:centime/centimes, $ US$ USD=dollar/dollars:cent/cents,
        £ GBP=livre sterling/livres sterling:penny/pence, ¥=yen/yens, ₽=rouble/roubles,
        CHF=franc/francs:centime/centimes"""
    )
    has_ordinal_first_day = True
    hour_marker_pattern = "heures?|h"
    time_cues = frozenset[str]()
    reads_telephone_groups = True
    abbreviations = parse_table(
        """mm.=messieurs, mme=madame, mmes=mesdames, mlle=mademoiselle,
        mlles=mesdemoiselles, dr=docteur, dr.=docteur, pr=professeur, mgr=monseigneur, st=saint,
        ste=sainte, n°=numéro, nº=numéro, p.=page, av.=avenue, bd=boulevard, env.=environ,
        cf.=confer, p.ex.=par exemple, c.-à-d.=c'est-à-dire, tél.=téléphone, chap.=chapitre,
        svp=s'il vous plaît, s.v.p.=s'il vous plaît, rdv=rendez-vous, §=paragraphe"""
    )
    final_abbreviations = parse_table(
        """etc.=et cetera, av.j.-c.=avant jésus-christ, apr.j.-c.=après jésus-christ,
        j.-c.=jésus-christ, cie=compagnie"""
    )
    letter_titles = parse_table("M.=monsieur")
    letter_names = parse_table("Y=i grec")
    spelled_acronym_pattern = (
        "(?!ok$|oh$|ah$|eh$)(?:[a-z]{2}|usa|oms|ump|ong|ogm|ivg|adn|irm|[^aeiouy]{2}[a-z])"
    )
    century_pattern = "siècles?|république|arrondissement"
    king_pattern = (
        "louis|charles|henri|françois|philippe|napoléon|paul|jean|benoît|pie|léon|george|édouard"
        "|guillaume|frédéric|nicolas|alexandre|pierre|albert|léopold|richard|ramsès|mohammed|hassan"
    )
    queen_pattern = "élisabeth|elisabeth|elizabeth|catherine|marie|isabelle|cléopâtre"
    max_regnal_ordinal = 1

    def build_number_rules(self) -> list[NormalizationRule]:
        return [NormalizationRule(r"2n?d(e?s?)\b", lambda match: f"second{match[1]}")]

    def pluralize_denominator(self, name: str) -> str:
        return f"{name.removesuffix('s')}s"

    def spell_time(self, hour: int, minute: int, has_marker: bool, previous_word: str) -> str:
        noun = self.inflect_noun(cldr.get_unit_forms("hour", self.locale), Decimal(hour))
        hours, minutes = (
            self.spell_cardinal(value, Inflection(FEMININE)) for value in (hour, minute)
        )
        return f"{hours} {noun} {minutes}" if minute else f"{hours} {noun}"

    def connect_scale(self, noun: str) -> str:
        return f"d'{noun}" if noun[0] in "aeéiouh" else f"de {noun}"
