"""Fills the form from an earlier evaluation. Whatever it cannot carry over, it says."""

from sqlalchemy import Connection

from app.api.ui.new_evaluation import cases, limits, wordings
from app.api.ui.new_evaluation.draft import SCORES, Draft, Json
from app.documents import as_yaml
from app.errors import InvalidRequest
from app.schemas.access import Caller
from app.schemas.policy import join_reference
from app.schemas.pressure import REMINDER
from app.schemas.stored import Spec
from app.store import ratings, runs
from app.store.runs import RunKey

_IN_FIELDS = {"name", "type", "labels", "positive_label"}


def draft_from(connection: Connection, caller: Caller, run: RunKey) -> tuple[Draft, list[str]]:
    """The draft, and what to tell the user of it."""
    monitor = runs.get(connection, run)["monitor"]
    spec, _ = runs.spec_and_plan(connection, run)
    task = spec.task
    draft = Draft(
        name=task.name,
        type=task.type,
        labels="\n".join(task.labels),
        positive_label=task.positive_label or "",
        model=spec.model,
        judge=spec.judge or "",
        system=spec.system or "",
    )
    notes = [f"This form is filled in from evaluation {run.id}."]
    reference = spec.dataset or cases.OF_RUN + run.id
    try:
        cases.describe(connection, caller, reference, with_text=False)
        draft.dataset = draft.loaded = reference
    except InvalidRequest as error:
        notes.append(f"Its cases are not carried over. {error.message}")
    more: Json = {
        "task": task.model_dump(exclude=_IN_FIELDS, exclude_defaults=True),
        "options": spec.options.model_dump(
            mode="json", exclude=set(spec.unset_options), exclude_defaults=True
        ),
        "probes": _probes(spec),
        "monitor": monitor,
        "metadata": runs.metadata_of(connection, run.team, [run.id]).get(run.id),
    }
    if spec.is_supplied:
        draft.source = SCORES
        more["variants"] = [one.model_dump(exclude_defaults=True) for one in spec.variants]
        # It was stored on the scale from 0 to 1, and the file's own scale was not.
        more["task"].pop("threshold", None)
        notes.append(
            "Its scores or outputs are not carried over, nor their scale, direction and threshold. "
            "Choose their file, and give those again."
        )
    else:
        wordings.offer(draft, spec.variants)
    if used := spec.policy:
        if used.policy.name and used.policy_version:
            draft.policy = join_reference(used.policy.name, used.policy_version)
        elif filled := limits.with_limits(draft, used.policy):
            draft = filled
        else:
            more["policy"] = used.policy.model_dump(exclude_defaults=True)
    if more := {name: value for name, value in more.items() if value}:
        draft.more = as_yaml(more)
        notes.append(f"These are carried over under More settings: {', '.join(more)}.")
    if spec.probes.pressure:
        notes.append(
            "Its pressure probe is carried over as the wordings that the probe made. "
            "A wording that you add or generate is not put under pressure."
        )
    if any(one.system for one in spec.variants):
        notes.append("Its wordings keep their own system prompts. A new wording has none of those.")
    if monitor:
        notes.append(f"The new result will also be published to the monitor {monitor}.")
    if ratings.get(connection, run):
        notes.append("People's ratings are not carried over, since they are of the old answers.")
    return draft, notes


def _probes(spec: Spec) -> Json:
    """Leaves out what has already been written into the variants, so it is not applied twice."""
    probes = spec.probes.model_dump(mode="json", exclude={"pressure"}, exclude_defaults=True)
    if "pushback" in probes and any(REMINDER in one.factors for one in spec.variants):
        probes["pushback"].pop("reminder", None)
    return probes
