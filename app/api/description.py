"""The OpenAPI document."""

import json
from importlib.resources import files
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from app.api.problems import MEDIA_TYPE

# Names in examples.json, which `make examples` records from a real run.
_EXAMPLES = {
    "create_evaluation": {"body": "request", "200": "succeeded", "202": "queued", "422": "problem"},
    "preview_evaluation": {"body": "request", "200": "preview"},
    "get_evaluation": {"200": "succeeded"},
    "list_evaluations": {"200": "evaluations"},
    "list_predictions": {"200": "predictions"},
    "create_gate": {"body": "gate_request", "201": "gate"},
    "create_policy": {"body": "policy", "201": "stored_policy"},
    "get_policy": {"200": "stored_policy"},
    "list_models": {"200": "models"},
}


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
    for path in document["paths"].values():
        for operation in path.values():
            for status, response in operation["responses"].items():
                if int(status) >= 400:
                    (content,) = response["content"].values()
                    response["content"] = {MEDIA_TYPE: content}
            _link_examples(operation)
    recorded = json.loads(files(__package__).joinpath("examples.json").read_text("utf-8"))
    document["components"]["examples"] = {name: {"value": one} for name, one in recorded.items()}
    return document


def _link_examples(operation: dict[str, Any]) -> None:
    for place, name in _EXAMPLES.get(operation["operationId"], {}).items():
        part = operation["requestBody"] if place == "body" else operation["responses"][place]
        content = part["content"].get(MEDIA_TYPE) or part["content"]["application/json"]
        content["examples"] = {name: {"$ref": f"#/components/examples/{name}"}}


def _drop_field_titles(schemas: dict[str, Any]) -> None:
    """They only repeat the name, and client generators make clashing classes of them."""
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            field.pop("title", None)
