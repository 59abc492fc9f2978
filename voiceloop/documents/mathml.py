"""Converting MathML to the LaTeX that the text front end reads."""

from selectolax.lexbor import LexborNode

from voiceloop.documents.html_parser import get_attribute, get_local_name

_MAX_DEPTH = 100  # deeper elements are read as their text
_TEMPLATES = {
    ("mfrac", 2): r"\frac{{{0}}}{{{1}}}",
    ("mroot", 2): r"\sqrt[{1}]{{{0}}}",
    ("msup", 2): "{0}^{{{1}}}",
    ("msub", 2): "{0}_{{{1}}}",
    ("msubsup", 3): "{0}_{{{1}}}^{{{2}}}",
    ("munder", 2): "{0}_{{{1}}}",
    ("munderover", 3): "{0}_{{{1}}}^{{{2}}}",
}


def convert_mathml(node: LexborNode, depth: int = 0) -> str:
    """Return the LaTeX for `node`, which lies `depth` elements inside a formula."""
    name = get_local_name(node)
    if name in ("annotation", "annotation-xml", "mphantom"):
        return ""
    children = [child for child in node.iter() if child.is_element_node]
    if not children or depth == _MAX_DEPTH:
        return node.text().strip()
    parts = [convert_mathml(child, depth + 1) for child in children]
    if template := _TEMPLATES.get((name, len(parts))):
        return template.format(*parts)
    if name == "mfenced":
        opening, closing = get_attribute(node, "open") or "(", get_attribute(node, "close") or ")"
        return f"{opening}{', '.join(parts)}{closing}"
    body = (", " if name == "mtable" else " ").join(filter(None, parts))
    return rf"\sqrt{{{body}}}" if name == "msqrt" else body
