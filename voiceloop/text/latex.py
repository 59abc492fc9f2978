"""LaTeX math in plain text, rendered as linear text that normalization can read."""

import re
import unicodedata
from collections import deque
from collections.abc import Mapping

from voiceloop.text.rules import SUPERSCRIPT_DIGITS, parse_table, parse_word_set

# A silent piece between factors. It keeps "2m" from being read as meters, and "a" as the article.
_INVISIBLE_TIMES = "\u2062"
# Single dollars follow Pandoc's rule, which excludes "$5 or $10".
_MATH = (
    r"\\\((?P<inline>.{1,1000}?)\\\)"
    r"|\\\[(?P<display>.{1,1000}?)\\\]"
    r"|\$\$(?P<double_dollar>(?:\\.|[^$\\]){1,1000}+)\$\$"
    r"|(?<![\w$\\])\$(?P<dollar>(?!\s)(?:\\.|[^$\\]){1,1000}+)(?<!\s)\$(?![\w$])"
)
_DELIMITER = r"\\[()\[\]]|(?<!\$)\$\$(?!\$)"
_TEXT_COMMAND = r"\\(?:text[a-z]{0,4}|mbox|mathrm|operatorname) ?\{[^{}]*\}"
_TOKEN = (
    rf"{_TEXT_COMMAND}|\\(?:begin|end)\{{[a-z*]+\}}|\\[A-Za-z]+|\\.|\d+(?:,\d{{3}}\b)*(?:\.\d+)?|\S"
)
_SYMBOLS = parse_table(
    r"""-=−, *=×, \times=×, \cdot=×, ·=×, ⋅=×, \ast=×, \div=÷, /=÷, \pm=±, \le=≤, \leq=≤,
    \leqslant=≤, \ge=≥, \geq=≥, \geqslant=≥, \ne=≠, \neq=≠, \lt=<, \gt=>, \approx=≈, \sim=≈,
    \equiv=≡, \infty=∞, \sum=∑, \prod=∏, \int=∫, \partial=∂, \to=→, \rightarrow=→, \Rightarrow=⇒,
    \implies=⇒, \iff=⇔, \in=∈, \notin=∉, \subset=⊂, \subseteq=⊆, \cup=∪, \cap=∩, \forall=∀,
    \exists=∃, \degree=°, \prime=′, '=′, \ldots=…, \cdots=…, \dots=…, \%=%, \$=$, \\=;, \{=(, \}=),
    \lvert=|, \rvert=|, \mid=|"""
)
_SILENT_COMMANDS = parse_word_set(
    r"""\left \right \big \Big \bigg \Bigg \displaystyle \limits \boxed \mathbf \mathit \mathbb
    \mathcal \mathsf \boldsymbol \quad \qquad \, \; \: \! & ~"""
) | {"\\ "}
_TO_SUPERSCRIPT = str.maketrans("0123456789−", f"{SUPERSCRIPT_DIGITS}⁻", " ")


def render_math(sentence: str, math_words: Mapping[str, str]) -> str:
    """Replace each delimited formula in `sentence` with linear text.

    `math_words` has the language's words for symbols and functions. Any other symbol is kept, and
    any other command is read by its name.
    """

    if "$" not in sentence and "\\" not in sentence:
        return sentence  # without compiling the patterns, which would slow down start-up

    def render_match(match: re.Match[str]) -> str:
        source = match[match.lastgroup or 0]
        if not _is_formula(source, match.lastgroup):
            return match[0]
        try:
            text = _FormulaRenderer(source, math_words).render_sequence()
        except RecursionError:
            return match[0]
        is_before_space = sentence.startswith(" ", match.end())
        return text if is_before_space else text.removesuffix(f" {_INVISIBLE_TIMES}")

    return re.sub(_MATH, render_match, sentence)


def is_math_open(piece: str, was_open: bool, starts_sentence: bool) -> bool:
    """Return whether a formula is open after `piece`, given whether one `was_open` before it.

    A bare `$$` opens one only if it `starts_sentence`, because it is also a price rating.
    """
    is_open = was_open
    for delimiter in re.finditer(_DELIMITER, piece):
        if delimiter[0] == "$$":
            precedes_source = re.match(r"[\w\\]", piece[delimiter.end() :]) is not None
            is_open = not is_open and (starts_sentence or precedes_source)
        else:
            is_open = delimiter[0][1] in "(["
    return is_open


def _is_formula(source: str, delimiter_kind: str | None) -> bool:
    """Tell a formula from prose between prices, and from Markdown's escaped brackets."""
    if delimiter_kind == "inline" or re.search(r"\\[A-Za-z]|\^", source):
        return True
    has_operator = re.search(r"[_=+<>]", source) is not None
    if delimiter_kind == "display" and not has_operator:
        return False
    return not re.search("[A-Za-z]{4}" if has_operator else "[A-Za-z]{2}", source)


class _FormulaRenderer:
    """A recursive-descent renderer of one formula, which accepts unbalanced braces."""

    def __init__(self, source: str, math_words: Mapping[str, str]) -> None:
        source = source.replace("{,}", ",").replace(r"\not=", r"\ne ").replace(r"^\prime", "'")
        self._tokens = deque(re.findall(_TOKEN, re.sub(r"\^\{?\\circ\b\}?", "°", source)))
        self._math_words = math_words
        self._is_in_bars = False

    def render_sequence(self, terminator: str = "") -> str:
        """Render the tokens up to `terminator`, or all of them."""
        text = ""
        while self._tokens and (token := self._tokens.popleft()) != terminator:
            if token == "^":
                text = self._append_exponent(text.removesuffix(f" {_INVISIBLE_TIMES}"))
            elif token.endswith("frac") and token.startswith("\\"):
                text += f" {self._render_fraction(follows_digit=text[-1:].isdecimal())}"
            elif rendered := self._render_token(token):
                is_factor = len(token) == 1 and token.isalpha() and text[-1:].isdecimal()
                text += f" {_INVISIBLE_TIMES} {rendered}" if is_factor else f" {rendered}"
        return re.sub(r" (?=[,.;)°%])(?!\.\d)|(?<=\() ", "", text.strip())

    def _render_argument(self) -> str:
        if not self._tokens:
            return ""
        token = self._tokens.popleft()
        if token[0].isdecimal() and len(token) > 1:  # \frac12 has two arguments
            self._tokens.appendleft(token[1:])
            token = token[0]
        return self._render_token(token)

    def _render_token(self, token: str) -> str:
        if token == "{":
            return self.render_sequence("}")
        if token in _SILENT_COMMANDS or token == "}" or token.startswith((r"\begin{", r"\end{")):
            return ""
        if token.endswith("}") and len(token) > 2:
            return token[token.index("{") + 1 : -1].strip()
        if token == r"\sqrt":
            return self._render_root()
        if token == "_":
            subscript = _delimit_operand(self._render_argument())
            return f"{self._math_words.get('_', '')} {subscript}".strip()
        symbol = _SYMBOLS.get(token, token).removeprefix("\\")
        if symbol == "|":
            return self._render_bar()
        if symbol in ("∑", "∏", "∫", "lim"):
            return self._math_words.get(symbol, symbol) + self._render_limits(symbol)
        if symbol == "a":
            return f"a {_INVISIBLE_TIMES}"
        if len(symbol) == 1 and (name := unicodedata.name(symbol, "")).startswith("GREEK"):
            symbol = name.split()[-1].lower()
        return self._math_words.get(symbol, symbol)

    def _render_limits(self, operator: str) -> str:
        text = ""
        while self._tokens and self._tokens[0] in ("_", "^", r"\limits"):
            if (token := self._tokens.popleft()) != r"\limits":
                key = "→" if token == "^" else "as" if operator == "lim" else "from"
                text += f" {self._math_words.get(key, '')} {self._render_argument()}"
        return f"{text}," if text else ""

    def _append_exponent(self, base: str) -> str:
        exponent = self._render_argument()
        if base[-1:].strip() and re.fullmatch(r"(?:− )?[0-9]{1,9}", exponent):
            return base + exponent.translate(_TO_SUPERSCRIPT)
        return f"{base} {self._math_words.get('^', '^')} {_delimit_operand(exponent)}"

    def _render_fraction(self, follows_digit: bool) -> str:
        numerator, denominator = self._render_argument(), self._render_argument()
        fraction = f"{numerator}/{denominator}"
        # Unit fractions and mixed numbers are read by name: "one half", "two and three quarters".
        if re.fullmatch(r"\d/(?:[2-9]|10)", fraction) and (numerator == "1" or follows_digit):
            return fraction
        operator = self._math_words.get("frac", "÷")
        return f"{_delimit_operand(numerator)} {operator} {_delimit_operand(denominator)}"

    def _render_root(self) -> str:
        symbol = "√"
        if self._tokens and self._tokens[0] == "[":
            self._tokens.popleft()
            degree = self.render_sequence("]")
            symbol = {"2": "√", "3": "∛"}.get(degree) or (
                self._math_words.get("root", "{} √").format(degree)
            )
        return f"{self._math_words.get(symbol, symbol)} {_delimit_operand(self._render_argument())}"

    def _render_bar(self) -> str:
        if self._is_in_bars:
            self._is_in_bars = False
            return ","
        self._is_in_bars = any(_SYMBOLS.get(token, token) == "|" for token in self._tokens)
        return self._math_words.get("abs" if self._is_in_bars else "|", "∣")


def _delimit_operand(operand: str) -> str:
    """Put a compound `operand` in parentheses, which are read as pauses."""
    return f"({operand})" if re.search("[+−±]", operand[1:]) else operand
