"""Bodies that are too large, or would be once parsed, against a real process with a memory cap."""

import http.client
import json
import re
import resource
import socket
import sys
from itertools import repeat
from pathlib import Path

import pytest

from tests.support.processes import serving
from tests.support.requests import make_request

MB = 2**20
BODY_BYTES = 32 * MB
UPLOAD_BYTES = 256 * MB
CAP = 512 * MB
NOTE = "Mrs Marker has a rash"


class Capped:
    def __init__(self, process, client):
        self.client, self._folder = client, Path(f"/proc/{process.pid}")
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (self._bytes("VmData") + CAP,) * 2)

    def _bytes(self, name):
        return int(re.search(rf"{name}:\s+(\d+)", (self._folder / "status").read_text())[1]) * 1024

    def _processor_seconds(self):
        fields = (self._folder / "stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / 100

    def refuses(self, status, path="/v1/evaluations", most_growth=200 * MB, **content):
        (self._folder / "clear_refs").write_text("5")  # Resets the peak.
        memory, seconds = self._bytes("VmRSS"), self._processor_seconds()
        response = self.client.post(path, **content)
        assert response.status_code == status, response.text
        assert self._bytes("VmHWM") - memory < most_growth
        assert self._processor_seconds() - seconds < 4
        assert len(response.content) < 10_000
        assert "Marker" not in response.text
        return response.json()["detail"]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("reads /proc")
    folder = tmp_path_factory.mktemp("limits")
    settings = {"max_body_bytes": BODY_BYTES, "max_upload_bytes": UPLOAD_BYTES}
    url = f"sqlite:///{folder}/test.db"
    with serving(folder / "log", "--no-worker", database_url=url, **settings) as (process, client):
        yield Capped(process, client)
        assert client.get("/v1/evaluations").json()["items"] == []
    assert "Marker" not in (folder / "log").read_text()


def holding(text, **fields):
    """A request with this JSON text in place of "HERE"."""
    return json.dumps(make_request(1, **fields)).replace('"HERE"', text)


def many(value, n):
    return f"[{f'{value},' * (n - 1)}{value}]"


def keys(n):
    return "{" + ",".join(f'"{index}":[]' for index in range(n)) + "}"


def in_template(text):
    return holding(text, options={"chat_template_kwargs": {"a": "HERE"}})


BODIES = {
    "open brackets": (lambda: "[" * 30_000_000, "nested"),
    "deep template": (lambda: in_template("[" * 150 + "]" * 150), "nested"),
    "wide template": (lambda: in_template(many(0, 2_000_000)), "One case"),
    "tiny values": (lambda: holding(many(0, 11_000_000), cases="HERE"), "MAX_BODY_VALUES"),
    "tiny objects": (lambda: holding(many("{}", 8_000_000), predictions="HERE"), "MAX_BODY_VALUES"),
    "unknown keys": (lambda: keys(2_000_000), "keys"),
    "unknown keys in a case": (lambda: holding(keys(1_000_000), cases=["HERE"]), "One case"),
    "wrong metadata": (lambda: holding(keys(1_000_000), metadata="HERE"), "keys"),
}


@pytest.mark.parametrize("name", BODIES)
def test_a_body_that_would_swell_is_not_parsed(service, name):
    make, expected = BODIES[name]
    assert expected in service.refuses(413, content=make())


def test_a_long_list_of_errors_is_cut_short(service):
    wrong = holding(keys(24_000), cases=["HERE"], predictions=["HERE"])
    assert "cases[0].0: There is no such field" in service.refuses(422, content=wrong)
    each_wrong = holding(many('{"Mrs Marker":1}', 300_000), predictions="HERE")
    assert "predictions[0]" in service.refuses(422, content=each_wrong)


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(service):
    endless = repeat(NOTE.encode() * 50_000, 100)
    assert "MAX_BODY_BYTES" in service.refuses(413, most_growth=2 * BODY_BYTES, content=endless)


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        (f"Content-Length: {10**15}", b"", 413),
        ("Content-Length: 2", json.dumps(make_request()).encode(), 400),
        ("Content-Length: -1", b"", 400),
    ],
    ids=["too long, and never sent", "too short", "negative"],
)
def test_a_false_length(service, headers, body, status):
    url = service.client.base_url
    with socket.create_connection((url.host, url.port), timeout=20) as connection:
        head = f"POST /v1/evaluations HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n"
        connection.sendall(head.encode() + body)
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            assert response.status == status


@pytest.mark.parametrize("path", ["/v1/policies", "/v1/tasks", "/v1/variants"])
def test_a_route_with_no_cases_takes_far_less(service, path):
    assert "4,194,304 bytes" in service.refuses(413, path, content=b" " * 5 * MB)
    assert "50,000 values" in service.refuses(413, path, json={"labels": [0] * 50_000})


def form(parts, is_whole=True):
    def content():
        for disposition, data in parts:
            yield f"--x\r\nContent-Disposition: form-data; {disposition}\r\n\r\n{data}\r\n".encode()
        yield b"--x--\r\n" if is_whole else b""

    return {"content": content(), "headers": {"Content-Type": "multipart/form-data; boundary=x"}}


FILE = 'name="file"; filename="notes.csv"'


@pytest.mark.parametrize(
    ("part", "count", "status", "expected"),
    [
        ((FILE, "a" * 900_000), 310, 413, "MAX_UPLOAD_BYTES"),
        ((FILE, ""), 20_001, 413, "20,000 files"),
        (('name="target"', "a"), 1001, 413, "1,000 fields"),
        (('name="target"', NOTE * 40_000), 20, 413, "target: It is longer"),
        ((f'name="{NOTE * 1000}"', "a"), 1, 400, "multipart"),
        (('name="files"; filename="notes.csv"', NOTE), 1, 422, "files: "),
    ],
    ids=["bytes", "files", "fields", "long fields", "long header", "wrong name"],
)
def test_an_upload_is_not_held_in_memory(service, part, count, status, expected):
    content = form(repeat(part, count))
    assert expected in service.refuses(status, "/v1/datasets", most_growth=50 * MB, **content)


def test_a_form_that_is_cut_off_is_not_taken_for_a_shorter_one(service):
    content = form([(FILE, "text,label\nA note.,Yes")] * 2, is_whole=False)
    assert "whole" in service.refuses(400, "/v1/datasets", **content)
