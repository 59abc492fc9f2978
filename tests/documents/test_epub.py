import json
import struct
import tracemalloc
import zipfile

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop import VoiceLoopError, read_document
from voiceloop.commands.app import run_command_line

NAV = '<item id="toc" href="toc/nav.xhtml" properties="nav" media-type="application/xhtml+xml"/>'
NCX = '<item id="toc" href="toc/toc.ncx" media-type="application/x-dtbncx+xml"/>'
ENTRIES = {"First": "../z%201.xhtml", "Zoë’s turn": "../a.xhtml#two"}


def make_page(body):
    head = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head>'
    return f"{head}<body>{body}</body></html>"


def write_book(path, toc_item=NAV, changes=(), repeats=1, compression=zipfile.ZIP_DEFLATED):
    links = "".join(f'<li><a href="{to}">{title}</a></li>' for title, to in ENTRIES.items())
    points = "".join(
        f'<navPoint><navLabel><text>{title}</text></navLabel><content src="{to}"/></navPoint>'
        for title, to in ENTRIES.items()
    )
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": "<container "
        'xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
        '<rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>',
        "OPS/book.opf": f"""<package xmlns="http://www.idpf.org/2007/opf">
            <metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
            <dc:title>A Walk</dc:title><dc:creator>Anonymous</dc:creator>
            <dc:language>en-GB</dc:language></metadata>
            <manifest>{toc_item}<item id="a" href="a.xhtml"/><item id="z" href="z%201.xhtml"/>
            <item id="n" href="notes.xhtml"/></manifest>
            <spine><itemref idref="z"/>{'<itemref idref="a"/>' * repeats}
            <itemref idref="n" linear="no"/></spine></package>""",
        "OPS/toc/nav.xhtml": make_page(f'<nav epub:type="toc"><ol>{links}</ol></nav>'),
        "OPS/toc/toc.ncx": f'<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/">{points}</ncx>',
        "OPS/z 1.xhtml": make_page("<h1>One</h1><p>We left.</p>"),
        "OPS/a.xhtml": make_page(
            '<p>It rained.</p><a id="two"/><h1>Two</h1><ul><li>Tea</li><li>Cake</li></ul>'
        ),
        "OPS/notes.xhtml": make_page("<p>A note.</p>"),
    }
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, text in (members | dict(changes)).items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize(
    ("toc_item", "titles"),
    [(NAV, ENTRIES), (NCX, ENTRIES), ("", ["One", "Two"])],
    ids=["3", "2", "bare"],
)
def test_book_is_read_in_order_with_its_chapters(tmp_path, toc_item, titles):
    book = read_document(write_book(tmp_path / "a.epub", toc_item))
    assert (book.title, book.author) == ("A Walk", "Anonymous")
    assert [b.text for b in book.blocks] == ["One", "We left.", "It rained.", "Two", "Tea", "Cake"]
    assert {b.text: b.chapter for b in book.blocks if b.chapter} == dict(
        zip(["One", "Two"], titles, strict=True)
    )


@pytest.mark.parametrize(
    ("image", "is_kept"), [(b"\xff\xd8\xff\xe0", True), (b"GIF89a", False)], ids=["jpeg", "gif"]
)
@pytest.mark.parametrize(
    "items",
    [
        '<item id="c" href="c.img" properties="cover-image"/>',
        '<meta name="cover" content="c"/><item id="c" href="c.img"/>',
    ],
    ids=["3", "2"],
)
def test_cover_is_read_or_named_in_a_warning(tmp_path, caplog, items, image, is_kept):
    book = read_document(write_book(tmp_path / "a.epub", items, {"OPS/c.img": image}))
    assert book.cover == (image if is_kept else None)
    assert ("OPS/c.img is omitted" in caplog.text) != is_kept


def test_book_becomes_audiobook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_book(tmp_path / "a.epub")
    run_command_line(["synth", "--file", "a.epub", "-o", "a.m4b", "--timings", "a.json"])
    words = {word["text"]: word for word in json.loads((tmp_path / "a.json").read_text())}
    with av.open("a.m4b") as file:
        assert (file.metadata["title"], file.metadata["artist"]) == ("A Walk", "Anonymous")
        assert 1 < file.duration / 1e6 - words["cake"]["end"] < 1.6  # the tail
        starts = {
            c["metadata"]["title"]: float(c["start"] * c["time_base"]) for c in file.chapters()
        }
    assert list(starts) == list(ENTRIES) and starts["First"] == 0
    assert 0.6 <= words["two"]["start"] - starts["Zoë’s turn"] < 0.75  # the lead-in
    pairs = ("tea", "cake"), ("left", "it"), ("two", "tea"), ("rained", "two")
    pauses = [words[after]["start"] - words[before]["end"] for before, after in pairs]
    assert pauses == sorted(pauses) and pauses[0] > 0.5 and pauses[-1] > 2


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("toc/toc.ncx", "toc/absent.ncx", ""),
        ("<spine>", '<spine><itemref idref="cover"/>', "lacks: cover"),
        (' linear="no"', "", "lacks: OPS/absent.xhtml"),
        ('href="a.xhtml"', 'href="A.XHTML"', ""),
        ("A Walk", "Rain & Snow&nbsp;", ""),
        ("<item", "<opf:item", ""),
    ],
)
def test_slightly_faulty_book_is_read_whole(tmp_path, caplog, old, new, warning):
    with zipfile.ZipFile(write_book(tmp_path / "a.epub", NCX)) as archive:
        package = archive.read("OPS/book.opf").decode().replace("notes.xhtml", "absent.xhtml")
    assert old in package
    book = write_book(tmp_path / "b.epub", NCX, {"OPS/book.opf": package.replace(old, new)})
    assert len(read_document(book).blocks) == 6
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


def make_encryption_member(name):
    return {"META-INF/encryption.xml": f'<encryption><CipherReference URI="{name}"/></encryption>'}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"changes": {"OPS/a.xhtml": " " * 2**20}, "repeats": 33}, "unpacks to over 32 MiB"),
        ({"repeats": 10_000}, "over 10000 parts"),
        ({"changes": make_encryption_member("OPS/a.xhtml")}, "locked by DRM"),
        ({"changes": {"OPS/book.opf": '<!DOCTYPE p [<!ENTITY a "b">]><p>&a;</p>'}}, "damaged"),
        ({"changes": {"OPS/a.xhtml": "<br>" * 100_000}, "repeats": 11}, "over 1,000,000 tags"),
        ({"compression": zipfile.ZIP_BZIP2}, "damaged"),
    ],
)
def test_unreadable_book_is_refused_with_cause(tmp_path, options, message):
    with pytest.raises(VoiceLoopError, match=message):
        read_document(write_book(tmp_path / "a.epub", **options))


def test_obfuscated_font_is_not_drm(tmp_path):
    book = write_book(tmp_path / "a.epub", changes=make_encryption_member("OPS/font.otf"))
    assert len(read_document(book).blocks) == 6


def test_member_that_understates_its_size_is_not_unpacked(tmp_path):
    size = 20_000_001
    book = write_book(tmp_path / "a.epub", changes={"OPS/a.xhtml": " " * size})
    book.write_bytes(book.read_bytes().replace(struct.pack("<I", size), struct.pack("<I", 99)))
    read_document(write_book(tmp_path / "b.epub"))  # so that no import is measured
    tracemalloc.start()
    with pytest.raises(VoiceLoopError, match="damaged"):
        read_document(book)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 10


@given(st.integers(0, 2500), st.integers(0, 255))
def test_corrupt_byte_gives_whole_book_or_one_line(tmp_path_factory, index, value):
    book = write_book(tmp_path_factory.getbasetemp() / "damaged.epub")
    data = bytearray(book.read_bytes())
    data[index % len(data)] = value
    book.write_bytes(data)
    try:
        assert len(read_document(book).blocks) == 6
    except VoiceLoopError as error:
        assert "damaged" in str(error) and "\n" not in str(error)


def test_book_declares_its_language(tmp_path):
    assert read_document(write_book(tmp_path / "a.epub")).language == "en-GB"
