"""Markdown, by way of the HTML that it stands for."""

import html
import re
from collections.abc import Callable, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from voiceloop.documents.document import Document
from voiceloop.documents.html_parser import SELF_CLOSING_TAGS, TAG_PATTERN, VOID_TAGS
from voiceloop.documents.html_text import extract_blocks
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.control_markup import strip_control_markup

_MAX_NESTING_DEPTH = 100  # a list and its item are two levels; the parser drops what lies deeper
_FRONT_MATTER = re.compile(r"---[ \t]*\n([\w-]+:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FRONT_MATTER_FIELD = re.compile(r"^(title|author|lang):(.*)", re.MULTILINE)
# These often enclose Markdown paragraphs, so their end tags are in a later block.
_CONTAINER_TAGS = frozenset(
    ["blockquote", "center", "details", "div", "figure", "ol", "section", "table", "ul"]
)
# Syntax beyond CommonMark, and the text of each.
_INLINE_EXTENSIONS: dict[re.Pattern[str], Callable[[re.Match[str]], str]] = {
    # LaTeX stays as it is written, for the text front end.
    re.compile(
        r"\\\(.{1,500}?\\\)|\$\$[^$]{1,2000}\$\$|\$(?!\s)[^$\n~]{1,500}(?<!\s)\$(?!\d)"
    ): lambda formula: formula[0],
    re.compile(r"\[\[(?:[^\[\]|\n]+\|)?([^\[\]|\n]+)\]\](?!\()"): lambda wiki_link: wiki_link[1],
    re.compile(r"\[!([A-Za-z]+)\](?!\()"): lambda alert: f"{alert[1].capitalize()}:",
}


def read_markdown(text: str) -> Document:
    """Read `text`: CommonMark with GitHub's extensions, and metadata in its front matter."""
    text = "".join(strip_control_markup([text]))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    fields = {}
    if front_matter := _FRONT_MATTER.match(text):
        pairs = _FRONT_MATTER_FIELD.findall(front_matter[1])
        fields = {key: value.strip(" \t\"'") for key, value in pairs}
        text = text[front_matter.end() :]
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING_DEPTH})
    parser.enable(["table", "strikethrough"]).use(footnote_plugin).use(tasklists_plugin)
    parser.inline.ruler.before("escape", "extensions", _parse_inline_extension)
    environment: dict[str, object] = {}
    tokens = parser.parse(text, environment)
    for token in tokens:
        if token.level >= _MAX_NESTING_DEPTH - 1:
            raise VoiceLoopError(
                f"the document's lists or quotations are nested {_MAX_NESTING_DEPTH // 2} or more "
                "deep, which is past the limit: indent them less"
            )
        _escape_unclosed_tags(token.children or [token])
    blocks = extract_blocks(parser.renderer.render(tokens, parser.options, environment))
    title, author, language = (fields.get(key, "") for key in ("title", "author", "lang"))
    return Document(blocks, title, author, language=language)


def _parse_inline_extension(state: StateInline, is_lookahead: bool) -> bool:
    for pattern, get_text in _INLINE_EXTENSIONS.items():
        if match := pattern.match(state.src, state.pos, state.posMax):
            if not is_lookahead:
                state.push("text", "", 0).content = get_text(match)
            state.pos = match.end()
            return True
    return False


def _escape_unclosed_tags(block_tokens: Sequence[Token]) -> None:
    """Turn a tag that its block does not close into a word: "git checkout <main>" is no markup."""
    html_tokens = [token for token in block_tokens if token.type in ("html_block", "html_inline")]
    tags = TAG_PATTERN.finditer("".join(token.content for token in html_tokens))
    markup_names = {tag["name"].lower() for tag in tags if tag["end"]}
    markup_names |= VOID_TAGS | _CONTAINER_TAGS
    if block_tokens[0].type == "html_block":
        markup_names |= SELF_CLOSING_TAGS

    def escape_tag(tag: re.Match[str]) -> str:
        is_markup = tag["name"].lower() in markup_names or tag[0].endswith("/>")
        has_attributes = "=" in tag[0]
        is_markup |= tag["name"].lower() == "voice" and has_attributes  # it may span paragraphs
        if is_markup or (has_attributes and tag["name"].lower() in SELF_CLOSING_TAGS):
            return tag[0]
        return html.escape(tag["name"] if has_attributes else tag[0][1:-1])

    for token in html_tokens:
        token.content = TAG_PATTERN.sub(escape_tag, token.content)
