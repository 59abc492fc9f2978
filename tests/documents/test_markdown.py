import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop import VoiceLoopError, read_document
from voiceloop.documents.markdown import read_markdown

MARKDOWN = """---
title: "Café notes"
tags: [a, b]
---
# Notes

Read **the [guide](https://example.org/a_b)** and
run `make`. <!-- not this -->

## Steps

3. Open it
4. Shut it
   - gently

* * *

## Prices

| Item | Cost |
|---|---|
| Tea | £2 |

> ![A cup](cup.png) &amp; more

```sh
ls
pwd
```
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_markdown_gives_its_visible_blocks(tmp_path, encoding, newline):
    (tmp_path / "a.MD").write_text(MARKDOWN, encoding, newline=newline)
    document = read_document(tmp_path / "a.MD")
    assert document.title == "Café notes"
    assert [(block.kind, block.text, block.chapter) for block in document.blocks] == [
        ("heading", "Notes", "Notes"),
        ("paragraph", "Read the guide and run make.", None),
        ("heading", "Steps", "Steps"),
        ("item", "3. Open it", None),
        ("item", "4. Shut it", None),
        ("item", "gently", None),
        ("heading", "Prices", "Prices"),
        ("item", "Item, Cost", None),
        ("item", "Tea, £2", None),
        ("paragraph", "A cup & more", None),
        ("item", "ls", None),
        ("item", "pwd", None),
    ]


def read_texts(markdown):
    return [block.text for block in read_markdown(markdown).blocks]


def make_nested_list(depth):
    return "".join(f"{'  ' * level}- level\n" for level in range(depth)) + "\nend"


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("First.\n\nRun git checkout <main> now.", ["First.", "Run git checkout main now."]),
        ("Set the <title> first.\n\nThen </title>.", ["Set the title first.", "Then ."]),
        ("<textarea>\n\nis a tag", ["textarea is a tag"]),
        ("a\n\n<main>b</main>", ["a", "b"]),
        ("<details>\n\na <b>b</b>\n\n</details>\n<script>x</script>", ["a b"]),
        ("The price is ~~$20~~ $15.", ["The price is $15."]),
        ("<think>\n\nHm.\n\n</think>\n\nNoon.", ["Noon."]),
        ("- [x] Milk\n- [ ] Eggs", ["Milk", "Eggs"]),
        ("> [!NOTE]\n> See [[Mill|the notes]].", ["Note: See the notes."]),
        (r"$a*b*c$ and \(x_1\), $5 or *$6*", [r"$a*b*c$ and \(x_1\), $5 or $6"]),
        ("Up 5[^a] percent.\n\n[^a]: A note.\n\nNext.", ["Up 5 percent.", "Next.", "A note."]),
        (make_nested_list(40), ["level"] * 40 + ["end"]),
    ],
)
def test_markdown_is_read_as_its_author_meant(markdown, expected):
    assert read_texts(markdown) == expected


@pytest.mark.parametrize(
    "markdown", [make_nested_list(60), "> " * 200 + "a"], ids=["list", "quote"]
)
def test_nesting_past_limit_is_refused(markdown):
    with pytest.raises(VoiceLoopError, match="past the limit"):
        read_markdown(markdown)


TAGS = "main title button nav script style textarea plaintext select svg s template x table"
SYNTAX = ["\n", "\n\n", "\n- ", "\n  - ", "\n> ", "\n# ", "*", "`", "$", "\n```\n", "|"]


@given(st.lists(st.sampled_from([" word ", *SYNTAX, *(f"<{tag}>" for tag in TAGS.split())])))
def test_every_word_is_spoken(parts):
    assert " ".join(read_texts("".join(parts))).count("word") == parts.count(" word ")
