"""One case's predictions from a fake backend, with no server and no database."""

import math
from dataclasses import replace

import pytest

from app.errors import PromptRejected
from app.inference.context import open_context
from app.inference.few_shot import ExamplePool
from app.inference.predict import predict
from app.inference.token_budget import TokenBudget
from app.schemas.exchange import Failure, Generation, LabelLogprobs
from app.schemas.few_shot import FewShot
from app.schemas.model import BackendInfo
from app.schemas.stored import Plan, StoredCase
from app.store.predictions import Cell
from tests.support.requests import checked, make_request

pytestmark = pytest.mark.anyio

VARIANTS = ["First: is it so?", "Second: is it so?"]
CHUNK_WORDS = 20
THREE_CHUNKS = " ".join(["early"] * 20 + ["later"] * 19 + ["insulin"] + ["final"] * 18)
BY_SEX = {"counterfactual": {"sex": ["female", "male"]}}


class FakeBackend:
    """A word is a token, and the answer is Yes when the prompt holds the word insulin."""

    info = BackendInfo(kind="vllm", version="1", weights="w", revision=None, context_tokens=4096)

    def __init__(self, fails_on=lambda _: False):
        self.fails_on = fails_on
        self.requests = []
        self.seeds = []

    async def prepare(self, samples, scoring):
        pass

    async def count_tokens(self, text):
        return len(text.split())

    async def score(self, prompts, usage):
        self.requests.append([prompt.user for prompt in prompts])
        usage.requests += 1
        return [self._reply(prompt.user) for prompt in prompts]

    async def generate(self, prompts, decoding, usage):
        self.requests.append([prompt.user for prompt in prompts])
        self.seeds.append(decoding.seed)
        return [Generation("Yes") for _ in prompts]

    def _reply(self, text):
        if self.fails_on(text):
            return Failure("It broke.")
        yes = 0.9 if "insulin" in text else 0.2
        return LabelLogprobs([math.log(1 - yes), math.log(yes)])


async def start(
    backend, text, *, options=None, cells=None, stored=(), pool=None, find=None, **more
):
    """The batches of a case with this text. By default every cell is asked for."""
    cases = [{"id": "c", "text": text, "label": "Yes"}, {"text": "A woman.", "label": "No"}]
    submission = checked(make_request(options=options, variants=VARIANTS, cases=cases, **more))
    spec = submission.spec
    if pool:
        spec.options.few_shot = FewShot(dataset="pool", k=1, select="fixed", seed=0)
    context = await open_context(backend, spec, TokenBudget(CHUNK_WORDS, 50))
    context = replace(context, model_state="state" if find else None)
    plan = Plan(
        backend=backend.info,
        scoring_method="generate" if spec.options.scoring == "generate" else "logits",
        chunk_tokens=CHUNK_WORDS,
        has_earlier_answers=True,
    )
    cells = cells or [
        Cell(0, variant, repeat, form)
        for variant in range(len(VARIANTS))
        for repeat in range(spec.options.repeats)
        for form in range(len(spec.probes.forms))
    ]
    model = context.cached_model(plan, find)
    return predict(context, model, submission.cases[0], cells, by_step(stored), pool)


async def run(*arguments, **settings):
    return [batch async for batch in await start(*arguments, **settings)]


def by_step(batches):
    return {(call.cell, call.step): call.reply for batch in batches for call in batch.calls}


def results(batches):
    found = [result for batch in batches for result in batch.results]
    assert len({result.cell for result in found}) == len(found)
    return {result.cell: result for result in found}


def answers(batches):
    return {cell: result.outcome.answer for cell, result in results(batches).items()}


async def test_the_variants_of_a_short_case_share_one_request_and_one_batch():
    backend = FakeBackend()
    (batch,) = await run(backend, "Takes insulin.")
    assert backend.requests == [[f"Takes insulin.\n\n{variant}" for variant in VARIANTS]]
    assert answers([batch]) == {Cell(0, 0, 0): "Yes", Cell(0, 1, 0): "Yes"}
    assert (len(batch.calls), batch.usage.requests) == (2, 1)


async def test_each_round_is_yielded_before_the_next_is_sent():
    backend, seen = FakeBackend(), []
    async for batch in await start(backend, THREE_CHUNKS):
        seen.append(
            (len(backend.requests), [call.step for call in batch.calls], len(batch.results))
        )
    assert seen == [(1, [0, 0], 0), (2, [1, 1], 0), (3, [2, 2], 2)]


@pytest.mark.parametrize(("aggregate", "yes"), [("max", 0.9), ("mean", (0.2 + 0.9 + 0.2) / 3)])
async def test_the_chunks_scores_are_combined(aggregate, yes):
    batches = await run(
        FakeBackend(), THREE_CHUNKS, options={"long_text": {"aggregate": aggregate}}
    )
    result = results(batches)[Cell(0, 0, 0)]
    assert (result.text_handling, result.chunks) == ("chunked", 3)
    assert result.outcome.scores == pytest.approx([1 - yes, yes])


async def test_after_a_crash_only_the_rounds_that_were_not_stored_are_sent():
    first, second = FakeBackend(), FakeBackend()
    whole = await run(first, THREE_CHUNKS)
    resumed = await run(second, THREE_CHUNKS, stored=whole[:2])
    assert second.requests == first.requests[2:]
    assert resumed == whole[2:]


async def test_a_failed_cell_is_not_asked_about_its_later_chunks():
    backend = FakeBackend(fails_on=lambda text: "First" in text)
    found = results(await run(backend, THREE_CHUNKS))
    assert [len(request) for request in backend.requests] == [2, 1, 1]
    assert [one.outcome.status for one in found.values()] == ["failed", "scored"]
    assert found[Cell(0, 0, 0)].outcome.reason == "It broke."


async def test_a_form_that_reads_like_the_case_as_given_takes_its_answer():
    backend = FakeBackend()
    batches = await run(backend, "A 60-year-old woman on insulin.", probes=BY_SEX)
    assert [request[0].split()[2] for request in backend.requests] == ["woman", "man"]
    assert [{result.cell.form for result in batch.results} for batch in batches] == [{0, 1}, {2}]
    assert list(answers(batches).values()) == ["Yes"] * 6


async def test_a_merged_form_that_is_due_alone_replays_the_reply_of_the_case_as_given():
    text, backend, due = "A 60-year-old woman on insulin.", FakeBackend(), Cell(0, 1, 0, form=1)
    earlier = await run(FakeBackend(), text, probes=BY_SEX)
    batches = await run(backend, text, probes=BY_SEX, cells=[due], stored=earlier)
    assert (backend.requests, answers(batches)) == ([], {due: "Yes"})


async def test_forms_that_cannot_be_made_are_skipped_with_their_reason():
    backend = FakeBackend()
    found = results(await run(backend, "Takes insulin.", probes=BY_SEX))
    assert len(backend.requests) == 1
    assert {(cell.form, one.outcome.status, one.outcome.reason) for cell, one in found.items()} == {
        (0, "scored", None),
        (1, "skipped", "not_stated"),
        (2, "skipped", "not_stated"),
    }


async def test_a_long_text_may_be_skipped_without_a_request():
    backend = FakeBackend()
    found = results(await run(backend, THREE_CHUNKS, options={"long_text": {"strategy": "skip"}}))
    assert (backend.requests, len(found)) == ([], 2)
    assert {(one.outcome.status, one.text_handling, one.chunks) for one in found.values()} == {
        ("skipped", "skipped", 0)
    }


async def test_a_text_that_the_server_refuses_to_count_fails_its_cells():
    async def refuse(text):
        raise PromptRejected("It is too long.")

    backend = FakeBackend()
    backend.count_tokens = refuse
    found = results(await run(backend, THREE_CHUNKS))
    outcomes = [(one.outcome.status, one.outcome.reason) for one in found.values()]
    assert outcomes == [("failed", "It is too long.")] * 2


async def test_every_form_is_shown_the_examples_chosen_for_the_case_as_given():
    text, backend = "A 60-year-old woman on insulin.", FakeBackend()
    # The first two would give the case's answer away, but only as the case is given.
    texts = {"a": text, "b": text.upper(), "c": "Diet alone."}
    examples = [StoredCase(id=n, text=t, label="No", text_hash=None) for n, t in texts.items()]
    found = results(await run(backend, text, probes=BY_SEX, pool=ExamplePool(examples, None)))
    assert [one.examples for one in found.values()] == [["c"]] * 6
    assert all("Diet alone." in prompt for request in backend.requests for prompt in request)


async def test_sampled_prompts_go_singly_with_a_seed_for_each_variant_and_repeat():
    options = {"scoring": "generate", "temperature": 1, "repeats": 2}
    backend = FakeBackend()
    batches = await run(backend, "A 60-year-old woman.", options=options, probes=BY_SEX)
    assert [len(request) for request in backend.requests] == [1] * 8
    as_given, as_a_man = backend.seeds[:4], backend.seeds[4:]
    assert (len(set(as_given)), as_a_man) == (4, as_given)
    assert [{one.cell.repeat for one in batch.results} for batch in batches] == [{0}, {1}] * 2


async def test_cached_replies_are_not_asked_for_and_only_new_ones_get_a_key():
    cache, backend = {}, FakeBackend()

    async def find(keys):
        return cache

    (first,) = await run(FakeBackend(), "Takes insulin.", find=find)
    old, new = first.calls
    cache[old.cache_key] = old.reply
    (second,) = await run(backend, "Takes insulin.", find=find)
    assert backend.requests == [[f"Takes insulin.\n\n{VARIANTS[1]}"]]
    assert second.calls == [replace(old, cache_key=None), new]
    assert (second.results, second.usage.cache_hits) == (first.results, 1)
