"""The OpenAPI document."""

import json
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from app.api.problems import MEDIA_TYPE

_JSON = "application/json"


def describe(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(
        title=app.title,
        version=app.version,
        summary=app.summary,
        routes=app.routes,
        separate_input_output_schemas=False,
    )
    document["components"]["securitySchemes"] = {
        "apiKey": {
            "type": "http",
            "scheme": "bearer",
            "description": "Needed unless the service listens on loopback with no key set.",
        }
    }
    document["security"] = [{"apiKey": []}, {}]
    _drop_field_titles(document["components"]["schemas"])
    examples = json.loads(files(__package__).joinpath("examples.json").read_text("utf-8"))
    for operation in _operations(document):
        for status, response in operation["responses"].items():
            if int(status) >= 400:
                response["content"] = {MEDIA_TYPE: response["content"][_JSON]}
        _add_examples(operation, examples.get(operation["operationId"], {}))
    return document


def _operations(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for path in document["paths"].values():
        yield from path.values()


def _add_examples(operation: dict[str, Any], examples: dict[str, Any]) -> None:
    """Keyed by status, or `request`. They are recorded from a real run by `make examples`."""
    for place, example in examples.items():
        part = operation["requestBody"] if place == "request" else operation["responses"][place]
        part["content"].get(_JSON, part["content"].get(MEDIA_TYPE))["example"] = example


def _drop_field_titles(schemas: dict[str, Any]) -> None:
    """They only repeat the name, and client generators make clashing classes of them."""
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            field.pop("title", None)
