import pytest

from app.documents import read_document
from app.errors import InvalidRequest

TEXT = "labels: [No, Yes, on]\nids: [007, 1.10, 12, 2024-01-02]\n1: 5 µg\nthink: false\nmin: 0.75\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_text_stays_text_however_the_file_was_saved(tmp_path, encoding, newline):
    (path := tmp_path / "r.yaml").write_text(TEXT, encoding, newline=newline)
    assert read_document(path) == {
        "labels": ["No", "Yes", "on"],
        "ids": ["007", "1.10", 12, "2024-01-02"],
        "1": "5 µg",
        "think": False,
        "min": 0.75,
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("r.yaml", "a: 1\ntext: Marker: rash\n", "line 2: not valid YAML"),
        ("r.yaml", "model: a\nmodel: b\n", "line 2: the key model is given twice"),
        ("r.json", '{"a": {"b": 1, "b": 2}}', "the key b is given twice"),
        ("r.yaml", "a: {Marker x, Marker x}", "given twice"),
        ("r.json", '{"text": "Marker",\n}', "line 2: not valid JSON"),
        ("r.yaml", "Marker", "must hold a YAML or JSON mapping"),
        ("r.json", "[" * 100_000, "nested too deeply"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_named_by_line_and_not_quoted(tmp_path, name, content, cause):
    (path := tmp_path / name).write_text(content)
    with pytest.raises(InvalidRequest, match=cause) as raised:
        read_document(path)
    assert "Marker" not in str(raised.value)


def test_bytes_that_fit_no_encoding_are_refused(tmp_path):
    (path := tmp_path / "r.yaml").write_text("a: fièvre\n", "mac_roman")
    with pytest.raises(InvalidRequest, match=r"r\.yaml is not a text file"):
        read_document(path)
