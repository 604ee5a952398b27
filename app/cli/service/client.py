"""The command line's HTTP client of the API."""

import json
import ssl
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import httpx
import tenacity
from pydantic import SecretStr

from app.cli.display.console import make_console, warn
from app.errors import InvalidRequest, PhrasegateError

Json = dict[str, Any]

_RETRY_SECONDS = 120
_FIRST_RETRY_SECONDS = 5
# A first request may wait for a tokenizer to download, or upload 100,000 notes.
_TIMEOUT = httpx.Timeout(600, connect=10)


class ServiceUnavailable(PhrasegateError):
    """The service is unreachable or busy, so the call may succeed later."""

    code = "service_unavailable"


class Client:
    """Calls the API, and retries while the service is busy or restarting."""

    def __init__(self, url: str, key: SecretStr | None, ca_file: Path | None = None) -> None:
        self.url = url
        self._has_key = key is not None
        self._retry_for, self._later_retry_for = _FIRST_RETRY_SECONDS, _RETRY_SECONDS
        self._http = httpx.Client(
            base_url=f"{url}/v1",
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else {},
            verify=ssl.create_default_context(cafile=ca_file),
            timeout=_TIMEOUT,
            trust_env=False,
        )

    def close(self) -> None:
        self._http.close()

    def stop_retrying(self) -> None:
        """Makes later calls fail at once, since a command that was told to stop is soon killed."""
        self._retry_for = self._later_retry_for = 0

    def create(self, path: str, request: Json) -> Json:
        # With a key, sending it again after a broken connection cannot start a second run.
        return self.call("POST", path, request, {"Idempotency-Key": str(uuid.uuid4())})

    def call(
        self, method: str, path: str, body: Json | None = None, headers: Json | None = None
    ) -> Json:
        content = None if body is None else json.dumps(body, default=str).encode()
        headers = {**(headers or {}), "Content-Type": "application/json"}
        return self._send_with_retry(method, path, content=content, headers=headers)

    def upload(self, path: str, files: Sequence[Path], form: Json) -> Json:
        with ExitStack() as stack:
            try:
                parts = [("file", (one.name, stack.enter_context(one.open("rb")))) for one in files]
            except OSError as error:
                raise InvalidRequest(
                    f"{error.filename} cannot be read: {error.strerror}."
                ) from None
            return self._send_with_retry("POST", path, files=parts, data=form)

    def _send_with_retry(self, method: str, path: str, **request: Any) -> Json:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(ServiceUnavailable),
            wait=tenacity.wait_exponential(0.25, max=5),
            stop=tenacity.stop_before_delay(self._retry_for),
            before_sleep=self._say_why_waiting,
            reraise=True,
        )
        reply = retrying(self._send, method, path, request)
        self._retry_for = self._later_retry_for
        return reply

    def _say_why_waiting(self, state: tenacity.RetryCallState) -> None:
        if state.attempt_number == 1 and state.outcome:
            cause = str(state.outcome.exception()).removesuffix(".")
            warn(make_console(stderr=True), f"{cause}. Trying again for {self._retry_for} seconds.")

    def _send(self, method: str, path: str, request: Json) -> Json:
        try:
            response = self._http.request(method, path, **request)
        except httpx.HTTPError as error:
            raise ServiceUnavailable(
                f"The service at {self.url} is not answering: {error}"
            ) from None
        if response.status_code == 204 and (method == "DELETE" or path.endswith("/withdraw")):
            return {}
        if method != "DELETE" and response.is_success:
            with suppress(ValueError, TypeError):
                return dict(response.json())
        raise self._refusal(response)

    def _refusal(self, response: httpx.Response) -> PhrasegateError:
        status, detail = response.status_code, _detail_of_problem(response)
        foreign = f"{self.url} answered HTTP {status}, and not as phrasegate does."
        if status in (429, 503, 504) or (status == 502 and not detail):
            return ServiceUnavailable(detail or foreign)
        if response.is_server_error:
            return PhrasegateError(detail or foreign)
        if status == 404 and not detail:
            return InvalidRequest(
                f"{foreign} PHRASEGATE_URL is for phrasegate's own service, and "
                "PHRASEGATE_VLLM_URLS for a model's server."
            )
        if not detail:
            return InvalidRequest(f"{foreign} Check the address, and any proxy in front of it.")
        if status == 401 and self._has_key:
            return InvalidRequest("The service refused PHRASEGATE_API_KEY: it is wrong or revoked.")
        if status == 401:
            return InvalidRequest("The service needs an API key. Set PHRASEGATE_API_KEY.")
        return InvalidRequest(detail)


def without_none(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _detail_of_problem(response: httpx.Response) -> str | None:
    with suppress(ValueError, LookupError, TypeError):
        if "problem+json" in response.headers["content-type"]:
            problem = response.json()
            lines = str(problem["detail"]).split("\n")
            # For a body of the wrong shape, `detail` has only the first few faults.
            named = [f"{one['field']}: {one['message']}" for one in problem.get("errors", ())]
            return "\n".join(named if len(named) > len(lines) else lines)
    return None
