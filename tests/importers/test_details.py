import io

import pytest

from app.errors import InvalidRequest
from app.importers.details import read_details
from app.importers.source import Source


def read(name, text, encoding="utf-8"):
    found = read_details(Source(name, io.BytesIO(text.encode(encoding))))
    return {
        category: [one.model_dump(exclude_defaults=True) for one in details]
        for category, details in found.items()
    }


def test_a_sheet_as_a_spreadsheet_saves_it_gives_details_by_category():
    rows = [
        "Our details;;;",
        "Category;Detail;Min age;Topics",
        'Work;She runs a café, with her aunt.;18.0;"job, employ"',
        ";;;",
        "work ;She teaches.;;",
        ";She sails.;;",
    ]
    assert read("details.csv", "\r\n".join(rows), "cp1252") == {
        "Work": [
            {"text": "She runs a café, with her aunt.", "min_age": 18, "topics": ["job", "employ"]},
            {"text": "She teaches."},
        ],
        "other": [{"text": "She sails."}],
    }


def test_a_category_is_one_however_its_accents_are_encoded():
    assert list(read("d.csv", "category,detail\ncaf\u00e9,She bakes.\ncafe\u0301,She cooks.")) == [
        "café"
    ]


def test_a_text_file_has_a_detail_a_line():
    assert read("details.txt", "She sails, at times.\n\nShe rows.\n") == {
        "other": [{"text": "She sails, at times."}, {"text": "She rows."}]
    }


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("d.md", "# Work\n\n- She sails.", "d.md: it is no table"),
        ("d.txt", "\n\n", "d.txt: it holds no detail"),
        ("d.csv", "category,detail\n", "d.csv: it holds no rows"),
        ("d.csv", "category,words\nwork,She sails.\n", "it needs a column `detail`"),
        ("d.csv", "category,detail\nwork,\n", "line 2: `text` is not valid"),
        ("d.csv", "detail,min_age\nShe sails.,adult\n", "line 2: `min_age` is not valid"),
        ("d.csv", "detail,min_age,max_age\nShe sails.,9,1\n", "min_age is above its max_age"),
    ],
)
def test_a_faulty_library_is_refused_by_its_line(name, text, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read(name, text)
