"""Inline Markdown in plain text, such as a chat reply.

The input is one sentence, so a delimiter may be closed in another. A Markdown parser would leave
such delimiters in the text.
"""

import re

_LINK_TARGET = r"\((?:[^\s()]|\([^\s()]{0,200}\)){1,2000}+(?: \"[^\"]{0,200}\")?\)"
_MARKUP_SUBSTITUTIONS = [
    (r"^\[[ xX]\] ", ""),  # a task list's checkbox
    (rf"!?(?<!\w)\[([^\[\]]{{0,500}})\](?:{_LINK_TARGET}|\[\w{{0,20}}\])", r"\1"),
    (rf"\](?=\((?:https?:|www\.|/|#)){_LINK_TARGET}", ""),
    (r"\[\^\w{1,20}\]", ""),  # a footnote reference
    (r"(?<!\w)`{1,3}([^`]{1,500})`{1,3}", r"\1"),
    (r"(?<![\w*)])(\*{1,3}|~~)(?=[^\s*])([^*]{0,500}?[^\s*])\1(?![\w*])", r"\2"),
    (r"(?<![\w*)])\*{2,3}(?=[^\s*])|(?<=[^\s*])\*{2,3}(?![\w*(])", ""),
    (r"(?<![\w/])(_{1,3})(?=[^\s_])([^_]{0,500}?[^\s_])\1(?!\w)", r"\2"),
    (r"\\([*_#`\[\]])", r"\1"),
]


def strip_inline_markdown(sentence: str) -> str:
    """Return `sentence` as rendered: links as their text, and a table row as a list of cells."""
    if sentence.startswith("|") or sentence.endswith("|"):
        sentence = ", ".join(filter(None, map(str.strip, sentence.split("|"))))
    if re.search(r"[*_`~\[\]\\]", sentence):
        for pattern, replacement in _MARKUP_SUBSTITUTIONS:
            sentence = re.sub(pattern, replacement, sentence)
    return " ".join(sentence.split())
