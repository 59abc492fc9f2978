"""The commonest articles, prepositions, pronouns and auxiliaries of the bundled languages."""

from functools import cache

from voiceloop.text.rules import parse_word_set

_FUNCTION_WORDS = {
    "en": """a about after all also am an and any are as at be because been before but by can could
        did do does for from had has have he her here him his how i if in into is it its just like
        may me means more my no not now of on one or our out please said say says she should so some
        than that the their them then there these they this those to two up us very was we were what
        when where which who why will with would yes you your""",
    "de": """aber alle als also am an auch auf aus bei bin bis bitte da dann das dass dem den der
        des die diese dieser dieses doch du durch ein eine einem einen einer er es für geht gibt
        guten habe haben hat hatte heute hier ich ihm ihnen ihr ihre im in ist kann kein keine man
        mehr mein meine mich mir mit nach nicht noch nur oder schon sehr sein seine sich sie sind so
        um und uns vom von vor war waren was wenn wer werden wie wir wird wo wurde wurden zu zum
        zur""",
    "es": """a al algo como con cuando de del desde donde el ella en entre era es esta estas este
        esto está están fue gracias ha han hay hola la las le lo los me mi muy más no nos para pero
        por que qué se ser sin sobre son soy su sus también te tiene todo tu un una y ya yo""",
    "fr": """a au aussi aux avec avez bien bonjour c ce ces cette comme comment d dans de des deux
        du elle elles en est et il ils j je l la le les leur lui ma mais me merci mon n ne nous on
        ont ou par pas plus pour qu que qui s sa se ses son sont suis sur tout très tu un une votre
        vous y à était été""",
    "it": """a ad agli ai al all alla alle anche che chi ci ciao come con cosa da dal dalla degli
        dei del dell della delle di dove due e ed era fu gli grazie ha hanno ho i il in io l la le
        lo loro ma mi mio molto nei nel nell nella non per più questa questo se si sono stato su sua
        sul sulla suo tra un una uno viene è""",
    "nl": """aan al alle als ben bij dan dat de deze die dit door een en er geen goed haar had heb
        hebben heeft het hier hij hoe hun ik in is je kan kunnen maar me meer met mijn moet moeten
        naar niet nog nu of om onze ook op over te tot u uit van veel voor waar was wat we wel werd
        wij worden wordt ze zich zijn zo zou""",
    "pt": """a ao aos as com como da das de do dos e ela ele eles em essa esse esta este está estão
        eu foi isso já mais mas me meu minha muito na nas no nos não nós o obrigado olá onde os ou
        para pela pelo por que se sem ser seu sua são tem um uma você à é""",
    "ru": """а бы был была были было в вы где да для его ее если есть еще же за и из или их к как
        когда ли меня мне мы на не нет но о он она они от очень по при с так также то только ты у
        уже что чтобы эта эти это этот я""",
}
FUNCTION_WORD_LANGUAGES = tuple(_FUNCTION_WORDS)


@cache
def get_function_words(primary_code: str) -> frozenset[str]:
    """Return the lower-case words of the language `primary_code`, or none if it has no list."""
    return parse_word_set(_FUNCTION_WORDS.get(primary_code, ""))
