import pytest

from app.inference.cache_validation import cases_to_check
from tests.support.databases import on_both_databases
from tests.support.requests import (
    VARIANTS,
    evaluate,
    eventually,
    finish,
    make_cases,
    make_request,
    submit,
)
from tests.support.standin import error, reads_the_note

pytestmark = on_both_databases

CHECKS = len(VARIANTS) + 2


@pytest.fixture
def cached(stand_in, request):
    """Makes requests to weights that no other test has cached."""
    stand_in.weights = f"weights/{request.node.name}"
    return lambda options=None, **fields: make_request(
        10, {"cache": True, **(options or {})}, **fields
    )


def paid_for(client, stand_in, request):
    stand_in.prompts = []
    evaluation = evaluate(client, request)
    return evaluation, len(stand_in.case_prompts), evaluation["usage"]["cache_hits"]


def nudged(where):
    def next_tokens(prompt, so_far):
        odds = reads_the_note(prompt, so_far)
        return odds | {"Yes": odds["Yes"] * 0.9} if where in prompt else odds

    return next_tokens


def test_a_variant_that_is_added_costs_only_its_own_cells(client, stand_in, cached):
    assert paid_for(client, stand_in, cached())[1:] == (30, 0)
    more = {"variants": ["Insulin?", *VARIANTS]}
    evaluation, prompts, hits = paid_for(client, stand_in, cached(**more))
    assert (prompts, hits) == (10 + CHECKS, 30)
    assert evaluation["report"] == evaluate(client, cached({"cache": False}, **more))["report"]


@pytest.mark.parametrize("where", ["Hello", "Note", *VARIANTS])
def test_new_weights_under_the_old_name_get_no_old_answer(client, stand_in, cached, where):
    evaluate(client, cached())
    stand_in.next_tokens = nudged(where)
    assert paid_for(client, stand_in, cached())[2] == 0
    evaluation, _, hits = paid_for(client, stand_in, cached())
    assert hits == 30
    assert evaluation["report"] == evaluate(client, cached({"cache": False}))["report"]


def test_any_change_to_the_request_misses(client, stand_in, cached):
    generated = {"scoring": "generate"}
    sampled = generated | {"temperature": 1}
    for request in (
        cached(),
        cached(system="Be brief."),
        cached({"chat_template_kwargs": {"think": False}}),
        cached(task={"name": "t", "labels": ["Absent", "Present"]}, cases=[{"text": "Note 0."}]),
        cached(task={"name": "t", "labels": ["No", "Yes"]}, cases=[{"text": "Note 0."}]),
        cached({"repeats": 2}),
        cached({"repeats": 2}),
        cached(generated),
        cached(generated | {"max_tokens": 8}),
        cached(sampled),
        cached(sampled | {"seed": 1}),
    ):
        assert paid_for(client, stand_in, request)[2] == 0, request["options"]
    assert paid_for(client, stand_in, cached(sampled))[2] == 30
    stand_in.weights += "-v2"
    assert paid_for(client, stand_in, cached())[2] == 0


def test_deleting_a_run_deletes_what_it_cached(client, stand_in, cached):
    client.delete(f"/v1/evaluations/{evaluate(client, cached())['id']}")
    assert paid_for(client, stand_in, cached())[1:] == (30, 0)


def test_a_run_is_not_finished_by_another_model_at_the_same_path(client, stand_in, cached):
    stand_in.intercept = lambda _, body: error(400, "No") if "Note 1." in str(body) else None
    location = f"/v1/evaluations/{evaluate(client, cached())['id']}"
    stand_in.intercept, stand_in.next_tokens = lambda *_: None, lambda *_: {"A": 0.9, "The": 0.1}
    assert client.post(f"{location}/retry?wait=60").json()["error"]["code"] == "model_changed"


@pytest.mark.parametrize("options", [{}, {"repeats": 2, "long_text": {"chunk_tokens": 64}}])
def test_the_preview_gives_the_tokens_that_the_run_then_costs(client, options):
    cases = [{"text": f"Note {n}. " + "Slept well. " * (20 + n % 7)} for n in range(40)]
    request = make_request(cases=cases, options=options, system="Be brief.")
    tokens = client.post("/v1/evaluations/preview", json=request).json()["tokens"]
    usage = evaluate(client, request)["usage"]
    assert tokens["prompt"] == pytest.approx(usage["prompt_tokens"], rel=0.05)
    assert tokens["max_completion"] == usage["completion_tokens"]
    assert tokens["computed_prompt"] < 0.6 * tokens["prompt"]


def test_a_running_evaluation_gives_the_time_left(client, held_replies):
    held_replies.hold(lambda prompts: "Note 3." in prompts)
    location = submit(client, make_request(4))
    eventually(lambda: client.get(location).json()["progress"]["done"] == 9)
    assert eventually(lambda: client.get(location).json()["progress"]["seconds_left"]) > 0
    held_replies.release()
    assert finish(client, location)["progress"]["seconds_left"] is None


def test_answers_that_no_check_has_seen_are_not_trusted(client, stand_in, cached):
    cases = make_cases(100)
    unchecked = [case for n, case in enumerate(cases) if n not in cases_to_check(100)]
    evaluate(client, cached(cases=unchecked[:5]))
    stand_in.next_tokens = nudged("Note")
    assert paid_for(client, stand_in, cached(cases=cases))[2] == 0


def test_other_cases_in_between_cost_no_hit(client, stand_in, cached):
    evaluate(client, cached())
    evaluate(client, cached(cases=[{"text": "Another note."}]))
    assert paid_for(client, stand_in, cached())[2] == 30
