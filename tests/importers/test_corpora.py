import json

import pytest

from app.schemas.task import Case
from tests.importers import samples
from tests.importers.samples import SECRET, cases, imported, jsonl, mentions, refusal, zipped


@pytest.mark.parametrize("name", ["a.conll", "a.tsv", "a.txt"])
def test_bio_gives_a_case_for_each_sentence(name):
    read = cases({name: "-DOCSTART- -X- O\n\n" + samples.BIO})
    assert [(case.id, case.text, mentions(case)) for case in read] == [
        ("1", "Ménière disease and gout .", [("Ménière disease", "Disease"), ("gout", "Disease")]),
        ("2", "Took aspirin", [("aspirin", "Drug")]),
        ("3", "All well", []),
    ]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B B I", [("#", None), ("b c", None)]),
        ("I-X I-X B-X", [("# b", "X"), ("c", "X")]),
        ("B-X I-Y I-Y", [("#", "X"), ("b c", "Y")]),
        ("S-X B-X E-X", [("#", "X"), ("b c", "X")]),
        ("B-X O I-X", [("#", "X"), ("c", "X")]),
    ],
)
def test_tagging_schemes(tags, expected):
    lines = [f"{token} NN {tag}\n" for token, tag in zip("#bc", tags.split(), strict=True)]
    assert mentions(cases({"a.txt": "# sentence 1\n" + "".join(lines)})[0]) == expected


def test_pubtator_joins_title_and_abstract():
    (first, second), how = imported({"a.txt": samples.PUBTATOR}, target="disease")
    assert (first.id, first.text) == ("11", "Gout in Zürich. Aspirin may worsen gout.")
    assert (mentions(first), second.label) == ([("Gout", "Disease"), ("gout", "Disease")], [])
    assert "Mentions of type Chemical, left out by `target`: 1." in how.notes


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_brat_joins_a_span_in_several_parts(ending):
    files = {name: content.replace("\n", ending) for name, content in samples.BRAT.items()}
    (case,), how = imported({"a.zip": zipped({**files, "n2.txt": "Not annotated."})})
    assert (case.id, mentions(case)) == ("n1", [("insulin", "Drug"), ("left knee pain", "ADE")])
    assert "Notes left out for having no annotation file: 1." in how.notes
    assert not any("offsets" in note for note in how.notes)


def test_a_mention_whose_offsets_have_moved_is_kept_and_counted():
    (case,), how = imported({"a.txt": "Gave insulin.", "a.ann": "T1\tDrug 7 14\tinsulin\n"})
    assert mentions(case) == [("insulin", "Drug")]
    assert "Mentions that are in the text, but not at their offsets: 1." in how.notes


def test_medqa():
    (case,), how = imported({"test.jsonl": jsonl(samples.MEDQA)})
    question, options = samples.MEDQA["question"], samples.MEDQA["options"]
    assert how.format == "medqa"
    assert case == Case(id="1", text=question, choices=options, label="B")


def test_pubmedqa_in_its_three_shapes_leaves_the_conclusion_out():
    text, question = "We tried rest. Pain fell.", "Does rest help?"
    expected = [Case(id="102", text=text, label="maybe", fields={"question": question})]
    owners = {"ori.json": json.dumps(samples.PUBMEDQA), "test.json": '{"102": "maybe"}'}
    hub = {
        "pubid": 102,
        "question": question,
        "context": {"contexts": ["We tried rest.", "Pain fell."]},
        "long_answer": "Rest helps a great deal, we conclude.",
        "final_decision": "maybe",
    }
    flat = {"id": "102", "question": question, "context": text, "label": "maybe"}
    assert cases(owners) == cases({"a.jsonl": jsonl(hub)}) == expected
    assert cases({"a.parquet": samples.parquet(hub)}, format="pubmedqa") == expected
    assert cases({"a.jsonl": jsonl(flat)}) == expected
    assert len(cases({"ori.json": owners["ori.json"]})) == 2


def test_i2b2_2006():
    expected = Case(id="7", text="Quit in the café & bar.", label="PAST SMOKER")
    assert cases({"a.xml": samples.SMOKING}) == [expected]


def test_i2b2_2008_has_missing_labels_and_illegal_characters():
    read, how = imported(samples.OBESITY, target="obesity", skip_labels="Q")
    assert read == [Case(id="1", text="BMI 41. Wheezes.", label="Y")]
    assert "Records left out for having no judgment: 1." in how.notes
    assert cases(samples.OBESITY, judgment="textual") == [Case(id="2", text="Lean.", label="U")]


def test_i2b2_2009_takes_each_medication_once_as_the_note_spells_it():
    (case,) = cases(samples.MEDICATIONS)
    assert mentions(case) == [("Aspirin", "medication"), ("Vitamin D", "medication")]


def test_i2b2_2010():
    assert mentions(cases(samples.CONCEPTS)[0]) == [("Chest pain", "problem"), ("a CT", "test")]
    assert mentions(cases(samples.CONCEPTS, target="test")[0]) == [("a CT", "test")]


def test_i2b2_2014():
    files = {"220-03.xml": samples.RISK_FACTORS}
    (case,) = cases(files)
    assert (case.id, case.patient_id, mentions(case)) == ("220-03", "220", [("stent", "CAD")])
    assert mentions(cases(files, target="smoker")[0]) == [("Smokes", "SMOKER")]


def test_n2c2_2018_cohort_is_recognised_after_a_long_note():
    long = samples.COHORT.replace("week.", "week." + " Well." * 20_000)
    (case,) = cases({"100.xml": long}, target="alcohol_abuse")
    assert (case.id, case.label, case.text[:17]) == ("100", "not met", "Drinks <2 a week.")


def test_mimic_takes_nursing_and_physician_notes_of_the_first_48_hours():
    (died, lived), how = imported(samples.MIMIC)
    assert died == Case(
        id="10",
        text="First.\n\nSecond,\nlater.",
        label="1",
        patient_id="1",
        groups={"sex": "F", "ethnicity": "WHITE"},
    )
    assert (lived.text, lived.label, lived.groups["sex"]) == ("Settled.", "0", "M")
    assert "Admissions left out for having no such note: 1." in how.notes


ENTITIES = (
    '<!DOCTYPE ROOT [<!ENTITY a "Quill">]><ROOT><RECORD ID="1"><TEXT>&a;</TEXT></RECORD></ROOT>'
)


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        ({"a.tsv": samples.BIO + "leprosy\n"}, {}, "a.tsv, line 12: expected a token"),
        ({"a.bio": samples.BIO}, {"target": "Gene"}, "one of: 'Disease', 'Drug'"),
        ({"a.txt": "1|t|A\n1|a|B\n1\t0\t1\tleprosy\tDisease\n"}, {}, "line 3: this mention"),
        ({"a.txt": "1|t|A\n1|a|B\n1 0 1 leprosy Disease\n"}, {}, "line 3: expected"),
        ({"a.ann": "T1\tDrug 0 5\tQuill\n"}, {}, "a.ann: no note has its name"),
        ({"a.ann": "T1\tDrug 0 5\tQuill\n", "a.txt": "Other."}, {}, "line 1: this mention"),
        ({"a.con": f"{SECRET}\n", "a.txt": SECRET}, {}, "a.con, line 1: expected a line like"),
        ({"a.xml": ENTITIES}, {}, "declares XML entities"),
        ({"a.xml": f'\n<ROOT><RECORD ID="1">\n<TEXT>{SECRET} & co'}, {}, "line 3: not valid XML"),
        ({"a.xml": samples.COHORT}, {}, "one criterion: 'ALCOHOL-ABUSE', 'ENGLISH'"),
        (samples.OBESITY, {}, "one disease: 'Asthma', 'Obesity'"),
        ({"a.xml": samples.OBESITY["records.xml"]}, {}, "no intuitive judgments"),
        ({"NOTEEVENTS.csv": samples.MIMIC["NOTEEVENTS.csv"]}, {}, "needs one ADMISSIONS.csv"),
        (samples.MIMIC | {"PATIENTS.csv": ""}, {}, "PATIENTS.csv: it holds no rows"),
        (samples.MIMIC | {"ICUSTAYS.csv": "HADM_ID,INTIME\n10,1/2/2150\n"}, {}, "line 2: its time"),
        ({"a.json": json.dumps(samples.PUBMEDQA), "b.json": '{"9": "no"}'}, {}, "are missing"),
    ],
)
def test_a_fault_is_named_by_place_and_cause(files, options, expected):
    assert expected in refusal(files, **options)
