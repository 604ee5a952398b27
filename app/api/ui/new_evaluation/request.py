"""Turns the form into the API's request, and the API's refusals into errors beside its fields."""

import re
from contextlib import suppress

from fastapi.exceptions import RequestValidationError

from app.api.http.problems import field_error
from app.api.ui.new_evaluation import limits, uploads, wordings
from app.api.ui.new_evaluation.draft import Draft, Json, lines
from app.documents import typed_document
from app.errors import (
    BackendError,
    Faults,
    InvalidRequest,
    PhrasegateError,
    SeveralFaults,
    key_name,
)
from app.explanation.words import for_clinicians
from app.importers.tables.cells import BadCell
from app.schemas.dataset import UploadOptions

_NOT_IN_MORE = ("cases", "dataset", "predictions")
_FIELD_FOR = {
    "task.name": "name",
    "task.type": "type",
    "task.labels": "labels",
    "task.positive_label": "positive_label",
    "cases": "dataset",
    "predictions": "scores_file",
    "instruction": "prompt",
    "variants": "prompt",
    "n": "n_wordings",
}
"""By the start of the path that a refusal names."""
_ONLY_IN_MORE = ("task", "options", "probes", "systems", "monitor", "metadata", "ratings")


def document_of(draft: Draft) -> Json:
    """The request, but for its cases."""
    faults = Faults()
    task: Json = {"name": draft.name, "type": draft.type, "labels": lines(draft.labels)}
    task["positive_label"] = draft.positive_label
    given: Json = {"model": draft.model, "task": task, "judge": draft.judge}
    given["system"] = draft.system if draft.system.strip() else None
    if not draft.name:
        faults.found.append(InvalidRequest("Give the task a name.", field="name"))
    if not draft.model:
        cause = "Say what made the scores." if draft.is_scores else "Pick a model."
        faults.found.append(InvalidRequest(cause, field="model"))
    with faults.caught():
        given["policy"] = limits.policy_of(draft)
    with faults.caught():
        if draft.is_scores:
            task["threshold"] = _threshold(draft)
            given["predictions"] = _scores(draft)
        else:
            given["variants"] = wordings.kept(draft)
    given = _filled(given | {"task": _filled(task)})
    with faults.caught():
        given = _with_more(given, draft.more)
    faults.raise_any()
    return given


def _filled(given: Json) -> Json:
    return {name: value for name, value in given.items() if value not in (None, "", [])}


def _scores(draft: Draft) -> list[Json]:
    if not (found := draft.objects("predictions")):
        raise InvalidRequest("Choose the file of scores for these cases.", field="scores_file")
    return found


def _threshold(draft: Draft) -> float | None:
    if not draft.threshold:
        return None
    scale = uploads.scale_of(draft)
    with suppress(BadCell):  # Read as the scores are, so that `1%` means the same in both.
        if (threshold := scale.read(draft.threshold)) is not None:
            return threshold
    raise InvalidRequest(f"Give a score from {scale.low:g} to {scale.high:g}.", field="threshold")


def _with_more(given: Json, text: str) -> Json:
    """Adds the YAML's settings. None may override a field, or the page would show a falsehood."""
    if not text.strip():
        return given
    try:
        more = typed_document(text, "This box")
    except InvalidRequest as error:
        raise InvalidRequest(error.message, field="more") from None
    task = more.pop("task") if isinstance(more.get("task"), dict) else {}
    twice = [name for name in more if name in given or name in _NOT_IN_MORE]
    twice += [f"task.{name}" for name in task if name in given["task"]]
    if twice:
        cause = f"`{key_name(twice[0])}` is set by the form above. Take it out of one of the two."
        raise InvalidRequest(cause, field="more")
    return given | more | {"task": given["task"] | task}


def errors_of(error: PhrasegateError | RequestValidationError, draft: Draft) -> dict[str, str]:
    """Each message by the field that can mend it, or by "" if none can."""
    faults: list[tuple[str, str]]
    if isinstance(error, RequestValidationError):
        found = (field_error(one, error.body) for one in error.errors())
        faults = [(one.field, one.message) for one in found]
    else:
        every = error.faults if isinstance(error, SeveralFaults) else [error]
        faults = [
            (one.field or ("model" if isinstance(one, BackendError) else ""), one.message)
            for one in every
        ]
    errors: dict[str, str] = {}
    for path, message in faults:
        name = _field_for(path, draft)
        if name not in ("more", "reading", ""):
            message = for_clinicians(message)
        elif path != name:
            message = f"{path}: {message}"
        errors[name] = f"{errors.get(name, '')} {message}".strip()
    return errors


def _field_for(path: str, draft: Draft) -> str:
    if (rule := re.match(r"policy\.rules\[(\d+)", path)) and (own := limits.limits_set(draft)):
        return own[int(rule[1])].name
    if re.fullmatch(r"(cases|dataset)\[\d+\]\.label", path):
        return "labels"
    first = re.split(r"[.\[]", path)[0]
    if draft.more.strip() and (
        (first == "policy" and not draft.policy) or (first == "variants" and draft.is_scores)
    ):
        return "more"
    if name := _FIELD_FOR.get(path.partition("[")[0]):
        return name
    if first in _ONLY_IN_MORE:
        return "more"
    if not first or first in vars(draft) or first in ("file", "scores_file"):
        return first
    return "reading" if first in UploadOptions.model_fields or not draft.more else "more"
