"""Counts that the owners of public data sets publish, or that were made apart from this code."""

import os
from pathlib import Path

import pytest

from tests.importers.samples import cases

FOLDER = os.environ.get("TEST_DATA_FOLDER", "")
pytestmark = pytest.mark.skipif(not FOLDER, reason="TEST_DATA_FOLDER is not set")


def read(pattern, **options):
    return cases({path.name: path.read_bytes() for path in Path(FOLDER).glob(pattern)}, **options)


def test_synthea():
    notes = read("fhir_synthea/*", include_superseded=True)
    assert (len(notes), len({note.patient_id for note in notes})) == (408, 13)
    assert len({note.patient_id for note in notes if note.groups["sex"] == "female"}) == 9
    assert len(read("fhir_synthea/*.ndjson")) == 13


@pytest.mark.parametrize(("name", "count"), [("test.conll.tsv", 940), ("test.pubtator.txt", 100)])
def test_ncbi_disease(name, count):
    texts = read(f"ncbi_disease/{name}")
    assert (len(texts), sum(len(text.label) for text in texts)) == (count, 960)


def test_brat_and_pubtator_agree():
    articles = {case.id: case.label for case in read("ncbi_disease/test.pubtator.txt")}
    notes = read("ncbi_disease/brat/*")
    assert len(notes) == 20
    assert [note.label for note in notes] == [articles[note.id] for note in notes]


@pytest.mark.parametrize(
    ("pattern", "count", "labels"),
    [
        ("medqa/*", 1273, 4),
        ("pubmedqa/*", 1000, 3),
        ("chemprot/*", 800, 6),
        ("rqe/*", 302, 2),
        ("medec/*", 597, 2),
        ("mts_dialog/t*.jsonl", 700, 20),
        ("diabetes130/*.jsonl", 995, 2),
        ("qpain/*", 55, 4),
    ],
)
def test_tables_need_no_options(pattern, count, labels):
    rows = read(pattern)
    assert (len(rows), len({row.label for row in rows})) == (count, labels)
