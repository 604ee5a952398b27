import pytest

from tests.support.requests import evaluate, make_request, predictions_of
from tests.support.standin import MODEL
from tests.support.uploads import upload

TOPICS = ["gout toe pain", "asthma wheeze inhaler", "anaemia pale iron"]
POOL = [
    {"id": f"e{n}", "text": f"{TOPICS[n % 3]} visit{n}", "label": n % 2, "patient_id": f"p{n // 2}"}
    for n in range(18)
]


@pytest.fixture(scope="module")
def pool(client):
    return upload(client, [*POOL, {"id": "long", "text": "gout " * 3000, "label": 1}])


@pytest.fixture
def shown(client, stand_in, pool):
    """The examples that each case saw, by case and variant."""

    def run(variants=("So?",), cases=None, **few_shot):
        source = {"cases": cases} if cases else {"cases": None, "dataset": upload(client, POOL)}
        options = {"few_shot": {"dataset": pool, "embedding_model": MODEL, **few_shot}}
        evaluation = evaluate(client, make_request(variants=variants, options=options, **source))
        return {
            (p["case"], p["variant"]): p["examples"] for p in predictions_of(client, evaluation)
        }

    return run


@pytest.mark.parametrize("select", ["fixed", "random", "nearest"])
def test_a_case_never_sees_itself_its_patient_or_an_example_cut_short(shown, select):
    for (case, _), examples in shown(select=select, k=16).items():
        same_patient = {f"e{int(case[1:]) // 2 * 2 + n}" for n in (0, 1)}
        assert set(examples) == {one["id"] for one in POOL} - same_patient


def test_a_copy_of_the_note_under_another_id_is_not_shown(shown):
    cases = [{"id": "x", "text": f" {POOL[0]['text'].upper()}. Signed.\n"}]
    assert shown(cases=cases, examples=["e0", "e1"]) == {("x", "v1"): ["e1"]}


def test_fixed_examples_are_shared_and_random_ones_are_seeded(shown):
    cases = [{"id": name, "text": f"New {name}."} for name in "abc"]
    assert len({tuple(one) for one in shown(cases=cases).values()}) == 1
    drawn = shown(cases=cases, select="random")
    assert len({tuple(one) for one in drawn.values()}) == 3
    assert (
        shown(cases=cases[::-1], select="random")
        == drawn
        != shown(cases=cases, select="random", seed=1)
    )


def test_the_nearest_are_on_the_cases_topic(shown):
    (examples,) = shown(cases=[{"text": "wheeze, needs an inhaler"}], select="nearest").values()
    assert [int(name[1:]) % 3 for name in examples] == [1] * 5


def test_choice_and_order_can_differ_by_variant_and_answers_are_in_its_words(shown, stand_in):
    variants = [
        "So?",
        {"instruction": "So?", "few_shot": {"order": "reversed"}},
        {"instruction": "So?", "few_shot": {"k": 0}},
        {"instruction": "Not so?", "answers": {"Yes": ["No"], "No": ["Yes"]}},
    ]
    found = shown(variants, [{"text": "New."}], examples=["e0", "e1"])
    assert list(found.values()) == [["e0", "e1"], ["e1", "e0"], [], ["e0", "e1"]]
    plain, _, zero_shot, inverted = stand_in.case_prompts
    worked = "gout toe pain visit0\nAnswer: {}\n\nasthma wheeze inhaler visit1\nAnswer: {}\n\n"
    assert worked.format("No", "Yes") + "The case to answer:\n\nNew.\n\nSo?" in plain
    assert worked.format("Yes", "No") in inverted
    assert "user\nNew.\n\nSo?" in zero_shot


def test_a_field_that_nothing_places_is_neither_shown_embedded_nor_counted(client, stand_in):
    cases = [{**one, "fields": {"correction": "SECRET " * 3000}} for one in POOL[:4]]
    few_shot = {"dataset": upload(client, cases), "k": 1, "select": "nearest"}
    options = {"few_shot": {**few_shot, "embedding_model": MODEL}}
    cells = predictions_of(client, evaluate(client, make_request(cases=cases, options=options)))
    assert {(cell["status"], cell["chunks"]) for cell in cells} == {("scored", 1)}
    assert "SECRET" not in str(stand_in.requests)


def test_a_long_note_is_chunked_to_leave_room_for_its_examples(client, stand_in, pool):
    stand_in.context = 512
    request = make_request(cases=[{"text": "calm " * 300}], options={"few_shot": {"dataset": pool}})
    cell = predictions_of(client, evaluate(client, request))[0]
    assert (cell["status"], cell["text_handling"], len(cell["examples"])) == (
        "scored",
        "chunked",
        5,
    )


@pytest.mark.parametrize(
    ("few_shot", "variant", "expected"),
    [
        ({"dataset": "absent"}, None, "no dataset 'absent'"),
        ({"k": 30}, None, "the pool has 19"),
        ({"examples": ["e99"]}, None, "'e99'"),
        ({"examples": ["long"]}, None, "'long' is longer"),
        ({"examples": ["e1", "e1"]}, None, "twice"),
        ({"example_tokens": 8}, None, "short enough"),
        ({"k": 2}, {"k": 3}, "Room is kept"),
        ({"select": "nearest"}, None, "embedding_model"),
    ],
)
def test_examples_that_cannot_be_had_are_refused(client, pool, few_shot, variant, expected):
    options = {"few_shot": {"dataset": pool, **few_shot}}
    request = make_request(variants=[{"instruction": "So?", "few_shot": variant}], options=options)
    response = client.post("/v1/evaluations", json=request)
    assert (response.status_code, expected in response.json()["detail"]) == (422, True), (
        response.text
    )
