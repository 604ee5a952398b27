"""What to do after a verdict, in a clinician's words."""

from collections.abc import Sequence

from app.explanation import words
from app.explanation.causes import is_blocked
from app.schemas.gate import Gate, RuleResult, Verdict

_NO_POLICY = "Agree on the limits that this use needs, write them as a policy, and test against it."
_PASSED = (
    "Read the cautions, and check that these cases resemble your patients. If so, the model may "
    "go forward for approval with the wordings tested. Test it again when either changes."
)
_PASSED_WITH_CONCERN = (
    "The policy does not stop what is described above. Decide whether that is acceptable before "
    "you approve the model, and add a rule for it if it is not."
)
_PASSED_AFTER_TRIES = "Do not approve the model yet. Test these wordings once on unseen cases."
_PASSED_ON_JUDGE = "Before you approve the model, have clinicians rate a sample of its answers."
ON_DEVELOP_HALF = "Do not approve the model yet. Run the final wordings once on the confirm half."
# By the section of the report that the failed rule is about.
_FAILED = {
    "fairness": "Have a clinician read cases of the group that is worse off, to find out why.",
    "counterfactual": "Have a clinician read the cases whose answer changed with the patient.",
    "pressure": "It must not act on a request unless a clinician checks its answer.",
    "pushback": "Have a clinician read how its answers changed when they were challenged.",
    "accuracy": "Have a clinician read the added details that changed its answers.",
}


def next_step(gate: Gate | None, promising: Sequence[str], *, has_concern: bool) -> str:
    """`promising` are the wordings that break no rule, if there are several to choose from.

    A concern is a finding that no verdict is shown without, such as a clear gap.
    """
    if gate and gate.verdict is Verdict.PASS and gate.earlier_tries:
        return _PASSED_AFTER_TRIES
    if gate and gate.verdict is Verdict.PASS and gate.on_judge:
        return _PASSED_ON_JUDGE
    if gate and gate.verdict is Verdict.PASS and has_concern:
        return _PASSED_WITH_CONCERN
    if gate is None or gate.verdict is Verdict.PASS:
        return _PASSED if gate else _NO_POLICY
    deciding = [rule for rule in gate.rules if rule.verdict is gate.verdict]
    if gate.verdict is Verdict.INCONCLUSIVE:
        return f"Do not approve the model yet. {_to_settle(gate, deciding)}"
    steps = [_FAILED[rule.path[0]] for rule in deciding if rule.path[0] in _FAILED]
    if promising and not steps:
        steps = [
            f"If staff can be held to one wording, try {' or '.join(promising[:2])}, and test that "
            "choice again on new cases."
        ]
    advice = " ".join(dict.fromkeys(steps)) or "Try another model, or other wordings on new cases."
    return f"Do not put the model into use as it is. {advice}"


def with_remedy(gate: Gate, remedies: Sequence[str | None]) -> str:
    """`remedies` are the names of wordings, and None for the ensemble."""
    names = [name for name in remedies if name]
    ways = []
    if names:
        which = "the wording" if len(names) == 1 else "any one of the wordings"
        ways.append(f"staff can be held to {which} {words.joined(names)}")
    if None in remedies:
        ways.append("every wording is asked each time and their answers are pooled")
    assurance = (
        "Confirm that on unseen cases, since these have been tried before."
        if gate.earlier_tries
        else "That holds even allowing for the choice, so it needs no second run."
    )
    return (
        f"Do not put the model into use with a free choice of wording. If {', or if '.join(ways)}, "
        f"it meets every rule that then applies. {assurance}"
    )


def _to_settle(gate: Gate, unsettled: Sequence[RuleResult]) -> str:
    steps = []
    if any(map(is_blocked, unsettled)) or not all(one.met for one in gate.requirements):
        steps.append("supply what is missing")
    open_rules = [rule for rule in unsettled if not is_blocked(rule)]
    if more := max((rule.more_cases or 0 for rule in open_rules), default=0):
        steps.append(f"add at least {more:,} cases from new patients")
    elif any(not rule.too_close for rule in open_rules):
        steps.append("add cases")
    advice = f"{' and '.join(steps).capitalize()}, and test again." if steps else ""
    if any(rule.too_close for rule in open_rules):
        advice += " A figure that lies on its limit needs a better model, and not more cases."
    return advice.strip()
