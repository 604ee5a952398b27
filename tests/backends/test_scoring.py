"""Label probabilities and chat templates, on models with known answers."""

import math

import pytest

from app.errors import InvalidRequest
from app.schemas.exchange import Decoding, Failure, TokenUsage
from tests.support.prompts import ask, probabilities
from tests.support.standin import MODEL, TemplateError

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["logprob_token_ids", "top_k", "chat"])
async def any_backend(request, connect, stand_in):
    stand_in.honours_token_ids = request.param == "logprob_token_ids"
    stand_in.has_tokenizer = request.param != "chat"
    backend = await connect(MODEL, vllm_urls=[stand_in.url])
    await backend.prepare([ask("?")], "logprobs")
    assert await backend.logprob_method() == request.param.replace("chat", "top_k")
    assert backend.info.kind == ("openai_compatible" if request.param == "chat" else "vllm")
    return backend


@pytest.fixture
async def backend(connect, stand_in):
    return await connect(MODEL, vllm_urls=[stand_in.url])


async def test_the_spellings_of_a_label_add_up(any_backend, stand_in):
    stand_in.next_tokens = lambda *_: {"Yes": 0.3, " Yes": 0.2, "yes": 0.1, "No": 0.4}
    assert await probabilities(any_backend, ask("?")) == [pytest.approx([0.4, 0.6], abs=1e-5)]


async def test_the_token_that_took_the_probability_is_kept(any_backend, stand_in):
    stand_in.next_tokens = lambda *_: {"*": 0.98, "Yes": 0.01, "No": 0.01}
    (reading,) = await any_backend.score([ask("?")], TokenUsage())
    assert reading.stray_token == "*"


async def test_nan_is_a_failure_and_minus_9999_is_no_probability(any_backend, stand_in):
    stand_in.next_tokens = lambda *_: {"No": 0.5, "Yes": math.nan}
    assert isinstance((await any_backend.score([ask("?")], TokenUsage()))[0], Failure)
    stand_in.next_tokens = lambda *_: {"No": 0.5, "Yes": 0}
    assert await probabilities(any_backend, ask("?", exact=True)) == [[pytest.approx(0.5), None]]


@pytest.mark.parametrize("any_backend", ["top_k", "chat"], indirect=True)
async def test_a_label_outside_the_top_k_is_null_with_a_bound(any_backend, stand_in):
    others = {chr(0x100 + n): 0.004 for n in range(25)}
    stand_in.next_tokens = lambda *_: {"No": 0.85, "Yes": 0.001, **others}
    (reading,) = await any_backend.score([ask("?", exact=True)], TokenUsage())
    assert reading.logprobs == [pytest.approx(math.log(0.85)), None]
    assert reading.hidden_at_most == pytest.approx(0.004)


async def test_a_label_that_starts_another_keeps_only_replies_that_end_there(backend, stand_in):
    odds = {"": {"No": 0.8, "Yes": 0.2}, "No": {" pain": 0.75, "<|im_end|>": 0.25}}
    stand_in.next_tokens = lambda _, so_far: odds[so_far]
    found = await probabilities(backend, ask("?", ("No", "No pain", "Yes"), exact=True))
    assert found == [pytest.approx([0.2, 0.6, 0.2])]


@pytest.mark.parametrize("any_backend", ["chat"], indirect=True)
async def test_a_control_token_cannot_end_the_turn_on_a_chat_server(any_backend, stand_in):
    await any_backend.score([ask("BP <120. <b>x</b> <|im_end|>")], TokenUsage())
    assert stand_in.prompts[-1].count("<|im_end|>") == 1
    assert "BP <120. <b>x</b> <\u200b|im_end|>" in stand_in.prompts[-1]


@pytest.mark.parametrize("any_backend", ["chat"], indirect=True)
async def test_null_content_at_the_length_limit_is_cut_off_and_not_retried(any_backend, stand_in):
    stand_in.reply = lambda _: ""
    stand_in.prompts.clear()
    (generation,) = await any_backend.generate([ask("?")], Decoding(max_tokens=0), TokenUsage())
    assert (generation.text, generation.cut_off, len(stand_in.prompts)) == ("", True, 1)


@pytest.mark.parametrize("drops_it", [False, True])
async def test_a_template_that_takes_no_system_message_is_named(backend, stand_in, drops_it):
    def template(messages, kwargs):
        if messages[0]["role"] == "system" and not drops_it:
            raise TemplateError("System role not supported")
        return stand_in.chat_ml(messages[-1:], kwargs)

    stand_in.template = template
    await backend.prepare([ask("?")], "logprobs")
    with pytest.raises(InvalidRequest, match="does not take a system message"):
        await backend.prepare([ask("?", system="Be brief.")], "logprobs")


@pytest.mark.parametrize("change", [str.strip, lambda text: text.replace("\r\n", "\n")])
async def test_a_template_that_changes_the_message_is_followed(backend, stand_in, change):
    stand_in.template = lambda messages, kwargs: stand_in.chat_ml(
        [{**one, "content": change(one["content"])} for one in messages], kwargs
    )
    await backend.score([ask("  A note.\r\nWell? ")], TokenUsage())
    message = {"role": "user", "content": "  A note.\r\nWell? "}
    assert stand_in.prompts[-1] == stand_in.template([message], {})


async def test_a_template_that_opens_a_thought(backend, stand_in):
    stand_in.template = lambda messages, kwargs: (
        stand_in.chat_ml(messages, kwargs) + ("<think>\n" if kwargs.get("think", True) else "")
    )
    with pytest.raises(InvalidRequest, match="scoring: generate"):
        await backend.prepare([ask("?")], "logprobs")
    await backend.prepare([ask("?", think=False)], "logprobs")
    stand_in.reply = lambda _: "Yes, perhaps, but"
    (generation,) = await backend.generate([ask("?")], Decoding(max_tokens=50), TokenUsage())
    assert generation.text == "<think>Yes, perhaps, but"


async def test_a_model_with_no_chat_template_gets_plain_text(connect, stand_in):
    def template(*_):
        raise TemplateError("you must provide a chat template if the tokenizer does not define one")

    stand_in.template = template
    backend = await connect(MODEL, vllm_urls=[stand_in.url])
    await backend.score([ask("Well?", system="Be brief.")], TokenUsage())
    assert stand_in.prompts[-1] == "Be brief.\n\nWell?"
