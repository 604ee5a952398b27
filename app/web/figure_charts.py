"""Charts of a report's figures, drawn from how the figures are declared."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from app.analysis.figures import BREAKDOWNS, DeclaredFigure, Figure, Path, find_figure
from app.analysis.groups import group_key
from app.analysis.paths import matches
from app.explanation import words
from app.explanation.causes import is_noise
from app.explanation.explanation import Explanation
from app.explanation.small_groups import group_count, small_groups
from app.schemas.estimate import Estimate
from app.schemas.gate import RuleResult
from app.schemas.report import Report
from app.web.charts import Axis

_ROWS_AT_EACH_END = 8
_HEADINGS = {"variant": "Wording", "framing": "Kind of pressure", "turn": "After try"}


@dataclass(frozen=True)
class ChartRow:
    """One dot with its range. A row with no estimate stands for those left out."""

    name: str
    estimate: Estimate | None = None
    detail: str = ""
    caution: str = ""
    is_marked: bool = False


@dataclass(frozen=True)
class Chart:
    """Rows on one scale, with the policy's limits and the range that chance would give."""

    heading: str
    measure: str
    rows: list[ChartRow]
    limits: Sequence[float] = ()
    band: tuple[float, float] | None = None
    digits: int = 2
    path: Path = ()
    """The figures that it breaks down, so that no chart is drawn twice."""

    @property
    def axis(self) -> Axis:
        estimates = (row.estimate for row in self.rows if row.estimate)
        return Axis.around(estimates, chain(self.limits, self.band or ()))


def charts_of_rule(rule: RuleResult, explanation: Explanation) -> list[Chart]:
    """The judged figure against its limits, and the figures that it was made from."""
    if rule.estimate.value is None or not (figure := find_figure(rule.path)):
        return []
    estimate, details, keys = rule.estimate, rule.details, figure.keys_in(rule.path)
    limits = [limit for limit in (rule.min, rule.max) if limit is not None]
    judged = ChartRow("As judged", estimate, words.check(rule, explanation.called), is_marked=True)
    band = (0, details.by_chance) if details.by_chance else None
    own = Chart("", "found", [judged], limits, band, words.digits_for(rule))
    if figure not in BREAKDOWNS or (rule.baseline and rule.groups):
        return [own]
    parts, shares_limits = BREAKDOWNS[figure]
    if "group" in parts.slots.values():
        keys.setdefault("variant", str(details.variant))
    marked = {details.variant, details.framing, details.challenge, details.group}
    marked.update(details.between or ())
    marked = set() if is_noise(rule) else marked
    chart = breakdown(parts, {"metric": "positive_rate"} | keys, explanation, marked, rule.groups)
    if not chart or len(chart.rows) < 2:
        return [own]
    if rule.baseline or not shares_limits:
        return [own, chart]
    rows = [*chart.rows, judged]
    return [Chart(chart.heading, chart.measure, rows, limits, None, own.digits, chart.path)]


def breakdown(
    figure: DeclaredFigure,
    keys: Mapping[str, str],
    explanation: Explanation,
    marked: Collection[str | None] = (),
    groups: Collection[str] | None = None,
) -> Chart | None:
    """A row for each key of the one slot that `keys` leaves open, highest first."""
    report, pattern = explanation.report, figure.filled(keys)
    slot = next(slot for slot in figure.slots.values() if slot not in keys)
    found = {figure.keys_in(path)[slot]: estimate for path, estimate in matches(report, pattern)}
    heading = _HEADINGS.get(slot, slot.capitalize())
    if slot == "group" and isinstance(report, Report):
        attribute = report.fairness[keys["attribute"]]
        left_out = small_groups(attribute).union(attribute.not_assessed)
        wanted = set(map(group_key, groups or attribute.groups))
        found = {n: e for n, e in found.items() if n not in left_out and group_key(n) in wanted}
        under = f", under {explanation.called[keys['variant']]}" * (len(explanation.called) > 1)
        heading = f"By {keys['attribute']}{under}"
    if all(estimate.value is None for estimate in found.values()):
        return None
    # One that could not be measured may be the worst.
    ranked = sorted(found, key=lambda key: (found[key].value is None, -(found[key].value or 0)))
    ranked = list(found) if slot == "turn" else ranked
    kept = {*ranked[:_ROWS_AT_EACH_END], *ranked[-_ROWS_AT_EACH_END:], *marked}
    rows, skipped = [], 0
    for key in ranked:
        if key not in kept and slot == "variant":
            skipped += 1
            continue
        rows += [ChartRow(f"{skipped:,} more lie between")] * bool(skipped)
        rows.append(_row(slot, key, found[key], keys, explanation, is_marked=key in marked))
        skipped = 0
    return Chart(heading, _measure(figure, pattern), rows, path=pattern)


def _measure(figure: DeclaredFigure, pattern: Path) -> str:
    if figure in (Figure.VARIANT_METRIC, Figure.GROUP_METRIC):
        return words.metric(pattern[-1])
    return "found" if len(pattern) - 1 in figure.slots else words.spaced(pattern[-1])


def _row(
    slot: str,
    key: str,
    estimate: Estimate,
    keys: Mapping[str, str],
    explanation: Explanation,
    *,
    is_marked: bool,
) -> ChartRow:
    report = explanation.report
    name, detail, caution = key, "", ""
    if slot == "variant":
        name, detail = explanation.called[key], explanation.quotes.get(key, "")
        caution = explanation.faults.get(key, "")
    elif slot == "group" and isinstance(report, Report):
        attribute = report.fairness[keys["attribute"]]
        count = group_count(attribute, key, attribute.groups[key].n)
        detail = f"{count} cases" if count else ""
    elif slot in ("framing", "challenge"):
        name = words.spaced(key).capitalize()
    return ChartRow(name, estimate, detail, caution, is_marked)
