"""Which encoding a file is read in, and what `how_read` says of it."""

import codecs

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from app.importers import text
from app.importers.context import ImportContext
from app.schemas.importing import ReadOptions
from tests.importers.samples import attachment, document, imported, jsonl, refusal, source

NAMES = {
    "utf-8": "utf-8",
    "utf-8-sig": "utf-8",
    "utf-16": "utf-16",
    "utf-16-le": "utf-16-le",
    "utf-16-be": "utf-16-be",
    "utf-32": "utf-32",
    "utf-32-le": "utf-32-le",
    "utf-32-be": "utf-32-be",
    "cp1252": "windows-1252",
}
GUESSED = "Text that is not UTF-8 was read as Windows-1252. Set `encoding` to change that."
BLOCK = 1 << 20


def decoded(content):
    return text.whole_text(source("a.txt", content), ImportContext(ReadOptions()))


@pytest.mark.parametrize(("codec", "name"), NAMES.items())
def test_how_read_names_the_encoding(codec, name):
    (case,), how = imported({"upload": '{"text": "50 µg at 37 °C"}'.encode(codec)})
    assert (case.text, how.encoding) == ("50 µg at 37 °C", name)
    assert (GUESSED in how.notes) == (codec == "cp1252")


def test_ascii_is_read_as_utf_8():
    assert imported({"a.csv": "text\nWell\n"})[1].encoding == "utf-8"


@pytest.mark.parametrize("codec", ["cp1252", "utf-8", "utf-16-le"])
def test_the_last_row_can_decide_the_encoding(codec):
    content = "text,label\n" + f"{'well ' * 2000},0\n" * 120 + "5 µg,1\n"
    read, how = imported({"a.csv": content.encode(codec)})
    assert (read[-1].text, how.encoding) == ("5 µg", NAMES[codec])


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
@example("µ")
@example("The chart from the last visit says 胸痛. " * 50)
@example("≥3\u200b")
@example('<?xml version="1.0" encoding="windows-1252"?><a>µ</a>')
def test_utf_8_is_never_taken_for_another_encoding(note):
    assert decoded(note.encode()) == note


@pytest.mark.parametrize("codec", [codec for codec in NAMES if codec != "cp1252"])
@given(rest=st.text("a 5µ胸😊\n", max_size=12))
def test_a_tiny_file_reads_right_in_every_form_of_unicode(codec, rest):
    assert decoded(f"A{rest}".encode(codec)) == f"A{rest}"


@pytest.mark.parametrize("character", "µ胸😊")
@pytest.mark.parametrize("before", [0, 1, 2, 3, BLOCK - 1])
def test_a_character_may_lie_across_the_end_of_a_block(character, before):
    note = "a" * before + character * (BLOCK + 1)
    is_same = decoded(note.encode()) == note  # A difference is too long for pytest to show.
    assert is_same


@pytest.mark.parametrize(
    "content",
    [
        "text\nfièvre\n".encode("mac_roman"),
        "text\nbolesť\n".encode("cp1250"),
        "text\n5 µg\n".encode() + (b"well " * 2000 + b"\n") * 300 + "6 µg\n".encode("cp1252"),
        codecs.BOM_UTF8 + "text,dose in µg\nWell,5\n".encode("cp1252"),
        "text\nWell\n".encode("utf-16")[:-1],
    ],
    ids=["Mac Roman", "cp1250", "late stray byte", "false mark", "cut short"],
)
def test_bytes_that_do_not_fit_the_encoding_are_refused(content):
    assert "set `encoding`" in refusal({"a.csv": content})


@pytest.mark.parametrize(
    ("content", "misread"),
    [
        ("text\nпыль\n".encode("cp1251"), "ïûëü"),
        ("text\nból głowy\n".encode("cp1250"), "ból g³owy"),
        ("text\n5 µg\n".encode("cp1252") + "6 µg\n".encode(), "6 Âµg"),
    ],
)
def test_bytes_that_pass_for_windows_1252_are_read_with_a_note(content, misread):
    read, how = imported({"a.csv": content})
    assert (read[-1].text, how.encoding) == (misread, "windows-1252")
    assert GUESSED in how.notes


@pytest.mark.parametrize(
    ("note", "encoding"),
    [("боль в груди", "cp1251"), ("ból głowy", "cp1250"), ("fièvre", "mac_roman")],
)
def test_another_encoding_can_be_named(note, encoding):
    (case,), how = imported({"a.csv": f"text\n{note}\n".encode(encoding)}, encoding=encoding)
    assert (case.text, how.encoding) == (note, encoding)


def export(content):
    note = document(content=[{"attachment": attachment(content, "text/plain")}])
    return {"a.ndjson": jsonl(note)}


@pytest.mark.parametrize("codec", NAMES)
def test_an_attachment_needs_no_stated_charset(codec):
    (case,), how = imported(export("Takes 50 µg.".encode(codec)))
    counted = "Attachments with no stated charset, read as Windows-1252: 1."
    assert (case.text, counted in how.notes) == ("Takes 50 µg.", codec == "cp1252")


def test_an_attachment_that_fits_no_encoding_is_refused():
    assert "not base64 text" in refusal(export("fièvre".encode("mac_roman")))
