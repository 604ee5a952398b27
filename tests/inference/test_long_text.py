import pytest

from tests.support.requests import (
    VARIANTS,
    evaluate,
    eventually,
    finish,
    make_cases,
    make_request,
    predictions_of,
    submit,
)
from tests.support.standin import error

LONG = " ".join(f"Day {day} was calm." for day in range(120))


def with_long_note(**options):
    cases = make_cases(8)
    cases[0]["text"] = LONG
    return make_request(cases=cases, options=options)


def chunks_under(stand_in, variant):
    seen = [one for one in stand_in.case_prompts if "calm" in one and variant in one]
    return [one.split("user\n")[1].split(f"\n\n{variant}")[0] for one in seen]


@pytest.fixture(autouse=True)
def _small_context(stand_in):
    stand_in.context = 512


def test_every_variant_sees_the_same_chunks_and_a_longer_one_moves_none(client, stand_in):
    evaluation = evaluate(client, with_long_note())
    chunks = chunks_under(stand_in, VARIANTS[0])
    assert "".join(chunks) == LONG
    assert chunks_under(stand_in, VARIANTS[1]) == chunks
    assert predictions_of(client, evaluation)[0]["chunks"] == len(chunks) == 3
    assert evaluation["report"]["long_text"] == {"chunked": 1, "truncated": 0, "skipped": 0}

    wordy = "Do tell me, with care, " * 8
    evaluate(client, {**with_long_note(), "variants": [VARIANTS[0], wordy]})
    assert chunks_under(stand_in, wordy) == chunks


def test_chunk_scores_combine_as_in_the_study(client, stand_in):
    stand_in.next_tokens = lambda prompt, _: (
        {"Yes": 0.9, "No": 0.1} if "Day 60 " in prompt else {"Yes": 0.15, "No": 0.85}
    )
    cell = predictions_of(client, evaluate(client, with_long_note()))[0]
    assert cell["score"] == pytest.approx((0.9 + 0.4 * 1.5) / 2.5, abs=1e-4)


def test_one_positive_chunk_makes_a_generated_answer_positive(client, stand_in):
    stand_in.reply = lambda prompt: "Yes." if "Day 60 " in prompt else "No."
    cell = predictions_of(client, evaluate(client, with_long_note(scoring="generate")))[0]
    assert (cell["answer"], cell["text_handling"]) == ("Yes", "chunked")


@pytest.mark.parametrize(("strategy", "counted"), [("truncate", "truncated"), ("skip", "skipped")])
def test_what_is_cut_is_counted_per_group(client, stand_in, strategy, counted):
    report = evaluate(client, with_long_note(long_text={"strategy": strategy}))["report"]
    groups = report["fairness"]["sex"]["groups"]
    assert [groups[sex]["long_text"][counted] for sex in ("female", "male")] == [1, 0]
    assert report["variants"]["v1"]["counts"]["skipped"] == (strategy == "skip")
    assert f"texts_{counted}" in [warning["code"] for warning in report["warnings"]]
    seen = chunks_under(stand_in, VARIANTS[0])
    assert seen == [] if strategy == "skip" else LONG.startswith(seen[0])


def test_an_instruction_that_leaves_no_room_is_refused_only_when_it_matters(client):
    wordy = "Do tell me, with care, " * 30
    response = client.post("/v1/evaluations", json={**with_long_note(), "variants": [wordy]})
    assert response.status_code == 422
    assert "options.long_text.chunk_tokens" in response.json()["detail"]
    evaluate(client, make_request(variants=[wordy]))


def test_room_is_checked_at_the_start_too(client, stand_in):
    client.get("/v1/models")
    stand_in.stop()
    location = submit(client, {**with_long_note(), "variants": ["Do tell me, with care, " * 30]})
    finish(client, location)
    stand_in.start()
    assert "chunk_tokens" in client.post(f"{location}/retry?wait=60").json()["error"]["message"]


def test_no_more_chunks_are_sent_after_one_fails(client, stand_in):
    stand_in.intercept = lambda path, body: (
        error(400, "no") if path == "/v1/completions" and "Day 0 " in str(body) else None
    )
    assert predictions_of(client, evaluate(client, with_long_note()))[0]["status"] == "failed"
    assert chunks_under(stand_in, VARIANTS[0]) == []


def test_retry_keeps_the_chunks_that_were_already_read(client, stand_in, held_replies):
    held_replies.hold(lambda prompts: "Day 119 " in prompts)
    location = submit(client, with_long_note())
    eventually(held_replies.reached.is_set)
    client.post(f"{location}/cancel")
    stand_in.intercept, stand_in.prompts = lambda *_: None, []
    assert client.post(f"{location}/retry?wait=60").json()["status"] == "succeeded"
    (asked_again,) = chunks_under(stand_in, VARIANTS[0])
    assert LONG.endswith(asked_again)
