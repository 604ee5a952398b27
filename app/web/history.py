"""The page of one monitor's runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from app.explanation import causes, words
from app.explanation.explanation import Explanation
from app.hashing import digest
from app.schemas.access import Caller
from app.schemas.estimate import Estimate
from app.schemas.evaluation import Evaluation
from app.schemas.fuzz_run import FuzzRun
from app.schemas.gate import RuleResult, Verdict
from app.web.charts import headline, policy_lines
from app.web.rendering import render

_MAX_RULES_NAMED, _MAX_RULES_CHARTED = 3, 12


@dataclass(frozen=True)
class _Row:
    run: Evaluation | FuzzRun
    estimate: Estimate
    lines: list[float]
    reasons: list[str]
    """Why the run did not pass, whatever the figure in this row."""
    digits: int = 2


def history_page(
    monitor: str,
    runs: Sequence[Evaluation | FuzzRun],
    alerts: Sequence[tuple[str, str, str]],
    holdups: Mapping[str, str],
    pages: Mapping[str, str],
    site: Caller,
) -> str:
    """Charts over the runs each rule that kept one from passing, and then each headline figure.

    `alerts` are the verdicts that still stand, each as its run's path, its task and the verdict.
    """
    headlines = [headline(run) for run in runs]
    # A run with no report stands among the newest that have one, so that it is not missed.
    usual = next((figure.path for figure in headlines if figure.path), ())
    series: dict[str, list[_Row]] = {}
    of_headlines: list[str] = []
    broken: list[str] = []
    for run, figure in zip(runs, headlines, strict=True):
        said = Explanation.of(run) if run.report and run.gate else None
        row = _Row(run, figure.estimate, policy_lines(run.gate, figure.path), _reasons(said))
        heading = words.figure(figure.path or usual) if usual else "runs"
        of_headlines.append(heading)
        if said:
            broken += [words.check(rule, said.called) for rule in _broken(said)]
        for name, one in ((_by_rule(row, said) if said else {}) | {heading: row}).items():
            series.setdefault(name, []).append(one)
    headings = dict.fromkeys([*list(dict.fromkeys(broken))[:_MAX_RULES_CHARTED], *of_headlines])
    charts = [(digest(heading)[-12:], heading, series[heading]) for heading in headings]
    shown = {"charts": charts, "alerts": alerts, "holdups": holdups, "pages": pages}
    return render("history", monitor=monitor, site=site, **shown)


def _by_rule(row: _Row, said: Explanation) -> dict[str, _Row]:
    """The run's row in the chart of each figure that its policy judged."""
    found: dict[str, _Row] = {}
    for rule in said.rules:
        name = words.check(rule, said.called)
        lines = found[name].lines if name in found else []
        lines = lines + [limit for limit in (rule.min, rule.max) if limit is not None]
        found[name] = replace(
            row, estimate=rule.estimate, lines=lines, digits=words.digits_for(rule)
        )
    return found


def _broken(said: Explanation) -> list[RuleResult]:
    return [rule for rule in said.deciding if rule.verdict is not Verdict.PASS][:_MAX_RULES_NAMED]


def _reasons(said: Explanation | None) -> list[str]:
    if not (said and said.gate) or said.gate.verdict is Verdict.PASS:
        return []
    found = [causes.statement(rule, said.called) for rule in _broken(said)]
    if more := said.deciding[_MAX_RULES_NAMED:]:
        found.append(f"The same goes for {len(more):,} more.")
    if any(rule.verdict is said.gate.verdict for rule in said.hidden_rules):
        found.append("A check was not passed on a group that has too few patients to be shown.")
    return found + [words.for_clinicians(r.reason) for r in said.gate.requirements if not r.met]
