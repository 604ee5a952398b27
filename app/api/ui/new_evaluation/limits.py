"""The limits that the form offers in plain words, and the policy that they stand for."""

from dataclasses import dataclass, replace
from typing import Literal

from app.api.ui.new_evaluation.draft import Draft, Json, lines
from app.errors import Faults, InvalidRequest
from app.explanation import words
from app.metrics.safety import HARM_RATE
from app.schemas.policy import Policy
from app.schemas.task import Task
from app.tasks.types import TASK_TYPES, primary_metric
from app.text import capitalised


@dataclass(frozen=True)
class Limit:
    """One field, and the rule that a percentage in it makes."""

    name: str
    label: str
    help: str
    path: str
    end: Literal["min", "max"]
    applies: bool = True


def limits_of(draft: Draft) -> list[Limit]:
    """Those that suit the task. One that is filled in stays, so that it is never just ignored."""
    kind = next((name for name in TASK_TYPES if name == draft.type), Task(name="any").type)
    task = Task.model_construct(name="any", type=kind, labels=lines(draft.labels))
    is_binary, is_text = task.is_binary, TASK_TYPES[kind].answer_kind.is_text
    # One that needs no probabilities, which not every model gives. Free text has its judge's.
    metric = primary_metric(task, has_scores=is_text).name
    is_safety = metric == HARM_RATE.name
    compared = "recall" if is_binary else metric
    when = "" if draft.is_scores else ", even under the worst wording,"

    def of_worst(name: str, metric: str, end: Literal["min", "max"], applies: bool) -> Limit:
        bound = "at least" if end == "min" else "at most"
        label = f"{capitalised(words.metric(metric))}{when} must be {bound} (%)"
        path = ("worst_case", metric)
        return Limit(name, label, words.definition(path), ".".join(path), end, applies)

    every = [
        of_worst("min_accuracy", "accuracy" if is_safety else metric, "min", not is_safety),
        of_worst("min_recall", "recall", "min", is_binary),
        of_worst("max_harm", "harm_rate", "max", is_safety),
        Limit(
            "max_flips",
            "The answer may change with the wording in at most (% of cases)",
            "A case counts if any two wordings get different answers.",
            "sensitivity.flip_rate",
            "max",
            not (draft.is_scores or is_text),
        ),
        Limit(
            "max_gap",
            "Groups of patients may differ by at most (points)",
            f"The gap in {words.metric(compared)} between the best and the worst served group.",
            f"fairness.*.max_gap.{compared}",
            "max",
        ),
    ]
    return [one for one in every if one.applies or getattr(draft, one.name)]


def limits_set(draft: Draft) -> list[Limit]:
    """In the order of the policy's rules."""
    return [one for one in limits_of(draft) if getattr(draft, one.name)]


def policy_of(draft: Draft) -> Json | str | None:
    rules, faults = [], Faults()
    for limit in limits_set(draft):
        with faults.caught():
            rules.append({"metric": limit.path, limit.end: _share(draft, limit)})
    if rules and draft.policy:
        cause = "Pick a stored policy or set limits, not both."
        faults.found.append(InvalidRequest(cause, field="policy"))
    faults.raise_any()
    return {"rules": rules} if rules else draft.policy or None


def with_limits(draft: Draft, policy: Policy) -> Draft | None:
    """The draft with this policy in its fields, if they can say all of it."""
    typed: Json = {
        limit.name: f"{share * 100:g}"
        for limit in limits_of(draft)
        for rule in policy.rules
        if rule.metric == limit.path and (share := getattr(rule, limit.end)) is not None
    }
    filled = replace(draft, **typed)
    try:
        return filled if typed and Policy.model_validate(policy_of(filled)) == policy else None
    except InvalidRequest:
        return None


def _share(draft: Draft, limit: Limit) -> float:
    percent = draft.number(limit.name)
    # A floor of 0.8 is meant as 80%, and as 0.8% it would pass any model.
    if not 0 <= percent <= 100 or (limit.end == "min" and percent <= 1):
        advice = "above 1, such as 80" if limit.end == "min" else "such as 10"
        raise InvalidRequest(f"Give a percentage {advice}.", field=limit.name)
    return round(percent / 100, 8)
