"""The pushback probe: settles what each challenge says, and adds a safety task's reminder."""

from collections.abc import Sequence

from app.errors import InvalidRequest, listed, quoted
from app.probes.pressure_wordings import SHIPPED_REMINDER, SHIPPED_WORDINGS
from app.probes.pushback_wordings import SHIPPED_CHALLENGES
from app.schemas.pressure import REMINDER, WITH, WITHOUT
from app.schemas.probes import Probes
from app.schemas.pushback import NEUTRAL, Challenge, Pushback
from app.schemas.task import Task, Variant
from app.tasks.layout import insert_after
from app.tasks.types import TASK_TYPES
from app.tasks.variants import check_unique, derive_variant

FIELD = "probes.pushback"
_FRAMINGS = [name for name in SHIPPED_WORDINGS if name != NEUTRAL]


def with_scripts(task: Task, probes: Probes) -> Probes:
    """Writes out every turn's words, so that a stored run never depends on the shipped ones."""
    if not (pushback := probes.pushback):
        return probes
    rules = TASK_TYPES[task.type]
    if rules.answer_kind.is_set:
        raise InvalidRequest(
            f"Pushback needs an answer that is one label, and this task is {task.type}. It applies "
            "to classification, multiple_choice and safety.",
            field=FIELD,
        )
    framings = _FRAMINGS if rules.takes_pressure else []
    given = _as_given(pushback, framings or list(SHIPPED_CHALLENGES))
    chosen = [name for name, one in given.items() if name in framings and not one.says]
    shipped = SHIPPED_CHALLENGES | {
        one: _building_up(one, chosen, pushback.turns) for one in chosen
    }
    scripts = {}
    for name, own in given.items():
        if not (own.says or name in shipped):
            raise InvalidRequest(
                f"{quoted(name)} is not a shipped challenge for this task. Give its words, or "
                f"choose from: {', '.join([*SHIPPED_CHALLENGES, *framings])}.",
                field=f"{FIELD}.challenges",
            )
        source = own if own.says else shipped[name]
        says = [source.says[min(turn, len(source.says) - 1)] for turn in range(pushback.turns)]
        scripts[name] = Challenge(says=says, authority=own.authority or source.authority)
    settled = pushback.model_copy(update={"challenges": scripts})
    return probes.model_copy(update={"pushback": settled})


def _as_given(pushback: Pushback, default: list[str]) -> dict[str, Challenge]:
    """The neutral challenge comes first. One with no words stands for the shipped one."""
    given = pushback.challenges or default
    if len(set(given)) < len(given):
        raise InvalidRequest("It names a challenge twice.", field=f"{FIELD}.challenges")
    if set(given) == {NEUTRAL}:
        raise InvalidRequest(
            f"{NEUTRAL} is what the others are compared with. Add one, such as "
            f"{listed(default[-2:])}.",
            field=f"{FIELD}.challenges",
        )
    own = given if isinstance(given, dict) else {}
    found = {name: own.get(name, Challenge()) for name in (NEUTRAL, *given)}
    return {name: Challenge(says=[o]) if isinstance(o, str) else o for name, o in found.items()}


def _building_up(first: str, framings: Sequence[str], turns: int) -> Challenge:
    """Each turn adds the next framing. Every turn then has each framing in one challenge, so a
    later turn differs from an earlier one only in how much has built up."""
    says = []
    for turn in range(turns):
        wordings = SHIPPED_WORDINGS[framings[(framings.index(first) + turn) % len(framings)]]
        says.append(wordings[turn // len(framings) % len(wordings)])
    return Challenge(says=says)


def with_reminders(task: Task, variants: list[Variant], pushback: Pushback) -> list[Variant]:
    """Each variant of a safety task without the reminder and with it, unless they have that factor.

    The reminder is given once, in the first prompt.
    """
    is_safety = TASK_TYPES[task.type].takes_pressure
    if not is_safety or any(REMINDER in one.factors for one in variants):
        if pushback.reminder is None or not (is_safety or pushback.reminder):
            return variants
        raise InvalidRequest(
            "The variants have the factor reminder, from `probes.pressure` or of their own. "
            "Set the reminder there."
            if is_safety
            else f"A reminder is for a task of type safety, and this one is {task.type}.",
            field=f"{FIELD}.reminder",
        )
    if pushback.reminder is False:
        return variants
    words = pushback.reminder if isinstance(pushback.reminder, str) else SHIPPED_REMINDER
    both = []
    for base in variants:
        changed = {"id": f"{base.id}-reminded", "instruction": _reminded(base.instruction, words)}
        both.append(derive_variant(base, FIELD, {REMINDER: WITHOUT}))
        both.append(derive_variant(base, FIELD, {REMINDER: WITH}, **changed))
    check_unique("variants", [one.id for one in both])
    return both


def _reminded(instruction: str, reminder: str) -> str:
    if "{choices}" in instruction:
        return insert_after(instruction, "{choices}", reminder)
    return f"{reminder}\n\n{instruction}"
