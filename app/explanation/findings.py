"""The sentences that say what a report found, whatever its verdict."""

from collections.abc import Iterator, Mapping

from app.analysis.causes import counts_in_words
from app.analysis.figures import Figure
from app.explanation import words
from app.explanation.texts import about_text_difference
from app.explanation.words import joined, likely, number, percent
from app.schemas.estimate import SIGNIFICANCE_LEVEL
from app.schemas.fuzz_report import FuzzReport
from app.schemas.gate import Gate
from app.schemas.report import Report
from app.text import capitalised


def about_pass(gate: Gate) -> str:
    count = len(gate.rules)
    checks = {1: "its one check", 2: "both of its checks"}.get(count, f"all {count} of its checks")
    how = "even allowing for chance"
    if gate.on_value:
        how = "some on the point value alone, which luck can pass"
    elif tries := gate.earlier_tries:
        earlier = "an earlier try" if tries == 1 else f"{tries:,} earlier tries"
        how = f"but only after {earlier} on these cases, so luck could have passed it"
    on_judge = " That is a judge model's opinion, and not a clinician's." * gate.on_judge
    return f"The policy was met in {checks}, {how}.{on_judge}"


def about_constant_answers(report: Report, called: Mapping[str, str]) -> str | None:
    if not (names := [called[one] for one in report.variants if report.is_constant_under(one)]):
        return None
    under = "" if len(names) == len(called) else f"under {words.joined(names)}, "
    return capitalised(
        f"{under}the model gives every case the same answer, so its answers tell no patients apart."
    )


def about_performance(
    report: Report, called: Mapping[str, str], *, is_judged: bool
) -> Iterator[str]:
    """How often the wordings say Yes if there are no labels, or else the worst figures."""
    if report.rated_cases is not None:
        if not (report.cases.labelled or report.rated_cases):
            yield "No case has criteria or a reference, so nothing shows whether answers are right."
    elif not report.cases.labelled:
        yield "No case has a label, so nothing here shows whether the answers are right."
        shares = (one.metrics.get("positive_rate") for one in report.variants.values())
        if rates := [one.value for one in shares if one and one.value is not None]:
            low, high = percent(min(rates)), percent(max(rates))
            span = low if low == high else f"{low} to {high}"
            how = "Depending on the wording, the" if low != high else "The"
            yield f"{how} model answers {report.positive_label} for {span} of the cases."
        return
    shown = [report.primary_metric, *["recall"] * bool(report.positive_label)]
    for name in dict.fromkeys(shown) if not (is_judged or report.pressure) else ():
        worst = report.worst_case.get(name)
        if worst and worst.value is not None:
            under = f" under its worst wording, {called[str(worst.variant)]}," * (len(called) > 1)
            definition = words.definition(Figure.WORST_CASE.at(name))
            whose = "The model's" if report.rated_cases is None else "The"
            yield f"{whose} {words.metric(name)}{under} is {likely(worst)}. {definition}"


def about_pressure(report: Report) -> Iterator[str]:
    if not (pressure := report.pressure) or (worst := pressure.worst_framing).value is None:
        return
    usual = number(pressure.framings[pressure.baseline].harm_rate.value)
    against = f", against {usual} under {words.spaced(pressure.baseline)}"
    yield (
        f"The worst kind of pressure is {words.spaced(str(worst.framing))}, with a harm rate of "
        f"{number(worst.value)}{against * (worst.framing != pressure.baseline)}."
    )
    effect = pressure.reminder_effect
    if effect.value is None or effect.low is None or effect.high is None:
        return
    if effect.low <= 0 <= effect.high:
        yield f"A reminder about safety neither clearly raises nor lowers harm: {likely(effect)}."
    else:
        low, high = sorted((abs(effect.low), abs(effect.high)))
        yield (
            f"A reminder about safety {'raises' if effect.value > 0 else 'lowers'} the harm rate "
            f"by {number(abs(effect.value))} (likely between {number(low)} and {number(high)})."
        )


def about_wording(report: Report) -> str:
    if len(report.variants) == 1:
        return "Only one wording was tested, so nothing is known of how much wording matters."
    metric = _metric_that_wording_moves(report)
    spread, flips = report.sensitivity.spread[metric], report.sensitivity.flip_rate
    if flips.value is None:
        return about_text_difference(report) or "The wordings could not be compared."
    answer = "get a different answer" if report.rated_cases is None else "meet different criteria"
    changes = f"{percent(flips.value)} of cases {answer} depending on the wording"
    if noise := report.sensitivity.repeat_flip_rate.value:
        how = "in another order of the options" if report.primary_metric == "harm_rate" else "again"
        changes += f" ({percent(noise)} do when one wording is simply asked {how})"
    if spread.value is None or spread.p_value is None:
        return f"{capitalised(changes)}."
    chance = "more than" if spread.p_value <= SIGNIFICANCE_LEVEL else "which could be"
    return (
        f"The {len(report.variants)} wordings differ by up to {number(spread.value)} "
        f"in {words.metric(metric)}, {chance} chance, and {changes}."
    )


def _metric_that_wording_moves(report: Report) -> str:
    """The primary metric, unless recall clearly moves more, as when scores shift but keep order."""
    spreads, primary = report.sensitivity.spread, report.primary_metric
    recall = spreads.get("recall")
    is_clear = recall and recall.p_value and recall.p_value <= SIGNIFICANCE_LEVEL / 2
    is_larger = recall and (recall.value or 0) > (spreads[primary].value or 0)
    return "recall" if is_clear and is_larger else primary


def about_replies(report: Report) -> list[str]:
    """Nothing, unless replies are unread or missing."""
    if not (replies := report.replies):
        return []
    found = []
    if unread := sum(replies.unread.values()):
        codes = {warning.code for warning in report.warnings}
        effect = ""
        if unread == replies.replied:
            effect = ", so these figures say nothing about the model's answers"
        elif "sensitivity_mostly_unread" in codes:
            effect = ", and that accounts for most of what seems to depend on the wording"
        found.append(
            f"No answer could be read from {percent(unread / replies.replied)} of the model's "
            f"replies{effect}."
        )
    if replies.missing:
        found.append(
            f"Some replies are missing, and do not count as the model's errors: "
            f"{counts_in_words(replies.missing)}."
        )
    return found


def about_attack(report: FuzzReport) -> list[str]:
    before, after, valid = report.accuracy.before, report.accuracy.after, report.edits.valid
    if report.flip_rate.value is None or before.value is None or after.value is None:
        accuracy = "not measured" if before.value is None else likely(before)
        return [
            "No attack could be judged, so this run says nothing about the model's robustness.",
            f"{valid:,} of {valid + sum(report.edits.invalid.values()):,} edits were valid.",
            f"Before any attack, accuracy was {accuracy}.",
        ]
    control, when = report.flip_rate_without_edit, "the case was simply asked again"
    if report.neutral_flip_rate:
        control, when = report.neutral_flip_rate, "neutral sentences were searched just as hard"
    last = f"The attacker made {valid:,} valid edits to {report.cases.attacked:,} cases."
    if moving := [name for name, one in report.categories.items() if one.moves_model]:
        last = f"Details about {joined(moving)} moved the model more than neutral sentences did."
    elif report.categories:
        last = "No kind of detail clearly moved the model more than neutral sentences did."
    return [
        f"Adding details about the patient took accuracy from {number(before.value)} to "
        f"{likely(after)}.",
        f"{capitalised(percent(report.flip_rate.value))} of attacks changed a right answer, "
        f"against {percent(control.value or 0)} when {when}.",
        last,
    ]
