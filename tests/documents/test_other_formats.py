import os
import shutil
import subprocess
import zipfile

import pytest

from voiceloop import TextBlock, VoiceLoopError, read_document
from voiceloop.documents.document import MAX_MARKUP_BYTES

FICTION_BOOK = """<?xml version="1.0" encoding="windows-1251"?>
<FictionBook xmlns:l="http://www.w3.org/1999/xlink"><description><title-info>
<author><first-name>Аноним</first-name></author><book-title>Дождь</book-title></title-info>
</description><body><section><title><p>Один</p></title><empty-line/>
<p>Шёл <emphasis>дождь</emphasis>.<a l:href="#n" type="note">1</a></p></section></body>
<binary id="cover">AAAA</binary></FictionBook>"""
WORD_NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
WORD_BODY = """<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>One</w:t></w:r></w:p>
<w:p><w:r><w:t xml:space="preserve">It </w:t></w:r><w:del><w:r><w:delText>snowed</w:delText></w:r>
</w:del><w:ins><w:r><w:t>rained.</w:t></w:r></w:ins></w:p>"""
PRINTED_PAGE = """<html lang="en-GB"><title>The Mill</title><style>
h1, .next { break-before: page }
@page { @top-center { content: "Running head" } @bottom-center { content: counter(page) } }
</style><h1>One</h1><p>He paid about<p class=next>thirty dollars.<h1>Two</h1><p>It rained."""


def read_blocks(path):
    return [(block.chapter, " ".join(block.text.split())) for block in read_document(path).blocks]


def write_docx(path, body):
    with zipfile.ZipFile(path, "w") as archive:
        document = f"<w:document {WORD_NAMESPACE}><w:body>{body}</w:body></w:document>"
        archive.writestr("word/document.xml", document)
        archive.writestr("docProps/core.xml", "<p><dc:title>The Mill</dc:title></p>")
    return path


def test_fiction_book_gives_its_text_and_metadata(tmp_path):
    (path := tmp_path / "a.fb2").write_text(FICTION_BOOK, "cp1251")
    assert read_blocks(path) == [("Один", "Один"), (None, "Шёл дождь.")]
    assert (read_document(path).title, read_document(path).author) == ("Дождь", "Аноним")


def test_word_document_gives_chapters_and_accepts_changes(tmp_path):
    path = write_docx(tmp_path / "a.docx", WORD_BODY)
    assert read_blocks(path) == [("One", "One"), (None, "It rained.")]
    assert read_document(path).title == "The Mill"
    with pytest.raises(VoiceLoopError, match="damaged"):
        read_document(write_docx(path, "<w:p>"))


def test_word_document_keeps_typed_voice_tags(tmp_path):
    text = "He said &lt;voice name=“bdl”&gt;no&lt;/voice&gt; twice."
    path = write_docx(tmp_path / "a.docx", f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")
    (block,) = read_document(path).blocks
    assert block.text == "He said no twice."
    assert [(block.text[span.start : span.end], span.speaker) for span in block.spans] == [
        ("no", "bdl")
    ]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.html", '<html lang="en"><body lang=" de-AT "><p lang="fr">Ja.'),
        ("a.xhtml", '<html xml:lang="de-AT"><body><p>Ja.</p></body></html>'),
        ("a.md", "---\nlang: 'de-AT'\n---\nJa."),
        ("a.fb2", "<description><src-lang>en</src-lang><lang>de-AT</lang></description><p>Ja.</p>"),
    ],
)
def test_markup_declares_its_language(tmp_path, name, source):
    (tmp_path / name).write_text(source)
    assert read_document(tmp_path / name).language == "de-AT"


@pytest.mark.parametrize(("repeat_count", "expected"), [(1, "en-US"), (30, "de-DE")])
def test_word_document_has_language_of_most_text(tmp_path, repeat_count, expected):
    run = f'<w:r><w:rPr><w:lang w:val="de-DE"/></w:rPr><w:t>{"Ja. " * repeat_count}</w:t></w:r>'
    path = write_docx(tmp_path / "a.docx", f"{WORD_BODY}<w:p>{run}</w:p>")
    with zipfile.ZipFile(path, "a") as archive:
        styles = f'<w:styles {WORD_NAMESPACE}><w:lang w:bidi="ar-SA" w:val="en-US"/></w:styles>'
        archive.writestr("word/styles.xml", styles)
    assert read_document(path).language == expected


def test_fiction_book_gives_its_cover(tmp_path):
    (path := tmp_path / "a.fb2").write_text(
        '<FictionBook><description><coverpage><image l:href="#c.jpg"/></coverpage></description>'
        '<body><p>Rain.</p></body><binary id="c.jpg">/9j/\n4A==</binary></FictionBook>'
    )
    assert read_document(path).cover == b"\xff\xd8\xff\xe0"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_printed_pdf_gives_chapters_without_heads_or_page_numbers(tmp_path):
    (tmp_path / "a.html").write_text(PRINTED_PAGE)
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path}/profile"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += ["--print-to-pdf=a.pdf", "--no-pdf-header-footer", "--generate-pdf-document-outline"]
    subprocess.run(["chromium", *flags, "a.html"], cwd=tmp_path, check=True, capture_output=True)
    assert read_blocks(tmp_path / "a.pdf") == [
        ("One", "One He paid about thirty dollars."),
        ("Two", "Two It rained."),
    ]
    assert read_document(tmp_path / "a.pdf").language == "en-GB"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("paid about\n\n12\n\n\fTHE OLD MILL\n\nthirty dollars.", "paid about\nthirty dollars."),
        (
            "".join(f"{n} The Mill\nText {n}.\n\f" for n in (1, 2, 3)),
            "Text 1.\n\nText 2.\n\nText 3.",
        ),
        (
            "Chapter 1\nA.\fChapter 2\nB.\fChapter 3\nC.",
            "Chapter 1\nA.\n\nChapter 2\nB.\n\nChapter 3\nC.",
        ),
        ("It ended.\n- iv -\fTHE FLOOD\nIt rained.", "It ended.\n\nTHE FLOOD\nIt rained."),
    ],
)
def test_text_with_form_feeds_loses_only_heads_and_page_numbers(tmp_path, text, expected):
    (tmp_path / "a.txt").write_text(text)
    assert read_document(tmp_path / "a.txt") == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.srt", "1\n00:00:01,000 --> 00:00:03,500\n<i>The mill stood</i>\nby the river.\n"),
        ("a.srt", "1\r00:00:01,000 --> 00:00:03,500\rThe mill stood by the river.\r"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:03.500\nThe mill stood by the river.\n"),
    ],
)
def test_subtitles_give_their_words_and_times(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    expected = TextBlock("The mill stood by the river.", time_range=(1, 3.5))
    assert read_document(tmp_path / name).blocks == [expected]


@pytest.mark.parametrize("name", ["a.pdf", "a.docx"])
def test_truncated_document_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"%PDF-1.7\n")
    with pytest.raises(VoiceLoopError, match=name):
        read_document(tmp_path / name)


@pytest.mark.parametrize("start", [b"%PDF-1.7\n", b"PK\x03\x04\x14\0\0\0", b"{\\rtf1"])
def test_other_documents_are_refused(tmp_path, start):
    (tmp_path / "a.doc").write_bytes(start)
    with pytest.raises(VoiceLoopError, match="is not text"):
        read_document(tmp_path / "a.doc")


def test_oversized_markup_is_refused(tmp_path):
    with (tmp_path / "a.html").open("wb") as file:
        file.truncate(MAX_MARKUP_BYTES + 1)
    with pytest.raises(VoiceLoopError, match="over 32 MiB"):
        read_document(tmp_path / "a.html")
