import ssl
import threading
import time

import pytest
import trustme

from app.errors import BackendError, BackendUnavailable, PromptRejected
from app.schemas.exchange import TokenUsage
from tests.support.prompts import NOTE, ask, probabilities
from tests.support.standin import MODEL, Raw, StandIn, error

pytestmark = pytest.mark.anyio


def fail_with(stand_in, *responses):
    """Answers the note's first requests with these, and returns the time of each request."""
    pending, times = list(responses), []

    def intercept(path, body):
        if path == "/v1/completions" and NOTE in str(body):
            times.append(time.monotonic())
            return pending.pop(0) if pending else None
        return None

    stand_in.intercept = intercept
    return times


@pytest.fixture
async def backend(connect, stand_in):
    return await connect(MODEL, vllm_urls=[stand_in.url], backend_retry_seconds=3)


@pytest.mark.parametrize(
    "fault",
    [
        error(500, "oops"),
        error(503, "starting"),
        error(429, "busy"),
        error(408, "slow"),
        Raw(200, {"error": {"message": "oops"}}),
        Raw(200, b'{"choices": [{"ind'),
        Raw(200, b"<html>a proxy</html>"),
        Raw(200, {"choices": []}),
        Raw(200, {"choices": [{"index": 0, "logprobs": None}]}),
        Raw(200, []),
    ],
)
async def test_a_passing_fault_is_retried(backend, stand_in, fault):
    expected = await probabilities(backend, ask(NOTE))
    times = fail_with(stand_in, fault, fault)
    assert await probabilities(backend, ask(NOTE)) == expected
    assert len(times) == 3


async def test_retry_after_is_respected(backend, stand_in):
    times = fail_with(stand_in, error(429, "busy", headers={"Retry-After": "1"}))
    await probabilities(backend, ask(NOTE))
    assert times[1] - times[0] >= 1


async def test_a_wait_beyond_the_retry_limit_ends_at_once_and_says_so(backend, stand_in):
    date = "Fri, 01 Jan 2100 00:00:00 GMT"
    times = fail_with(stand_in, error(503, "later", headers={"Retry-After": date}))
    with pytest.raises(BackendUnavailable, match="retry after"):
        await probabilities(backend, ask(NOTE))
    assert len(times) == 1


async def test_a_refusal_is_not_retried_or_quoted(backend, stand_in):
    times = fail_with(stand_in, error(400, f"Bad: {NOTE}", param=NOTE))
    with pytest.raises(PromptRejected, match="HTTP 400") as raised:
        await probabilities(backend, ask(NOTE))
    assert len(times) == 1
    assert "insulin" not in str(raised.value)


async def test_a_prompt_is_blamed_only_if_the_server_answers_others(backend, stand_in):
    fail_with(stand_in, *[error(500, "oops")] * 1000)
    with pytest.raises(PromptRejected, match="kept failing on this case: HTTP 500"):
        await probabilities(backend, ask(NOTE))
    stand_in.intercept = lambda *_: error(500, "oops")
    with pytest.raises(BackendUnavailable, match="HTTP 500"):
        await probabilities(backend, ask(NOTE))


async def test_an_overload_is_waited_out_even_if_trivial_prompts_pass(connect, stand_in):
    backend = await connect(MODEL, vllm_urls=[stand_in.url], backend_retry_seconds=5)
    fail_with(stand_in, *[error(503, "overloaded")] * 10)
    assert await probabilities(backend, ask(NOTE))


async def test_a_request_that_hangs_times_out_and_is_retried(connect, stand_in):
    backend = await connect(MODEL, vllm_urls=[stand_in.url], backend_timeout_seconds=1)
    release, hung = threading.Event(), []

    def hang_once(path, body):
        if NOTE in str(body) and not hung:
            hung.append(path)
            release.wait(30)

    stand_in.intercept = hang_once
    usage = TokenUsage()
    await backend.score([ask(NOTE)], usage)
    release.set()
    assert (hung, usage.requests) == (["/v1/completions"], 1)


async def test_the_api_key_is_sent_and_a_wrong_one_is_named(connect, stand_in):
    stand_in.api_key = "right"
    backend = await connect(MODEL, vllm_urls=[stand_in.url], vllm_api_key="right\n")
    assert await probabilities(backend, ask(NOTE))
    with pytest.raises(BackendError, match="API key"):
        await connect(MODEL, vllm_urls=[stand_in.url], vllm_api_key="wrong")
    stand_in.api_key = "rotated"
    with pytest.raises(BackendError, match="API key") as raised:
        await probabilities(backend, ask(NOTE))
    assert not isinstance(raised.value, PromptRejected)


async def test_a_private_certificate_authority(connect, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    server = StandIn(tls=context)
    backend = await connect(MODEL, vllm_urls=[server.url], vllm_ca_file=tmp_path / "ca.pem")
    assert await probabilities(backend, ask(NOTE))
    with pytest.raises(BackendError, match="PHRASEGATE_VLLM_CA_FILE"):
        await connect(MODEL, vllm_urls=[server.url])
    server.stop()


async def test_notes_never_go_to_a_proxy_from_the_environment(connect, stand_in, monkeypatch):
    proxy = StandIn()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("NO_PROXY", "")
    assert await probabilities(await connect(MODEL, vllm_urls=[stand_in.url]), ask(NOTE))
    assert proxy.requests == []
    proxy.stop()
