import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop import VoiceLoopError
from voiceloop.documents.html_text import read_html


def read_texts(html):
    return [block.text for block in read_html(html).blocks]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<!DOCTYPE html><head><title>x</title><style>p{}</style><body>a<script>x</script>", ["a"]),
        ("<nav>x</nav><p hidden>x</p><p style='color:red; DISPLAY: none'>x</p>a", ["a"]),
        ("<header>x</header><main><p>a</p></main><footer>x</footer>", ["a"]),
        ("<p>one<p>two<ul><li>three<li>four</ul>five", ["one", "two", "three", "four", "five"]),
        ("<p><b>O</b>nce <i>up</i>on\n   a<br> time", ["Once upon a\ntime"]),
        ("<img alt='O'>nce <img alt='a.png'><img src='b.png'>more", ["Once more"]),
        ("10<sup>6</sup> on the 1<sup>st</sup>", ["10⁶ on the 1st"]),
        (
            "in 1905<sup><a href='#n'>1</a></sup> or 6<a href='n.html#n'><sup>2</sup></a>",
            ["in 1905 or 6"],
        ),
        ("wa<span epub:type='pagebreak'>12</span>ter<ruby><rt>x</rt></ruby>", ["water"]),
        ("<table><tr><td>1<td><td>2<tr><td>3</table>", ["1, 2", "3"]),
        ("<ol><li><p>a</p><p>b</p></li><li></li></ol>c", ["1. a", "b", "c"]),
        ("<p>First.<p hidden>x<p>Second.<h2>Two</h2>", ["First.", "Second.", "Two"]),
        ("<ul><li>One<li aria-hidden=true>x<li>Two</ul><p>End", ["One", "Two", "End"]),
        ("<title/><script src='a'/><span hidden=''/><a href=b/>a<![CDATA[ < b]]>", ["a < b"]),
        (
            "In 1921.<sup>2</sup> For $300<sup>3</sup> a year<sup>4, 5</sup>",
            ["In 1921. For $300 a year"],
        ),
        ("In 1921<sup>2</sup>, 5 m<sup>2</sup> of <sup>14</sup>C", ["In 1921, 5 m² of 14 C"]),
        ("<sup>1</sup>In the beginning", ["In the beginning"]),
        ("1<sup>1</sup>/<sub>2</sub> or <sup>3</sup>&frasl;<sub>4</sub>", ["1 1/2 or 3/4"]),
        ("$4<sup>99</sup>", ["$4.99"]),
        ("40<a href='#n'>[15]</a> in May.<a href='p.html#n'>16</a>", ["40 in May."]),
        ("5<a href='#n'><span class='sup'>3</span></a> percent", ["5 percent"]),
        ("see page <a href='#p'>12</a>", ["see page 12"]),
        ("<p>a</p><aside epub:type='footnote'><p>1. c</p></aside><p>b", ["a", "b", "c"]),
        ("<div>the mill,<span class='lnum'>10</span></div>", ["the mill,"]),
        ("<del>$20</del> $15", ["$15"]),
        ("<div><img alt='W'></div><p>hen<p><img alt='T'>THE end", ["When", "THE end"]),
        (
            "<math><mfrac><mn>1</mn><msqrt><mn>9</mn></msqrt></mfrac></math>",
            [r"\(\frac{1}{\sqrt{9}}\)"],
        ),
        ("<h2>II</h2><h2>IV. Rain</h2><h2>CLI</h2><h2>I Am</h2>", ["2", "4. Rain", "CLI", "I Am"]),
        ("<h2>XLIX</h2><h2>L</h2>", ["49", "50"]),
        ("<h2>H</h2><h2>I</h2>", ["H", "I"]),
        ("<meta charset='koi8-r'>да".encode("koi8-r"), ["да"]),
        ("<meta charset='iso-8859-1'>it’s".encode("cp1252"), ["it’s"]),
        ("<meta charset='iso-8859-1'>it’s".encode(), ["it’s"]),
    ],
)
def test_html_gives_its_visible_text(html, expected):
    assert read_texts(html) == expected


def test_omitted_end_tags_do_not_count_as_nesting():
    assert read_texts("<p>a" * 3000) == ["a"] * 3000


@pytest.mark.parametrize("tag", ["sup", "div", "math"])
def test_nesting_is_read_up_to_limit_and_refused_past_it(tag):
    assert "word" in read_texts(f"<{tag}>" * 1500 + "word")[0]
    with pytest.raises(VoiceLoopError, match="nested 2000 elements deep"):
        read_html(f"<{tag}></b>" * 2500)


TAGS = ["p", "li", "ol", "ul", "h1", "h2", "tr", "td", "pre", "b", "br", "sup", "a", "div"]


@given(st.lists(st.sampled_from([" go ", *(f"<{end}{tag}>" for tag in TAGS for end in ("", "/"))])))
def test_malformed_html_loses_and_repeats_no_word(parts):
    assert " ".join(read_texts("".join(parts))).count("go") == parts.count(" go ")
